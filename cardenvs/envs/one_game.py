"""`Episodes` for a single game, where the cost of each call outweighs that of the move."""

from functools import cache, cached_property
from typing import Any

import numpy as np

from cardenvs.arena import LONGEST_RUN, rule_follower
from cardenvs.core.compiling import bind
from cardenvs.core.errors import action_number
from cardenvs.core.game import Game
from cardenvs.core.records import Array, as_array
from cardenvs.engine import engine
from cardenvs.envs.episodes import Episodes


class _Room:
    """The arrays that the loops write into."""

    def __init__(self) -> None:
        self.action, self.illegal = np.zeros(1, np.int64), np.zeros(1, np.bool_)
        self.waiting = np.zeros((3, 1), np.int64)
        self.reward, self.win, self.ended = np.zeros(1), np.zeros(1), np.zeros(1, np.bool_)


class _Loops:
    """Those that a batch and an arena call, bound to their arguments' types."""

    def __init__(self, game: Game, name: str) -> None:
        loops, room, tables = engine(game), _Room(), np.zeros(1, game.STATE)
        one, view = room.action, (np.zeros(1, np.float32), np.zeros(1, np.int8))
        self.first_illegal = bind(loops.first_illegal, tables, one, one, room.illegal)
        self.play = bind(loops.play, tables, one, one)
        seating, kept = (room.waiting, one, one), (np.zeros((1, 0), np.int8), one)
        follow = rule_follower(game, name)
        self.follow_rules = bind(follow, tables, one, *seating, *kept, 0, room.waiting)
        self.results = bind(loops.results, tables, one, one, room.reward, room.win, room.ended)
        self.look = bind(loops.look_one, tables, 0, *view)


_bound = cache(_Loops)


class OneGame(Episodes):
    def __init__(self, game: str, **settings: Any) -> None:
        super().__init__(game, 1, **settings)
        self._room, raw = _Room(), self.spec.raw
        self._blank_view = np.zeros(raw.layout.size, np.float32), np.zeros(len(raw.actions), "i1")

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_loops"}

    @cached_property
    def _loops(self) -> _Loops:
        return _bound(self.spec.game, self.spec.name)

    def play_one(self, action: Any) -> tuple[float, bool]:
        """The learner's reward, and whether its episode has ended."""
        arena, batch, room, rows, spec = self._arena, self.batch, self._room, self.all, self.spec
        tables, loops = batch.tables, self._loops
        room.action[0] = (
            action if type(action) is int and 0 <= action < 64 else action_number(action)
        )
        raw = spec.decode(tables, rows, room.action)
        routine = self._generator is not None and not (batch.logs or arena.stalled)
        if not routine or loops.first_illegal(tables, rows, raw, room.illegal) >= 0:
            results = self.play(rows, as_array("action", action).reshape(-1))
            return results.rewards.item(), results.endings > 0
        loops.play(tables, rows, raw)
        seating = arena.seated, arena.followed, arena.rules, arena.moves, arena.moves_made
        if loops.follow_rules(tables, rows, *seating, LONGEST_RUN, room.waiting):
            arena.play(rows)  # An opponent has to be asked.
        if loops.results(tables, rows, self.seats, room.reward, room.win, room.ended):
            return room.reward.item(), True
        return 0.0, False

    def view_one(self) -> tuple[Array, Array]:
        """The learner's observation and action mask."""
        spec, (observation, mask) = self.spec, self._blank_view
        observation, mask = observation.copy(), mask.copy()  # Quicker than empty ones.
        self._loops.look(self.batch.tables, self.seats.item(), observation, mask)
        if spec.encoding == "raw":
            return observation, mask
        observations, masks = spec.encode_trusted(observation[None], mask[None])
        return observations[0], masks[0]
