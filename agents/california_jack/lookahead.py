"""How `search` looks ahead in California Jack: a few tricks by rule of thumb, then an appraisal."""

from cardenvs.agents.california_jack.appraisal import standing
from cardenvs.agents.california_jack.endgame import result, solve
from cardenvs.agents.california_jack.heuristic import choose
from cardenvs.core.compiling import inlined, kernel
from cardenvs.core.game import NOBODY
from cardenvs.games.california_jack.rules import play
from cardenvs.games.california_jack.state import State

__all__ = ["BUDGET", "plausibility", "play_out", "solve"]

BUDGET = 2000
TRICKS_AHEAD = 5


@inlined
def plausibility(s: State) -> float:
    """Any hand that obeys the voids shown is taken to be as likely as any other."""
    return 1.0


@kernel
def play_out(s: State) -> float:
    horizon = s.drawn + 2 * TRICKS_AHEAD
    while s.seat != NOBODY and (s.drawn < horizon or s.drawn == s.deck_size):
        play(s, choose(s, s.legal))
    if s.seat == NOBODY:
        return result(s)
    return standing(s, 0)[0]
