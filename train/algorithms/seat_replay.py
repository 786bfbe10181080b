"""A replay buffer in which each decision leads to the same seat's next one."""

from typing import Any

import numpy as np
import torch
from stable_baselines3.common.buffers import BaseBuffer
from stable_baselines3.common.type_aliases import ReplayBufferSamples
from torch import Tensor

from cardenvs.batch import Step
from cardenvs.core.records import Array, columns
from cardenvs.engine import engine
from cardenvs.train.self_play import SelfPlayEnv

_WAITING, _ENDED = -2, -1


class SeatReplay(BaseBuffer):
    """It keeps the games' records, which are several times smaller than observations.

    Move number `time` of every game is in row `time % buffer_size`. As in `SeatBuffer`, values are
    in the units of the game's `standing`.
    """

    def __init__(self, size: int, *spaces: Any, env: SelfPlayEnv, device: Any, **_: Any) -> None:
        games, self.batch = env.num_envs, env.batch
        super().__init__(max(size // games, 2), *spaces, device=device, n_envs=games)  # type: ignore[misc]
        shape, seats = (self.buffer_size, games), (games, self.batch.num_players)
        self.tables = self.batch.spec.tables(self.buffer_size * games)
        self.actions = np.zeros(shape, np.int64)
        self.forecasts, self.swings, self.rewards = np.ones((3, *shape), np.float32)
        self.sequels = np.full(shape, _WAITING)
        """The row of the seat's next decision."""
        self.latest = np.full(seats, -self.buffer_size)
        """The time of each seat's decision that awaits its sequel."""
        self.owed = np.zeros(seats, np.float32)
        self.shuffler = np.random.default_rng()

    def memory(self) -> dict[str, Array]:
        names = ("actions", "forecasts", "swings", "rewards", "sequels", "latest", "owed")
        tables = {f"tables.{name}": column for name, column in columns(self.tables).items()}
        return tables | {name: getattr(self, name) for name in names}

    def add_decisions(self, time: int, standings: tuple[Array, Array], actions: Array) -> None:
        """Before the actions are played."""
        row, games, seats = time % self.buffer_size, np.arange(self.n_envs), self.batch.seat
        self._close(time, games, seats, row)
        self.tables.view(np.uint8).reshape(self.buffer_size, -1)[row] = self.batch.tables.view("u1")
        self.forecasts[row], self.swings[row] = standings
        self.actions[row], self.sequels[row] = actions, _WAITING
        self.latest[games, seats], self.owed[games, seats] = time, 0

    def add_outcome(self, time: int, after: Step) -> None:
        self.owed += after.rewards
        games, seats = np.nonzero(after.terminated)
        self._close(time, games, seats, _ENDED)

    def _close(self, time: int, games: Array, seats: Array, sequel: int) -> None:
        kept = self.latest[games, seats] > time - self.buffer_size
        games, seats = games[kept], seats[kept]
        rows = self.latest[games, seats] % self.buffer_size
        self.sequels[rows, games], self.rewards[rows, games] = sequel, self.owed[games, seats]
        self.latest[games, seats] = -self.buffer_size

    def size(self) -> int:
        return int(np.count_nonzero(self.sequels != _WAITING))

    def sample(self, batch_size: int, env: Any = None) -> ReplayBufferSamples:
        whole = np.flatnonzero(self.sequels != _WAITING)
        return self._get_samples(self.shuffler.choice(whole, batch_size))

    def _get_samples(self, batch_inds: Array, env: Any = None) -> ReplayBufferSamples:
        """Each observation comes paired with its action mask."""
        now, sequels = batch_inds, self.sequels.take(batch_inds)
        ended = sequels == _ENDED
        later = np.where(ended, now, sequels * self.n_envs + now % self.n_envs)
        swings = self.swings.take(now)
        gains = (
            self.rewards.take(now) + ~ended * self.forecasts.take(later) - self.forecasts.take(now)
        )
        return ReplayBufferSamples(
            observations=self._view(now),  # type: ignore[arg-type]
            actions=self.to_torch(self.actions.take(now)[:, None]),
            next_observations=self._view(later),  # type: ignore[arg-type]
            dones=self.to_torch(ended.astype(np.float32)[:, None]),
            rewards=self.to_torch((gains / swings)[:, None]),
            discounts=self.to_torch((self.swings.take(later) / swings)[:, None]),
        )

    def _view(self, decisions: Array) -> tuple[Tensor, Array]:
        observations, masks = self.batch.spec.blank_view(len(decisions))
        seats = self.tables["seat"][decisions].astype(np.int64)
        engine(self.batch.spec.game).observe(self.tables, decisions, seats, observations, masks)
        return torch.from_numpy(observations), masks
