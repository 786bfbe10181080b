"""ThreeFour War's `search`: a rollout ends the hand by rule of thumb, then values the stacks."""

import numpy as np

from cardenvs.agents.threefour_war.baseline import CONSTANTS, value
from cardenvs.agents.threefour_war.heuristic import choose
from cardenvs.agents.threefour_war.odds import completed, flipped_cards
from cardenvs.core.compiling import inlined, kernel
from cardenvs.core.game import NOBODY
from cardenvs.core.records import Array
from cardenvs.core.sets import has
from cardenvs.core.stream import Stream
from cardenvs.games.threefour_war.hidden import imagine
from cardenvs.games.threefour_war.rules import play
from cardenvs.games.threefour_war.showdown import payoff, total
from cardenvs.games.threefour_war.state import HIGH, LOW, State

__all__ = ["BELIEF", "BUDGET", "choose", "determinize", "infer", "rollout", "solve"]

BUDGET = 800
BELIEF = np.dtype(np.int8)


@inlined
def solve(stack: Array, legal: int, bounds: Array) -> int:
    """Cards stay hidden to the last, so no choice can be proved best."""
    return -1


@inlined
def infer(s: State, copy: State, belief: int) -> None:
    """The table itself shows all that `determinize` needs."""


@kernel
def determinize(s: State, belief: int, stream: Stream) -> float:
    """A rival who has turned down a free fold probably has a down card that gives it a chance."""
    imagine(s, stream)
    weight = 1.0
    for rival in range(1, s.num_players):
        if has(s.in_hand, rival) and (s.stays[rival] or has(s.on_four, rival)) and s.stack[rival]:
            half, chance = has(s.on_four, rival), 0.0
            for way in (HIGH, LOW):
                if not has(s.called[1 - way], rival):
                    own = total(s, rival, way)
                    chance = max(chance, completed(flipped_cards(s, half), way, own, 0)[0])
            weight *= 0.05 + chance
    return weight


@kernel
def rollout(s: State) -> float:
    while s.seat != NOBODY:
        play(s, choose(s, s.legal))
    return value(s, 0, CONSTANTS)[0] if has(s.playing, 0) else payoff(s, 0)
