"""An evolution strategy with mirrored sampling and rank-based steps, for noisy scores."""

from collections.abc import Callable, Sequence

import numpy as np

from cardenvs.core.records import Array

PAIRS = 16
SPREAD = 0.3
"""Of each number's mutations, as a part of its size."""


def evolve(
    start: Array,
    score: Callable[[Array, Sequence[Array]], Array],
    generations: int,
    rng: np.random.Generator,
) -> Array:
    """Numbers that score higher than `start`, none of which may be 0.

    `score` is given a generation's candidates, one a row, and the means of all generations so far.
    """
    means = [start]
    for _ in range(generations):
        noise = rng.standard_normal((PAIRS, len(start)))
        noise = np.concatenate([noise, -noise])
        # The floor lets a number pass through 0 and change its sign.
        spread = SPREAD * np.maximum(np.abs(means[-1]), np.abs(start) / 2)
        scores = score(means[-1] + spread * noise, means)
        ranks = np.sign(scores[:, None] - scores).mean(axis=1)
        means.append(means[-1] + spread * (ranks @ noise) / PAIRS)
    # Averaging the last generations takes out most of their noise.
    average: Array = np.mean(means[2 * len(means) // 3 :], axis=0)
    return average
