"""Folds whenever it can, and otherwise plays as `caller` does."""

from cardenvs.agents.threefour_war import caller
from cardenvs.core.compiling import inlined
from cardenvs.core.sets import has
from cardenvs.games.threefour_war.state import FOLD, State


@inlined
def choose(s: State, legal: int) -> int:
    return FOLD if has(legal, FOLD) else caller.choose(s, legal)
