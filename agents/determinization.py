"""Whole games that fit what an observer knows, with the hidden cards drawn evenly."""

from collections.abc import Callable
from functools import cache

import numpy as np

from cardenvs.agents import recalling
from cardenvs.agents.base import refuse
from cardenvs.core.compiling import loop
from cardenvs.core.game import Game
from cardenvs.core.records import Array, copy_records
from cardenvs.core.sets import read_flags
from cardenvs.core.stream import seed_stream
from cardenvs.specs import Spec


def determinize(spec: Spec, observations: Array, each: int, seed: int) -> Array:
    """Records of `each` games for every observation, whatever the others that come with it."""
    rows = np.arange(len(observations)).repeat(each)
    worlds = copy_records(recalled(spec, observations), rows)
    _loops(spec.game)[1](worlds, each, np.uint64(seed))
    return worlds


def recalled(spec: Spec, observations: Array, masks: Array | None = None) -> Array:
    """A record of what each observer knows, as seat 0. With `masks`, it must be to act."""
    known = spec.tables(len(observations))
    given = np.empty((0, len(spec.actions)), np.int8) if masks is None else masks
    refuse(_loops(spec.game)[0](observations, given, known), masks)
    return known


@cache
def _loops(game: Game) -> tuple[Callable[..., int], Callable[..., None]]:
    recall = recalling.checked_recall(game)

    @loop(game)
    def recall_each(observations: Array, masks: Array, known: Array) -> int:
        for i in range(len(known)):
            if not recall(observations[i], known[i]):
                return i
            if len(masks) and not recalling.may_play(known[i], read_flags(masks[i])):
                return i
        return -1

    @loop(game)
    def imagine_each(worlds: Array, each: int, seed: np.uint64) -> None:
        for i in range(len(worlds)):
            seed_stream(worlds[i].action_stream, seed, i % each)
            game.imagine(worlds[i], worlds[i].action_stream)

    return recall_each, imagine_each
