"""Exact play of the last tricks. Once the stock is gone, every card's place is known."""

import numpy as np

from cardenvs.agents.california_jack.baseline import match_value
from cardenvs.core.compiling import inlined, kernel
from cardenvs.core.game import NOBODY
from cardenvs.core.records import Array
from cardenvs.core.sets import count, lowest
from cardenvs.games.california_jack.rules import payoff, play, point_lead
from cardenvs.games.california_jack.state import State

MAX_TRICKS = 8


@inlined
def result(s: State) -> float:
    """What a finished hand is worth to seat 0: first for the match, and then for its points."""
    if s.single_hand:
        return payoff(s, 0)
    for_match = match_value(s, 0, 0.0)[0] if s.playing else payoff(s, 0)
    return for_match + 1e-6 * point_lead(s, 0, 4)


@kernel
def solve(stack: Array, legal: int, bounds: Array) -> int:
    """Alpha-beta from `stack[0]`, as a loop, since Numba cannot cache a recursive function.

    At each depth, `legal` in the record holds the cards still to try, and `bounds[depth]` the most
    that each seat can already count on.
    """
    root = stack[0]
    if root.drawn < root.deck_size or count(root.hand[0]) > MAX_TRICKS:
        return -1
    root.legal = legal
    bounds[0, 0] = bounds[0, 1] = -np.inf
    depth, trying, best = 0, -1, -1
    while True:
        s = stack[depth]
        if s.legal and bounds[depth, 0] < -bounds[depth, 1]:
            card = lowest(s.legal)
            s.legal &= s.legal - 1
            trying = trying if depth else card
            depth += 1
            stack[depth] = s
            bounds[depth, 0], bounds[depth, 1] = bounds[depth - 1, 0], bounds[depth - 1, 1]
            play(stack[depth], card)
            continue
        if depth == 0:
            return best
        value = result(s) if s.seat == NOBODY else bounds[depth, s.seat] * (1 - 2 * s.seat)
        depth -= 1
        mover = stack[depth].seat
        if value * (1 - 2 * mover) > bounds[depth, mover]:
            bounds[depth, mover] = value * (1 - 2 * mover)
            best = best if depth else trying
