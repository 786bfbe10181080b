"""The cheap half of `guided`'s evaluation: two tricks by `heuristic`, then the value function."""

from cardenvs.agents.california_jack import rollouts, value_function
from cardenvs.core.compiling import kernel
from cardenvs.core.records import Array
from cardenvs.games.california_jack.state import State

TRICKS_AHEAD = 2


@kernel
def value(s: State, work: Array) -> float:
    if s.deck_size - s.drawn <= 2 * rollouts.TRICKS_AHEAD:  # `search`'s rollout sees the end.
        return rollouts.rollout(s)
    for _ in range(TRICKS_AHEAD):
        value_function.play_trick(s)
    return value_function.value(s, 0, work)
