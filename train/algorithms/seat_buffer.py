"""A collector's rollout as SB3's rollout buffer."""

from collections.abc import Generator
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer, MaskableRolloutBufferSamples
from stable_baselines3.common.buffers import BaseBuffer
from torch import Tensor

from cardenvs.train.algorithms.policy import Encoded
from cardenvs.train.rollouts import Rollout


class SeatBuffer(MaskableRolloutBuffer):
    """A rollout buffer in which credit follows each seat's own decisions and rewards.

    Values, returns and advantages are relative to the value baseline, in units of its scale. So a
    network learns only what that misses, and a decision weighs the same however lopsided its match.
    """

    def __init__(self, *args: Any, gamma: float, gae_lambda: float, n_envs: int, **_: Any) -> None:
        # The classes in between would allocate arrays, which the rollout brings with it.
        BaseBuffer.__init__(self, *args, n_envs=n_envs)  # type: ignore[misc]
        self.gamma, self.gae_lambda = gamma, gae_lambda
        self.reset()

    def reset(self) -> None:
        self._columns: list[Tensor] = []

    def fill(self, rollout: Rollout, shuffler: np.random.Generator, encoded: bool) -> None:
        self.values, self._shuffler, self._encoded = rollout.values, shuffler, encoded
        self.advantages = rollout.advantages(self.gae_lambda, self.gamma)
        self.returns = self.advantages + self.values
        decided = rollout.observations, rollout.actions, self.values, rollout.log_probs
        columns = *decided, self.advantages, self.returns, rollout.action_masks
        self._columns = [torch.from_numpy(column).to(self.device) for column in columns]

    def get(  # type: ignore[override]
        self, batch_size: int | None = None
    ) -> Generator[MaskableRolloutBufferSamples, None, None]:
        order = torch.from_numpy(self._shuffler.permutation(len(self.values))).to(self.device)
        for rows in order.tensor_split(max(len(order) // (batch_size or len(order)), 1)):
            seen, *rest = (column.index_select(0, rows) for column in self._columns)
            yield MaskableRolloutBufferSamples(Encoded(seen) if self._encoded else seen, *rest)  # type: ignore[arg-type]
