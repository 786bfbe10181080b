"""A rollout buffer in which credit follows each seat's own decisions and rewards."""

from collections.abc import Generator
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer, MaskableRolloutBufferSamples

from cardenvs.batch import Step
from cardenvs.core.compiling import loop
from cardenvs.core.records import Array


class SeatBuffer(MaskableRolloutBuffer):
    """Values, returns and advantages are in the units of the game's `standing` at each decision.

    So a network learns only what the forecast misses, and a decision weighs the same in the update
    however lopsided the match is.
    """

    def __init__(self, *args: Any, num_players: int, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        shape = self.buffer_size, self.n_envs
        self.observations = np.zeros((*shape, *self.obs_shape), np.float32)
        self.action_masks = np.zeros((*shape, int(self.action_space.n)), np.int8)  # type: ignore[attr-defined]
        self.actions, self.seats = np.zeros((2, *shape), np.int64)
        self.values, self.log_probs, self.advantages, self.returns = np.zeros((4, *shape), "f")
        self.forecasts, self.swings = np.zeros((2, *shape), np.float32)
        self.rewards = np.zeros((*shape, num_players), np.float32)
        self.terminated = np.zeros((*shape, num_players), np.bool_)
        self.shuffler = np.random.default_rng()

    def reset(self) -> None:
        self.pos, self.full = 0, False

    def add_decisions(
        self,
        before: Step,
        standings: tuple[Array, Array],
        decided: tuple[Array, Array, Array],
        after: Step,
    ) -> None:
        """Store one move in each game. `decided` is the actions, values and log-probabilities."""
        t = self.pos
        self.observations[t], self.action_masks[t], self.seats[t] = before[:3]
        self.forecasts[t], self.swings[t] = standings
        self.actions[t], self.values[t], self.log_probs[t] = decided
        self.rewards[t], self.terminated[t] = after.rewards, after.terminated
        self.pos += 1
        self.full = self.pos == self.buffer_size

    def assign_credit(self, onward: Array) -> None:
        """`onward[game, seat]` is the reward that each seat expects after the rollout's end."""
        _advantages(
            self.seats,
            self.forecasts + self.swings * self.values,
            self.rewards,
            self.terminated,
            np.array(onward, np.float32),
            np.zeros(onward.shape, np.float32),
            float(self.gamma),
            float(self.gae_lambda),
            self.advantages,
        )
        self.advantages /= self.swings
        self.returns = self.advantages + self.values

    def get(  # type: ignore[override]
        self, batch_size: int | None = None
    ) -> Generator[MaskableRolloutBufferSamples, None, None]:
        order = self.shuffler.permutation(self.values.size)
        parts = self.observations, self.actions, self.values, self.log_probs, self.advantages
        columns = [
            part.reshape(len(order), *part.shape[2:])
            for part in (*parts, self.returns, self.action_masks)
        ]
        for rows in np.array_split(order, max(len(order) // (batch_size or len(order)), 1)):
            yield MaskableRolloutBufferSamples(
                *(torch.from_numpy(part.take(rows, axis=0)).to(self.device) for part in columns)
            )


@loop()
def _advantages(
    seats: Array,
    values: Array,
    rewards: Array,
    terminated: Array,
    onward: Array,
    onward_advantage: Array,
    gamma: float,
    gae_lambda: float,
    advantages: Array,
) -> None:
    """Generalised advantage estimation along each seat's own decisions, last to first."""
    steps, games, players = rewards.shape
    for t in range(steps - 1, -1, -1):
        for game in range(games):
            for seat in range(players):
                if terminated[t, game, seat]:
                    onward[game, seat] = onward_advantage[game, seat] = 0
                onward[game, seat] += rewards[t, game, seat]
            mover = seats[t, game]
            advantage = onward[game, mover] - values[t, game] + onward_advantage[game, mover]
            advantages[t, game] = advantage
            onward[game, mover] = gamma * values[t, game]
            onward_advantage[game, mover] = gamma * gae_lambda * advantage
