"""Ratings on Elo's scale, from tables of any size.

In the model (Bradley-Terry, and Luce's beyond two sides), a side's chance of winning is in
proportion to `10 ** (rating / 400)`. The mean rating is 0.
"""

import math

import numpy as np
from scipy.special import ndtri, softmax

from cardenvs.core.records import Array
from cardenvs.measures.intervals import Estimate, student

RESAMPLES = 2000
_ELO = 400 / np.log(10)
# As precisions. The first keeps an unbeaten agent's rating modest, and the second only finite.
_PRIOR, _FAINT_PRIOR = 0.1, 1e-4


def rate(lineups: Array, wins: Array, seed: int) -> list[Estimate]:
    """From the entrants in [table, place], and their shares of the wins in [deal, table, place].

    The intervals are a Bayesian bootstrap's. Every table plays the same deals, so it weighs whole
    deals.
    """
    deals, tables, sides = wins.shape
    seated = np.eye(lineups.max() + 1)[lineups]  # [table, place, entrant]
    places, draws = seated.sum(axis=1), np.random.default_rng(seed)
    by_deal = wins.reshape(deals, -1) @ seated.reshape(tables * sides, -1) * sides

    # One drawn deal is added, so that a clean sweep of a few games is not taken at its word.
    totals, games = by_deal.sum(axis=0) + places.sum(axis=0), np.full(tables, (deals + 1) * sides)
    ratings = _fit(places, totals[None], games[None], _PRIOR)[0]

    # Jeffreys' prior gives each entrant half a win, which stands for wins too rare to have shown.
    met, resampled = np.nonzero(places), []
    at_once = max(min(4_000_000 // max(places.size, deals), RESAMPLES), 1)  # To bound memory.
    for _ in range(0, RESAMPLES, at_once):
        weights = draws.standard_exponential((at_once, deals))
        rare = np.zeros((at_once, *places.shape))
        rare[:, met[0], met[1]] = draws.gamma(
            0.5 / np.bincount(met[1])[met[1]], size=(at_once, len(met[1]))
        )
        totals = weights @ by_deal + rare.sum(axis=1)
        games = sides * weights.sum(axis=1, keepdims=True) + rare.sum(axis=2)
        resampled.append(_fit(places, totals, games, _FAINT_PRIOR))
    low, middle, high = np.quantile(np.concatenate(resampled), [0.025, 0.5, 0.975], axis=0)
    # Few deals understate their own spread, as Student showed.
    stretch = student(deals) / ndtri(0.975) * math.sqrt((deals + 1) / (deals - 1))
    stretch *= 1 + deals**-0.5  # With skewed outcomes, a bootstrap errs by about this much.
    lows = np.minimum(middle - stretch * (middle - low), ratings)
    highs = np.maximum(middle + stretch * (high - middle), ratings)
    return [Estimate(*map(float, each)) for each in zip(ratings, lows, highs, strict=True)]


def _fit(places: Array, totals: Array, games: Array, prior: float) -> Array:
    """The most likely ratings, by Newton's method with short steps.

    `places` counts those of [table, entrant]. Each row of `totals` has the entrants' wins, and the
    same row of `games` how many each table played.
    """
    strengths, identity = np.zeros_like(totals), np.eye(totals.shape[1])
    for _ in range(100):
        with np.errstate(divide="ignore"):
            shares = softmax(strengths[:, None] + np.log(places), axis=2)
        expected = games[..., None] * shares
        curvature = (expected.sum(axis=1)[..., None] + prior) * identity - expected.mT @ shares
        slope = totals - expected.sum(axis=1) - prior * strengths
        step = np.linalg.solve(curvature, slope[..., None])[..., 0]
        longest = np.abs(step).max(axis=1, keepdims=True)
        strengths += step / np.maximum(longest, 1)
        if longest.max() < 1e-5:
            break
    ratings: Array = _ELO * (strengths - strengths.mean(axis=1, keepdims=True))
    return ratings
