"""Whole games that fit what an observer knows, with the hidden cards drawn evenly."""

from collections.abc import Callable
from functools import cache

import numpy as np

from cardenvs.agents import recalling
from cardenvs.agents.base import refuse
from cardenvs.core.compiling import loop
from cardenvs.core.game import Game
from cardenvs.core.records import Array
from cardenvs.core.stream import seed_stream
from cardenvs.specs import Spec


def determinize(spec: Spec, observations: Array, each: int, seed: int) -> Array:
    """Records of `each` possible games for every observation, with the observer in seat 0."""
    worlds = spec.tables(len(observations) * each)
    refuse(_sampler(spec.game)(observations, worlds, each, np.uint64(seed)))
    return worlds


@cache
def _sampler(game: Game) -> Callable[..., int]:
    recall = recalling.checked_recall(game)

    @loop(game)
    def sample(observations: Array, worlds: Array, each: int, seed: np.uint64) -> int:
        for i in range(len(worlds)):
            s = worlds[i]
            if not recall(observations[i // each], s):
                return i // each
            seed_stream(s.action_stream, seed, i % each)
            game.imagine(s, s.action_stream)
        return -1

    return sample
