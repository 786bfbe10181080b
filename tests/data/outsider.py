"""A user's networks and learners, as unlike ours as may be."""

import json
import os
from pathlib import Path

import numpy as np
import torch
from torch import nn

import cardenvs
from cardenvs.train import SelfPlayPPO


class Net(nn.Module):
    """With batch statistics, dropout, tied weights, an infinite buffer and an unused layer."""

    activation = nn.Tanh

    def __init__(self, spec, width):
        super().__init__()
        first, self.twin, self.unused = (nn.Linear(width, width) for _ in range(3))
        self.twin.weight = first.weight
        self.body = nn.Sequential(
            nn.Linear(spec.layout.size, width),
            nn.BatchNorm1d(width),
            self.activation(),
            nn.Dropout(0.1),
            first,
        )
        self.register_buffer("floor", torch.tensor(-torch.inf))
        self.out = nn.Linear(width, len(spec.actions) + 1)

    def forward(self, observations):
        outputs = self.out(self.twin(self.body(observations)).maximum(self.floor))
        return outputs[:, 1:], outputs[:, 0]


class Column(Net):
    def forward(self, observations):
        logits, values = super().forward(observations)
        return logits, values[:, None]


class SelfMasking(Net):
    def forward(self, observations):
        logits, values = super().forward(observations)
        return logits.masked_fill(observations[:, :52] == 0, -1e8), values


class Fourier(Net):
    def __init__(self, spec, width):
        super().__init__(spec, width)
        self.phases = torch.rand(spec.layout.size)

    def forward(self, observations):
        return super().forward((observations + self.phases).sin())


class Disguised(SelfPlayPPO):
    """It changes the network behind the config's back."""

    @classmethod
    def from_config(cls, config, env):
        model = super().from_config(config, env)
        model.policy.network.head.register_forward_pre_hook(lambda _, given: given[0].tanh())
        return model


class Hoarder(SelfPlayPPO):
    def _setup_model(self):
        super()._setup_model()
        self.hoard = {"steps": torch.zeros(0)}

    def train(self):
        self.hoard["steps"] = torch.cat([self.hoard["steps"], torch.tensor([self.num_timesteps])])
        self.hoard[f"at {self.num_timesteps}"] = torch.ones(1)

    def memory(self):
        return self.hoard


class Favourites:
    """A learner without torch or a collector. It prefers each action by a growing list."""

    def __init__(self, config):
        self.actions = len(cardenvs.spec(config.game, **config.options).actions)
        self.seed, self.asked = config.seed, []
        if log := os.environ.get("CONSTRUCTIONS"):
            with Path(log).open("a") as file:
                file.write(f"{config.seed}\n")

    def learn(self, steps):
        self.asked.append(steps)
        return steps

    def agent(self):
        return Ranking(np.random.default_rng([self.seed, sum(self.asked)]).random(self.actions))

    def save(self, folder):
        (folder / "deep" / "er").mkdir(parents=True)
        (folder / "deep" / "er" / "asked.json").write_text(json.dumps(self.asked))

    def load(self, folder):
        self.asked = json.loads((folder / "deep" / "er" / "asked.json").read_text())


class Ranking:
    def __init__(self, ranks):
        self.ranks = ranks

    def act(self, observation, action_mask):
        return int(np.argmax(self.ranks * action_mask))


class Silent(Favourites):
    def learn(self, steps):
        pass
