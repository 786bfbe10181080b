"""Our network as a MaskablePPO policy."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor

from cardenvs.agents.constants import Constants
from cardenvs.agents.network import Network, initialise, log_probabilities
from cardenvs.agents.neural import sample
from cardenvs.core.records import Array
from cardenvs.core.stream import new_stream
from cardenvs.specs import Spec
from cardenvs.train.algorithms.muon import Muon


class CardPolicy(MaskableActorCriticPolicy):
    optimizer: Muon

    def __init__(
        self,
        *args: Any,
        spec: Spec,
        layers: Sequence[int],
        move_width: int,
        reads_play: bool = False,
        constants: Constants | None = None,
        seed: int = 0,
        temperature: float = 1.0,
        weight_decay: float = 0.0,
        **kwargs: Any,
    ) -> None:
        self._design = spec, layers, move_width, reads_play, constants
        self._seed, self._weight_decay = seed, weight_decay
        self.temperature = temperature
        """Applies to `predict` and `get_distribution`. Training explores at 1."""
        self.stream = new_stream(seed, "policy")
        super().__init__(*args, **kwargs)

    def _build(self, lr_schedule: Schedule) -> None:
        self.network = Network(*self._design)
        initialise(self.network, self._seed)
        self.optimizer = Muon(self.network, lr_schedule(1), self._weight_decay)

    def run(self, obs: Any) -> tuple[Tensor, Tensor]:
        """Logits, and a column of values."""
        logits, values = self.network(np.ascontiguousarray(obs.cpu().numpy(), np.float32))
        return logits, values[:, None]

    def judge(self, obs: Any, action_masks: Array | Tensor | None) -> tuple[Tensor, Tensor]:
        """Log-probabilities, and a column of values."""
        logits, values = self.run(obs)
        if action_masks is None:
            return logits.log_softmax(dim=1), values
        return log_probabilities(logits, action_masks), values

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Array | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_probs, values = self.judge(obs, action_masks)
        if deterministic:
            actions = log_probs.argmax(dim=1)
        else:
            drawn = sample(log_probs.detach().exp().cpu().numpy(), self.stream)
            actions = torch.from_numpy(drawn).to(self.device)
        return actions, values, log_probs.gather(1, actions[:, None])[:, 0]

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_probs, values = self.judge(obs, action_masks)
        entropy = -(log_probs.exp() * log_probs).sum(dim=1)
        return values, log_probs.gather(1, actions[:, None])[:, 0], entropy

    def get_distribution(self, obs: Any, action_masks: Array | None = None) -> MaskableDistribution:
        distribution = self.action_dist.proba_distribution(self.run(obs)[0] / self.temperature)
        distribution.apply_masking(action_masks)
        return distribution

    def predict_values(self, obs: Any) -> Tensor:
        return self.run(obs)[1]
