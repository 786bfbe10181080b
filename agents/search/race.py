"""A race among one move's actions: those that are clearly behind drop out as the worlds add up.

Each rival is measured by its gain over the usual action in the same world.
"""

import math

import numpy as np

from cardenvs.core.compiling import inlined, kernel
from cardenvs.core.records import Array, dtype_of, field
from cardenvs.core.sets import count, has

_MAX_ACTIONS = 64
_ROUND = 24  # Worlds between looks at which rivals are still in the running.


class Race:
    usual: int = field(np.int64)  # The rule of thumb's action.
    rivals: int = field(np.int64)  # The set of other actions still in the running.
    worlds: int = field(np.int64)
    rollouts: int = field(np.int64)
    weight: float = field(np.float64)  # Of all the worlds.
    gains: Array = field(np.float64, _MAX_ACTIONS)  # Weighted sums, by action.
    squares: Array = field(np.float64, _MAX_ACTIONS)


RACE = dtype_of(Race)


@inlined
def start(race: Race, usual: int, legal: int) -> None:
    race.usual, race.rivals = usual, legal ^ 1 << usual
    race.worlds = race.rollouts = 0
    race.weight = 0.0
    race.gains[:] = race.squares[:] = 0.0


@inlined
def add_gain(race: Race, action: int, gain: float, weight: float) -> None:
    race.gains[action] += weight * gain
    race.squares[action] += weight * gain * gain


@inlined
def end_world(race: Race, weight: float) -> bool:
    """Count a world in which every action in the running was tried. True if one has clearly won."""
    race.weight += weight
    race.worlds += 1
    race.rollouts += 1 + count(race.rivals)
    if race.worlds % _ROUND:
        return False
    _drop_losers(race)
    return count(race.rivals) == 1 and _leader(race, -4.0)[0] >= 0


@inlined
def winner(race: Race) -> int:
    """The usual action, unless a rival is ahead of it by half a standard error."""
    leader = _leader(race, -0.5)[0] if race.worlds else -1
    return race.usual if leader < 0 else leader


@inlined
def _bound(race: Race, action: int, errors: float) -> float:
    """An action's mean gain, plus so many standard errors."""
    mean = race.gains[action] / race.weight
    variance = max(race.squares[action] / race.weight - mean * mean, 0.0)
    bound: float = mean + errors * math.sqrt(variance / race.worlds)
    return bound


@kernel
def _leader(race: Race, errors: float) -> tuple[int, float]:
    """The rival with the highest bound above 0, and that bound. Otherwise -1 and 0."""
    leader, best = -1, 0.0
    for action in range(_MAX_ACTIONS):
        if has(race.rivals, action) and _bound(race, action, errors) > best:
            leader, best = action, _bound(race, action, errors)
    return leader, best


@kernel
def _drop_losers(race: Race) -> None:
    best = _leader(race, 0.0)[1]
    # A few worlds can miss a rare event altogether, so early dismissals need more evidence.
    errors = 2.0 + 100 / race.worlds
    for action in range(_MAX_ACTIONS):
        if has(race.rivals, action) and _bound(race, action, errors) <= best - 1e-12:
            race.rivals ^= 1 << action
