"""Cards stay hidden to the last in Seven Up, so only a deal that is over has an exact value."""

from cardenvs.agents.seven_up.baseline import CONSTANTS, result
from cardenvs.core.compiling import inlined, kernel
from cardenvs.core.game import NOBODY
from cardenvs.core.records import Array
from cardenvs.core.sets import count
from cardenvs.games.seven_up.state import HAND_SIZE, State


@inlined
def distance(s: State) -> int:
    return 0 if s.seat == NOBODY else HAND_SIZE * s.num_players - count(s.played)


@kernel
def value(stack: Array, bounds: Array) -> float:
    return result(stack[0], 0, CONSTANTS)
