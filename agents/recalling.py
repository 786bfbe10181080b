"""The checked way from an observation to a game record, which every compiled agent takes."""

from collections.abc import Callable
from functools import cache

import numpy as np

from cardenvs.agents.base import refuse
from cardenvs.core.compiling import inlined, loop
from cardenvs.core.game import Game, Table
from cardenvs.core.records import Array
from cardenvs.core.stream import seed_stream
from cardenvs.specs import Spec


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


def imagined(spec: Spec, observations: Array, each: int, seed: int) -> Array:
    """Records of `each` possible games for every observation, with the observer in seat 0."""
    worlds = spec.tables(len(observations) * each)
    refuse(_imaginer(spec.game)(observations, worlds, each, np.uint64(seed)))
    return worlds


@cache
def _imaginer(game: Game) -> Callable[..., int]:
    recall = checked_recall(game)

    @loop(game)
    def imagine(observations: Array, worlds: Array, each: int, seed: np.uint64) -> int:
        for i in range(len(worlds)):
            s = worlds[i]
            if not recall(observations[i // each], s):
                return i // each
            seed_stream(s.action_stream, seed, i % each)
            game.imagine(s, s.action_stream)
        return -1

    return imagine
