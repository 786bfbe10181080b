"""Checks or calls, never peeks, stays on three, and calls its better direction."""

from cardenvs.agents.threefour_war.odds import against_dummy
from cardenvs.core.compiling import inlined
from cardenvs.core.sets import has, lowest
from cardenvs.games.threefour_war.state import (
    CALL,
    CALL_HIGH,
    CALL_LOW,
    DECLARING,
    HIGH,
    LOW,
    NO_PEEK,
    STAY,
    State,
)


@inlined
def choose(s: State, legal: int) -> int:
    wanted = 1 << CALL | 1 << NO_PEEK | 1 << STAY
    if s.phase == DECLARING:
        half = has(s.on_four, s.seat)
        high = against_dummy(s, half, HIGH)[0] >= against_dummy(s, half, LOW)[0]
        wanted = 1 << (CALL_HIGH if high else CALL_LOW)
    return lowest(legal & wanted or legal)
