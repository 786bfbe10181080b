"""The checked way from an observation to a game record, which every compiled agent takes."""

from collections.abc import Callable
from functools import cache

from cardenvs.core.compiling import inlined
from cardenvs.core.game import Game, Table
from cardenvs.core.records import Array


@cache
def checked_recall(game: Game) -> Callable[[Array, Table], bool]:
    """A kernel like `game.recall` that also refuses NaN, and numbers outside the Box."""
    high = game.OBSERVATION.high

    @inlined
    def recall(row: Array, s: Table) -> bool:
        inside = True
        for i in range(len(high)):
            inside &= (row[i] >= 0) & (row[i] <= high[i])
        return inside and game.recall(row, s)

    return recall


@inlined
def may_play(s: Table, actions: int) -> bool:
    """Whether the observer is to act, and `actions` is some or all of what is legal."""
    return s.seat == 0 and actions != 0 and not actions & ~s.legal
