"""Seven Up's `search`: a rollout ends the deal by rule of thumb, in a likely world."""

import numpy as np

from cardenvs.agents.seven_up.baseline import CONSTANTS, result
from cardenvs.agents.seven_up.begging import claiming_worth
from cardenvs.agents.seven_up.heuristic import choose
from cardenvs.agents.seven_up.replay import kept_by
from cardenvs.agents.seven_up.weights import WEIGHTS, table_kind
from cardenvs.core.cards import SUIT_CARDS
from cardenvs.core.compiling import inlined, kernel
from cardenvs.core.records import Array
from cardenvs.core.sets import count
from cardenvs.core.stream import Stream, fraction
from cardenvs.games.seven_up.sampling import deal_hands, stack_deck
from cardenvs.games.seven_up.state import ANSWERING, DISCARDING, GAVE, RAN, STOOD, State, left_of

__all__ = ["BELIEF", "BUDGET", "choose", "determinize", "infer", "rollout", "solve"]

BUDGET = 1000
BELIEF = np.dtype(np.int8)
CANDIDATES = 6
"""Worlds drawn for each that is played out. Drawing costs much less than playing."""
SURPRISE = 0.1
"""How likely a player is to beg, stand or give against the rule of thumb."""


@inlined
def solve(stack: Array, legal: int, bounds: Array) -> int:
    """Cards stay hidden to the last, so no choice can be proved best."""
    return -1


@inlined
def infer(s: State, copy: State, belief: int) -> None:
    """The table itself shows all that `determinize` needs."""


@inlined
def _choice_likelihood(s: State, seat: int, claimed: bool) -> float:
    claims = claiming_worth(s, seat, kept_by(s, seat), WEIGHTS[table_kind(s)]) > 0
    return 1.0 if seat == 0 or claims == claimed else SURPRISE


@kernel
def _likelihood(s: State) -> float:
    """Of the others' begging and discards, given the cards that this world gives them."""
    likelihood = 1.0
    if s.outcome == RAN:
        for seat in range(1, s.num_players):
            # Each set of plain cards was as likely to go, so a hand of trumps had few rivals.
            kept, discards = kept_by(s, seat), s.discards[seat]
            if discards & SUIT_CARDS[s.trump]:
                discards &= SUIT_CARDS[s.trump]
            else:
                kept &= ~SUIT_CARDS[s.trump]
            for thrown in range(1, count(discards) + 1):
                likelihood *= thrown / (count(kept) + thrown)
    elif s.phase == ANSWERING or s.outcome in (STOOD, GAVE):
        likelihood *= _choice_likelihood(s, left_of(s, s.dealer), s.outcome == STOOD)
        if s.outcome == GAVE:
            likelihood *= _choice_likelihood(s, s.dealer, True)
    return likelihood


@kernel
def determinize(s: State, belief: int, stream: Stream) -> float:
    """Sampling importance resampling: one of several worlds, picked by its likelihood."""
    total, chosen = 0.0, stream[0]
    for _ in range(CANDIDATES):
        start = stream[0]
        deal_hands(s, stream)
        likelihood = _likelihood(s)
        total += likelihood
        if fraction(stream) * total < likelihood:
            chosen = start
    end, stream[0] = stream[0], chosen
    deal_hands(s, stream)
    stream[0] = end
    if s.phase < DISCARDING:
        stack_deck(s, stream)
    return total


@kernel
def rollout(s: State) -> float:
    return result(s, 0, CONSTANTS)
