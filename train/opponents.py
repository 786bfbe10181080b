"""Fixed opponents in a collector's games, drawn from a pool for each episode."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from cardenvs import agents
from cardenvs.agents.pools import OpponentPool, Opponents
from cardenvs.arena import CALLER, Arena
from cardenvs.batch import Batch
from cardenvs.configs.training import SELF
from cardenvs.core.records import Array
from cardenvs.specs import Spec


class FixedOpponents:
    """Between calls, every game is at the learner's turn.

    The learner has one side, which the games share out, or every seat if `self` was drawn.
    """

    def __init__(
        self, batch: Batch, opponents: Opponents, specs: Sequence[Spec], options: Mapping[str, Any]
    ) -> None:
        self._batch, self._pool = batch, OpponentPool(opponents)
        self._sides = np.zeros((batch.num_games, batch.num_players), np.bool_)
        for first, spec in enumerate(specs):
            sides = self._sides[first :: len(specs), : spec.num_players]
            sides[:] = np.arange(len(sides))[:, None] % spec.num_sides == spec.sides
        fixed = [not (isinstance(agent, str) and agent == SELF) for agent in self._pool.agents]
        players = [
            agents.player_for(agent, batch.spec.name, number, **options)
            for number, agent in enumerate(self._pool.agents)
            if fixed[number]
        ]
        self._arena = Arena(batch, players)
        self._player_of = np.where(fixed, np.cumsum(fixed) - 1, CALLER)
        self.drawn = np.zeros(batch.num_games, np.int64)
        """Each game's opponent, by its place in the pool."""

    def reseed(self, seed: int) -> None:
        self._draws = np.random.default_rng([seed, 0])
        for number, player in enumerate(self._arena.players):
            player.reseed((seed + number) % 2**64)

    def join(self, drawn: Array | None) -> Array:
        """Sit down at games in progress. Gives those dealt again, for opponents that remember."""
        rows = self._batch.all
        self._seat(rows, self._draw(rows) if drawn is None else drawn)
        remembers = np.array([p.remembers or p.history > 0 for p in self._arena.players] + [False])
        fresh = remembers[self._player_of[self.drawn]]
        self._batch.deal_again(rows[fresh])
        self._play_to_the_learner(rows)
        return fresh

    def play(
        self, actions: Array, watch: Callable[[Array, Array], object] | None
    ) -> tuple[Array, Array, Array]:
        """The learner's rewards and terminations, and the games that were then dealt again."""
        arena, rows, before = self._arena, self._batch.all, self._learning()
        arena.require_unstalled()
        arena.watch = watch
        arena.play(rows, actions)
        arena.watch = None
        after = self._learning()
        rewards, terminated = np.zeros(before.shape, np.float32), before & ~after
        for seat in np.flatnonzero(terminated.any(axis=0)):
            own = rows[terminated[:, seat]]
            rewards[own, seat] = arena.results(own, np.full(len(rows), seat)).rewards
        done = np.asarray(~after.any(axis=1))
        self._play_to_the_learner(rows[done])
        return rewards, terminated, done

    def sides(self, rows: Array) -> Array:
        """For [row, seat]: whether it is on the learner's side against an opponent."""
        opposed = self._player_of[self.drawn[rows]] != CALLER
        sides: Array = self._sides[rows] & opposed[:, None]
        return sides

    def _learning(self) -> Array:
        """For [game, seat]: whether it is the learner's, and its episode goes on."""
        seats = self._batch.tables["playing"] & self._arena.followed
        learning: Array = seats[:, None] >> np.arange(self._batch.num_players) & 1 == 1
        return learning

    def _play_to_the_learner(self, rows: Array) -> None:
        """An episode can end before the learner's first turn, and is then dealt again too."""
        self._arena.play(rows)
        while len(rows := rows[~self._learning()[rows].any(axis=1)]):
            self._batch.deal_again(rows)
            self._seat(rows, self._draw(rows))
            self._arena.play(rows)

    def _draw(self, rows: Array) -> Array:
        return self._pool.pick(self._draws.random(len(rows)))

    def _seat(self, rows: Array, drawn: Array) -> None:
        self.drawn[rows], players, own = drawn, self._player_of[drawn], self._sides[rows]
        seats = own @ (1 << np.arange(self._batch.num_players))
        self._arena.followed[rows] = np.where(players == CALLER, -1, seats)
        self._arena.seat(rows, np.where(own, CALLER, players[:, None]))
