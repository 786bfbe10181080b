"""An endless supply of episodes for a learner: its deals, its seats and its opponents."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cardenvs import agents
from cardenvs.agents import AgentLike
from cardenvs.core.errors import InputError, whole_number
from cardenvs.core.records import Array
from cardenvs.core.scene import Scene
from cardenvs.core.stream import check_seed
from cardenvs.envs.one_seat import OneSeat, Results
from cardenvs.specs import Spec

Opponents = AgentLike | Sequence[AgentLike] | Mapping[Any, float]
"""One agent, a list to draw from for each episode, or a dict that gives each a weight."""


class Episodes:
    def __init__(
        self,
        game: str,
        num_games: int,
        opponents: Opponents | None = None,
        seat: int | None = None,
        illegal_action: str = "raise",
        **options: Any,
    ) -> None:
        self.spec = Spec(game, options)
        self.table = OneSeat(self.spec, num_games, illegal_action)
        last_seat = self.spec.num_players - 1
        self._seat = None if seat is None else whole_number("seat", seat, 0, last_seat)
        self._options = options
        self._seed: int | None = None
        self._begun = 0
        self._draws = np.random.default_rng()
        self.set_opponents(agents.yardstick(game) if opponents is None else opponents)

    def set_opponents(self, opponents: Opponents) -> None:
        """The new ones take over at once, in games under way too."""
        if isinstance(opponents, str | bytes | PathLike) or not isinstance(
            opponents, Sequence | Mapping
        ):
            opponents = [opponents]
        weights = [*opponents.values()] if isinstance(opponents, Mapping) else [1] * len(opponents)
        usable = all(isinstance(w, Real) and 0 <= float(w) < math.inf for w in weights)
        if not usable or not any(weights):
            raise InputError(
                f"opponents needs one or more agents with a positive weight: {opponents}"
            )
        self.table.opponents = [
            agents.seat_at(agent, self.spec.name, int(self._draws.integers(2**31)), **self._options)
            for agent in opponents
        ]
        self._opponents = opponents
        self._shares = np.cumsum(weights)[:-1] / sum(weights)
        self._draw_opponents(self.table.all)

    def reset(self, seed: int | None) -> None:
        if seed is not None or self._seed is None:
            self._seed, self._begun = int(check_seed(seed)), 0
            self._draws = np.random.default_rng(self._seed)
            self.set_opponents(self._opponents)
        self.table.batch.illegal_actions.fill(0)
        self.table.stalled = False
        self.begin(self.table.all)

    def begin(self, rows: Array) -> None:
        assert self._seed is not None
        deals = np.arange(self._begun, self._begun + len(rows))
        self._begun += len(rows)
        self._draw_opponents(rows)
        if self._seat is None:
            seats = (self._draws.random(len(rows)) * self.spec.num_players).astype(np.int64)
        else:
            seats = np.full(len(rows), self._seat)
        self.table.begin(rows, self._seed, deals, seats)

    def play(self, rows: Array, actions: ArrayLike) -> Results:
        self._require_reset()
        return self.table.play(rows, actions)

    def scene(self, row: int) -> Scene:
        self._require_reset()
        seat = int(self.table.seats[row])
        return self.spec.game.scene(self.table.batch.tables[row]).seen_from(seat)

    def _draw_opponents(self, rows: Array) -> None:
        self.table.facing[rows] = self._shares.searchsorted(self._draws.random(len(rows)), "right")

    def _require_reset(self) -> None:
        if self._seed is None:
            raise InputError("call reset() before using the environment")
