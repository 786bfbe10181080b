"""Ratings on Elo's scale, from tables of any size.

In the model (Bradley-Terry, and Luce's beyond two seats), a seat's chance of winning is in
proportion to `10 ** (rating / 400)`. The mean rating is 0.
"""

import numpy as np
from scipy.special import softmax

from cardenvs.core.records import Array
from cardenvs.train.measures.intervals import Estimate

RESAMPLES = 1000
_ELO = 400 / np.log(10)
_PRIOR = 0.1  # As a precision. It keeps an unbeaten agent's rating finite.


def rate(lineups: Array, wins: Array, seed: int) -> list[Estimate]:
    """From the entrants in [table, place], and their shares of the wins in [deal, table, place].

    Every table plays the same deals, so the bootstrap draws whole deals.
    """
    deals, seats = len(wins), lineups.shape[1]
    seated = np.eye(lineups.max() + 1)[lineups]  # [table, place, entrant]
    by_deal = wins.reshape(deals, -1) @ seated.reshape(-1, seated.shape[2]) * seats
    draws = np.random.default_rng(seed)
    resampled = (
        np.bincount(draws.integers(deals, size=deals), minlength=deals) for _ in range(RESAMPLES)
    )
    totals = np.array([by_deal.sum(axis=0), *(times @ by_deal for times in resampled)])
    ratings = _fit(seated, totals, deals * seats)
    lows, highs = np.quantile(ratings[1:], [0.025, 0.975], axis=0)
    return [Estimate(*map(float, each)) for each in zip(ratings[0], lows, highs, strict=True)]


def _fit(seated: Array, totals: Array, games: float) -> Array:
    """For each row of total wins, the most likely ratings. By Newton's method, with short steps."""
    places = seated.sum(axis=1)
    strengths, identity = np.zeros_like(totals), np.eye(totals.shape[1])
    for _ in range(100):
        with np.errstate(divide="ignore"):
            shares = softmax(strengths[:, None] + np.log(places), axis=2)
        expected = games * shares.sum(axis=1)
        curvature = (expected[..., None] + _PRIOR) * identity - games * shares.mT @ shares
        slope = totals - expected - _PRIOR * strengths
        step = np.linalg.solve(curvature, slope[..., None])[..., 0]
        longest = np.abs(step).max(axis=1, keepdims=True)
        strengths += step / np.maximum(longest, 1)
        if longest.max() < 1e-8:
            break
    ratings: Array = _ELO * (strengths - strengths.mean(axis=1, keepdims=True))
    return ratings
