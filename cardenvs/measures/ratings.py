"""Ratings on Elo's scale, from tables of any size.

In the model (Bradley-Terry, and Luce's beyond two seats), a seat's chance of winning is in
proportion to `10 ** (rating / 400)`. The mean rating is 0.
"""

import numpy as np
from scipy.special import softmax

from cardenvs.core.records import Array
from cardenvs.measures.intervals import Estimate

RESAMPLES = 1000
_ELO = 400 / np.log(10)
_PRIOR = 0.1  # As a precision. It keeps an unbeaten agent's rating finite.


def rate(lineups: Array, wins: Array, seed: int) -> list[Estimate]:
    """From the entrants in [table, place], and their shares of the wins in [deal, table, place].

    Every table plays the same deals, so the bootstrap draws whole deals.
    """
    seats = lineups.shape[1]
    seated = np.eye(lineups.max() + 1)[lineups]  # [table, place, entrant]
    # One drawn deal is added, or an unbeaten agent's interval would have no width.
    wins = np.concatenate([wins, np.full_like(wins[:1], 1 / seats)])
    deals, draws = len(wins), np.random.default_rng(seed)
    by_deal = wins.reshape(deals, -1) @ seated.reshape(-1, seated.shape[2]) * seats
    picks = (draws.integers(deals, size=deals) for _ in range(RESAMPLES))
    totals = [
        by_deal.sum(axis=0),
        *(np.bincount(each, minlength=deals) @ by_deal for each in picks),
    ]
    shares_of_work = np.array_split(np.array(totals), 1 + seated.size // 20_000)  # To bound memory.
    ratings = np.concatenate([_fit(seated, part, deals * seats) for part in shares_of_work])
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
