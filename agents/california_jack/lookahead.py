"""How `search` looks ahead in California Jack: a few tricks by rule of thumb, then an appraisal."""

from cardenvs.agents.california_jack.appraisal import standing
from cardenvs.agents.california_jack.endgame import result, solve
from cardenvs.agents.california_jack.heuristic import choose
from cardenvs.agents.california_jack.reading import BY_ALL, NOTES, Notes, read
from cardenvs.core.compiling import inlined, kernel
from cardenvs.core.game import NOBODY
from cardenvs.core.records import Array
from cardenvs.core.sets import lowest
from cardenvs.core.stream import Stream, fraction
from cardenvs.games.california_jack.hidden import allowed, cover, hidden_count, unseen
from cardenvs.games.california_jack.rules import play
from cardenvs.games.california_jack.state import State

__all__ = ["BUDGET", "NOTES", "play_out", "read", "solve", "suppose"]

BUDGET = 2000
TRICKS_AHEAD = 5
_LEAST = 1e-6  # No card that the rules allow is ruled out.


@inlined
def _choose_by(chances: Array, cards: int, stream: Stream) -> int:
    total, left = 0.0, cards
    while left:
        total += chances[lowest(left)] + _LEAST
        left &= left - 1
    total *= fraction(stream)
    while cards & cards - 1 and total > chances[lowest(cards)] + _LEAST:
        total -= chances[lowest(cards)] + _LEAST
        cards &= cards - 1
    return lowest(cards)


@kernel
def suppose(s: State, notes: Notes, stream: Stream) -> float:
    """Likelier hands are drawn more often, so every world weighs the same."""
    cards = unseen(s, 0)
    s.hand[1] &= s.shown
    for age in range(hidden_count(s, 1) - 1, -1, -1):
        card = 1 << _choose_by(notes.chances[BY_ALL], cards & allowed(s, 1, age), stream)
        s.hand[1] |= card
        cards ^= card
    cover(s, cards, stream)
    return 1.0


@kernel
def play_out(s: State) -> float:
    horizon = s.drawn + 2 * TRICKS_AHEAD
    while s.seat != NOBODY and (s.drawn < horizon or s.drawn == s.deck_size):
        play(s, choose(s, s.legal))
    if s.seat == NOBODY:
        return result(s)
    return standing(s, 0)[0]
