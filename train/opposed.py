"""`SelfPlayEnv` with a fixed opponent in every seat but one, for learning a best response."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch

from cardenvs import agents
from cardenvs.agents import AgentLike
from cardenvs.agents.value_baseline import control_variates
from cardenvs.arena import CALLER, Arena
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
        self.opponent = agents.player_for(opponent, game, 0, **options)
        turn, variant = np.divmod(self.rows, len(self.specs))
        self.seats = turn % np.array([spec.num_players for spec in self.specs])[variant]
        self.learning = self.seats[:, None] == np.arange(self.batch.num_players)
        self.arena = Arena(self.batch, [self.opponent])
        self.arena.followed = 1 << self.seats
        self.arena.seat(self.rows, np.where(self.learning, CALLER, 0))

    def seed_opponent(self, seed: int) -> None:
        self.opponent.reseed(seed)

    def reset(self) -> Array:
        super().reset()
        self.arena.watch = None
        self.arena.play(self.rows)
        self._begin(np.flatnonzero(self.arena.results(self.rows, self.seats).ended))
        return self.last.observation

    def _play(self, actions: Array) -> None:
        self.luck = np.zeros(self.learning.shape, np.float32)
        self.arena.watch = self._note_luck
        with torch.autocast("cpu", enabled=False), torch.autocast("cuda", enabled=False):
            self.arena.play(self.rows, actions)
            rewards, _, done, _ = self.arena.results(self.rows, self.seats)
            self.arena.watch = None
            self._begin(np.flatnonzero(done))
        paid, terminated = self.learning * rewards[:, None], self.learning & done[:, None]
        self.last = self.last._replace(rewards=paid.astype("f"), terminated=terminated, done=done)

    def _note_luck(self, rows: Array, actions: Array) -> None:
        self.luck[rows] += self.learning[rows] * control_variates(
            self.batch, rows, actions, self.constants
        )

    def _begin(self, rows: Array) -> None:
        self.batch.deal_again(rows)
        self.arena.seat(rows, self.arena.seated[rows])
        self.arena.play(rows)
        self.refresh()
