"""A game's log: its latest events, from which each seat's history is read.

A log is an int32 array. It holds how many events there have been, what it awaits, and then a ring
whose size is a power of two. Every seat sees that each event happened, but not always its value.
"""

from cardenvs.core.cards import NUM_CARDS
from cardenvs.core.compiling import inlined
from cardenvs.core.records import Array
from cardenvs.core.sets import lowest

UNSEEN = NUM_CARDS
"""The value of another seat's private event."""

COUNT, AWAITS, HEADER = range(3)
KIND_BITS, SEAT_SHIFT, PRIVATE_SHIFT, VALUE_SHIFT = 255, 8, 12, 16


@inlined
def log_event(log: Array, kind: int, seat: int, value: int, private: bool) -> None:
    """`value` is from 0 to 32,767. If the event is `private`, only `seat` sees that."""
    event = kind | seat << SEAT_SHIFT | private << PRIVATE_SHIFT | value << VALUE_SHIFT
    log[HEADER + (log[COUNT] & len(log) - HEADER - 1)] = event
    log[COUNT] += 1


@inlined
def log_cards(log: Array, kind: int, seat: int, cards: int) -> None:
    """A private event for each of a set of cards, in rising order."""
    while cards:
        log_event(log, kind, seat, lowest(cards), True)
        cards &= cards - 1
