"""Your own network and PPO, in a study beside ours. Usage: python own_ppo.py [STEPS SEEDS]"""

import sys
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from cardenvs.train import Collector, Config, Turn, study


class Net(nn.Module):
    def __init__(self, spec, width: int = 64) -> None:
        super().__init__()
        self.body = nn.Sequential(nn.Linear(spec.layout.size, width), nn.Tanh())
        self.logits, self.value = nn.Linear(width, len(spec.actions)), nn.Linear(width, 1)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.body(observations)
        return self.logits(hidden), self.value(hidden)[:, 0]


class PPO:
    batched = True  # It is its own agent, which has no memory and takes many games at once.
    aids = ()  # Studies state which of cardenvs' aids each arm had.

    def __init__(self, config: Config) -> None:
        torch.manual_seed(config.seed)
        self.collector = Collector.from_config(config)
        self.net, self.encoding = Net(self.collector.spec), self.collector.spec.encoding
        self.optimizer = torch.optim.Adam(self.net.parameters(), config.extras.get("rate", 0.003))

    def judge(self, observations: np.ndarray, masks: np.ndarray) -> tuple[Tensor, Tensor]:
        logits, values = self.net(torch.as_tensor(observations))
        return logits.masked_fill(torch.as_tensor(masks == 0), -1e8).log_softmax(-1), values

    @torch.no_grad()
    def decide(self, turn: Turn) -> tuple[np.ndarray, Tensor, Tensor]:
        log_probs, values = self.judge(turn.observations, turn.action_masks)
        actions = self.collector.sample(log_probs.exp())
        return actions, log_probs[np.arange(len(actions)), actions], values

    def learn(self, steps: int) -> int:
        rollout = self.collector.collect(self.decide, moves=16)
        advantages = torch.as_tensor(rollout.advantages(gae_lambda=0.8))
        returns = advantages + torch.as_tensor(rollout.values)
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        for rows in np.array_split(self.collector.random.permutation(len(rollout)), 16):
            log_probs, values = self.judge(rollout.observations[rows], rollout.action_masks[rows])
            taken = log_probs[np.arange(len(rows)), rollout.actions[rows]]
            ratio = (taken - torch.as_tensor(rollout.log_probs[rows])).exp()
            gain = torch.min(ratio * advantages[rows], ratio.clamp(0.8, 1.2) * advantages[rows])
            entropy = -(log_probs.exp() * log_probs).sum(-1)
            loss = 0.3 * (values - returns[rows]) ** 2 - gain - 0.03 * entropy
            self.optimizer.zero_grad()
            loss.mean().backward()
            self.optimizer.step()
        return len(rollout)

    def agent(self) -> "PPO":
        return self

    @torch.no_grad()
    def probabilities(self, observation: np.ndarray, action_mask: np.ndarray) -> np.ndarray:
        seen, masks = np.atleast_2d(observation, action_mask)
        return self.judge(seen, masks)[0].exp().numpy().reshape(action_mask.shape)

    def act(self, observation: np.ndarray, action_mask: np.ndarray) -> np.ndarray:
        chances = np.atleast_2d(self.probabilities(observation, action_mask))
        return self.collector.sample(chances).reshape(action_mask.shape[:-1])

    def save(self, folder: Path) -> None:
        self.collector.save(folder / "games.npz")
        save_file(self.net.state_dict(), folder / "net.safetensors")
        torch.save(self.optimizer.state_dict(), folder / "optimizer.pt")

    def load(self, folder: Path) -> None:
        self.collector.load(folder / "games.npz")
        self.net.load_state_dict(load_file(folder / "net.safetensors"))
        self.optimizer.load_state_dict(torch.load(folder / "optimizer.pt", weights_only=True))


if __name__ == "__main__":
    plain = {"encoding": "raw", "baseline": False, "control_variate": False, "optimizer": "adam"}
    plain |= {"learning_rate": 0.003, "averaging": 0, "temperature": 1}
    arms = {
        "mine": {"algorithm": "own_ppo:PPO"},
        "ppo with my network": {"network": "own_ppo:Net", **plain},
        "ppo": {},
    }
    steps, seeds = map(int, sys.argv[1:] or (500_000, 3))
    budget = {"steps": steps, "seeds": list(range(seeds)), "checks": 2}
    print(study("mini", "runs/own-ppo", arms=arms, **budget))
