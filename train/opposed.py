"""`SelfPlayEnv` with a fixed opponent in every seat but one, for learning a best response."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch

from cardenvs import agents
from cardenvs.agents import AgentLike
from cardenvs.agents.appraising import luck
from cardenvs.agents.base import BaseAgent
from cardenvs.core.records import Array
from cardenvs.train.self_play import SelfPlayEnv


class OpposedEnv(SelfPlayEnv):
    """Between steps, every game is at the learner's turn. The games share out the seats."""

    def __init__(
        self,
        game: str,
        num_envs: int,
        opponent: AgentLike,
        variants: Sequence[Mapping[str, Any]] = (),
        **options: Any,
    ) -> None:
        super().__init__(game, num_envs, variants, **options)
        self._seat = partial(agents.seat_at, opponent, game, **options)
        self.opponent = self._seat(seed=0)
        turn, variant = np.divmod(self.rows, len(self.specs))
        self.seats = turn % np.array([spec.num_players for spec in self.specs])[variant]
        self.learning = self.seats[:, None] == np.arange(self.batch.num_players)

    def seed_opponent(self, seed: int) -> None:
        ours = self.opponent if isinstance(self.opponent, BaseAgent) else None
        self.opponent = ours.seeded(seed) if ours else self._seat(seed=seed % 2**31)

    def reset(self) -> Array:
        super().reset()
        self._play_on(self.rows[:0], self.rows[:0])
        return self.last.observation

    def _play(self, actions: Array) -> None:
        self._play_on(self.rows, actions)

    def _play_on(self, rows: Array, actions: Array) -> None:
        """Make these moves, and then the opponent's. A game ends with the learner's episode."""
        batch, done = self.batch, np.zeros(self.num_envs, np.bool_)
        rewards, self.luck = np.zeros((2, *self.learning.shape), np.float32)
        while True:
            counted = self.learning[rows] & ~done[rows, None]
            self.luck[rows] += counted * luck(batch, rows, actions)
            rewards[rows] += counted * batch.move(rows, actions).rewards
            out = np.flatnonzero(batch.tables["playing"] >> self.seats & 1 == 0)
            done[out] = True
            batch.deal_again(out)
            rows = np.flatnonzero(batch.seat != self.seats)
            if not len(rows):
                break
            # The opponent plays as it always does, even if the learner works in bfloat16.
            with torch.autocast("cpu", enabled=False), torch.autocast("cuda", enabled=False):
                actions = batch.ask(self.opponent, rows)
        self.refresh()
        terminated = self.learning & done[:, None]
        self.last = self.last._replace(rewards=rewards, terminated=terminated, done=done)
