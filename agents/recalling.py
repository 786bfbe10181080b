"""The checked way from an observation to a game record, which every compiled agent takes."""

from collections.abc import Callable
from functools import cache

import numpy as np

from cardenvs.core.compiling import inlined
from cardenvs.core.game import Game, Table
from cardenvs.core.records import Array


@cache
def checked_recall(game: Game) -> Callable[[Array, Table], bool]:
    """A kernel like `game.recall` that also refuses NaN, and numbers outside the Box."""
    # Floats from 0 up sort as their bits do. Negative ones have the top bit, and NaN is highest.
    high = game.OBSERVATION.high.view(np.int32)

    @inlined
    def recall(row: Array, s: Table) -> bool:
        bits, outside = row.view(np.int32), np.int32(0)
        for i in range(len(high)):
            outside = np.int32(outside | bits[i] | high[i] - bits[i])
        return bool(outside >= 0) and game.recall(row, s)

    return recall


@inlined
def may_play(s: Table, actions: int) -> bool:
    """Whether the observer is to act, and `actions` is some or all of what is legal."""
    return s.seat == 0 and actions != 0 and not actions & ~s.legal
