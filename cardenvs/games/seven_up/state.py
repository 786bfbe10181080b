"""One game of Seven Up, as a record."""

import numpy as np

from cardenvs.core.cards import NUM_CARDS
from cardenvs.core.compiling import inlined
from cardenvs.core.records import Array, dtype_of, field
from cardenvs.games.tricks import TrickTable

MAX_PLAYERS = 7
HAND_SIZE = 6
PACKET = 3
MAX_HAND = 21
"""Two players can run the cards five times."""
STAND, BEG, GIVE, RUN = range(NUM_CARDS, NUM_CARDS + 4)

PHASE_NAMES = ("begging", "answering", "discarding", "playing", "counted", "bunched", "turned jack")
BEGGING, ANSWERING, DISCARDING, PLAYING, COUNTED, BUNCHED, TURNED_JACK = range(len(PHASE_NAMES))
"""The last three are the ways in which a deal ends."""
OUTCOME_NAMES = ("stood", "gave", "ran", "dealt again")
UNSETTLED, STOOD, GAVE, RAN, DEALT_AGAIN = range(-1, len(OUTCOME_NAMES))
"""What came of the begging. In the deal after a bunch there is none."""


class State(TrickTable):
    num_sides: int = field(np.int8)
    low_to_holder: bool = field(np.bool_)

    phase: int = field(np.int8)
    outcome: int = field(np.int8)
    tricks: int = field(np.int8)  # How many have been taken.
    best: int = field(np.int8)  # The card that is winning this trick, or that won the last.
    winner: int = field(np.int8)  # Who played it.
    takers: Array = field(np.int8, 3)  # The side with High, Low and Jack so far, or NOBODY.
    hand_number: int = field(np.int32)  # From 1. Unlike `hands_played`, it skips bunches.

    # Sets of cards.
    turned: int = field(np.int64)
    played: int = field(np.int64)  # With those of this trick.
    trick: int = field(np.int64)

    # By side.
    score: Array = field(np.int8, MAX_PLAYERS)
    pips: Array = field(np.int8, MAX_PLAYERS)

    # By seat.
    held: Array = field(np.int8, MAX_PLAYERS)  # How many cards, which everyone can see.
    voids: Array = field(np.int8, MAX_PLAYERS)  # The suits shown to be lacking, as a set.
    plays: Array = field(np.int8, MAX_PLAYERS, HAND_SIZE)  # To each trick: a card, or NO_CARD.
    hand: Array = field(np.int64, MAX_PLAYERS)
    discards: Array = field(np.int64, MAX_PLAYERS)


STATE = dtype_of(State)


@inlined
def side_of(s: State, seat: int) -> int:
    return seat & 1 if s.num_sides == 2 else seat


@inlined
def left_of(s: State, seat: int) -> int:
    return seat + 1 if seat + 1 < s.num_players else 0
