"""Sets of cards, seats or actions, held as the bits of an integer."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cardenvs.core.compiling import inlined
from cardenvs.core.intrinsics import count, highest, lowest

__all__ = ["count", "highest", "lowest"]

_HALF = 32  # Flags are converted 32 at a time, in lanes that the processor works on side by side.
_LANE = (1 << np.arange(_HALF)).astype(np.uint32)


def members(bits: int) -> list[int]:
    """The members in rising order, for Python code."""
    return [member for member in range(64) if int(bits) >> member & 1]


@inlined
def has(bits: int, member: int) -> int:
    return bits >> member & 1


@inlined
def first_from(bits: int, start: int) -> int:
    """The first member at or after `start`, going round to the lowest if there is none."""
    onward = bits >> start << start
    return lowest(onward if onward else bits)


@inlined
def nth(bits: int, index: int) -> int:
    """The member with `index` others below it."""
    # Small sets are the rule, and a fixed number of steps spares them a mispredicted branch.
    for step in range(5):
        bits &= bits - (step < index)
    for _ in range(5, index):
        bits &= bits - 1
    return lowest(bits)


@inlined
def write_flags(bits: int, flags: NDArray[Any]) -> None:
    """Set `flags[i]` to 1 for each member and to 0 for the rest."""
    low, high = np.uint32(bits), np.uint32(bits >> _HALF)
    for i in range(min(len(flags), _HALF)):
        flags[i] = np.uint32(low & _LANE[i]) != 0
    for i in range(len(flags) - _HALF):
        flags[_HALF + i] = np.uint32(high & _LANE[i]) != 0


@inlined
def read_flags(flags: NDArray[Any]) -> int:
    """The set of places where `flags` is not zero."""
    low = high = np.uint32(0)
    for i in range(min(len(flags), _HALF)):
        low = np.uint32(low | (_LANE[i] if flags[i] else np.uint32(0)))
    for i in range(len(flags) - _HALF):
        high = np.uint32(high | (_LANE[i] if flags[_HALF + i] else np.uint32(0)))
    return np.int64(low) | np.int64(high) << _HALF  # type: ignore[return-value]
