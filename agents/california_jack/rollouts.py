"""California Jack's `search`: a rollout is a few tricks by `heuristic`, then the value baseline."""

from cardenvs.agents.california_jack import baseline, belief
from cardenvs.agents.california_jack.belief import BELIEF, BY_ALL, Belief
from cardenvs.agents.california_jack.endgame import result, solve
from cardenvs.agents.california_jack.heuristic import choose
from cardenvs.core.compiling import inlined, kernel
from cardenvs.core.game import NOBODY
from cardenvs.core.stream import Stream
from cardenvs.games.california_jack.hidden import deal_unseen
from cardenvs.games.california_jack.rules import play
from cardenvs.games.california_jack.state import State

__all__ = ["BELIEF", "BUDGET", "choose", "determinize", "infer", "rollout", "solve"]

BUDGET = 2000
TRICKS_AHEAD = 5


@inlined
def infer(s: State, copy: State, believed: Belief) -> None:
    belief.infer(s, copy, belief.CONSTANTS, believed)


@kernel
def determinize(s: State, believed: Belief, stream: Stream) -> float:
    """Likelier hands are drawn more often, so every world weighs the same."""
    deal_unseen(s, believed.chances[BY_ALL], stream)
    return 1.0


@kernel
def rollout(s: State) -> float:
    horizon = s.drawn + 2 * TRICKS_AHEAD
    while s.seat != NOBODY and (s.drawn < horizon or s.drawn == s.deck_size):
        play(s, choose(s, s.legal))
    if s.seat == NOBODY:
        return result(s)
    return baseline.value(s, 0, baseline.CONSTANTS)[0]
