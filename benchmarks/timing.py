"""How every rate here is measured."""

import time
from collections.abc import Callable

Work = Callable[[], int]
"""Does a little work, and says how many units it did."""

REPEATS = 3


def rate(work: Work, seconds: float, clock: Callable[[], float] = time.process_time) -> float:
    """Units a second in the best of three spells, after a call that compiles and warms up."""
    work()
    best = 0.0
    for _ in range(REPEATS):
        units, start = 0, clock()
        while (spent := clock() - start) < seconds / REPEATS:
            units += work()
        best = max(best, units / spent)
    return best


def repeated(call: Callable[[], object], units: int = 1, times: int = 200) -> Work:
    """Enough calls at a time that reading the clock costs nothing."""

    def work() -> int:
        for _ in range(times):
            call()
        return times * units

    return work
