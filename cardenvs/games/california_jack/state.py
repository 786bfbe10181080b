"""One game of California Jack, as a record. Arrays of two are indexed by seat."""

import numpy as np

from cardenvs.core.cards import NUM_CARDS
from cardenvs.core.records import Array, dtype_of, field
from cardenvs.games.tricks import TrickTable

MAX_HAND = 25
FIRST = 128
"""The stamp of the first card played. Later cards count down from it."""


class State(TrickTable):
    top_only: bool = field(np.bool_)
    hand_size: int = field(np.int8)

    winner: int = field(np.int8)  # Of the latest trick.
    score: Array = field(np.int8, 2)
    points: Array = field(np.int8, 2)  # Which of High, Low and Jack are taken, as a set.
    pips: Array = field(np.int8, 2)
    # How many of a seat's hidden cards can be of each suit, for all that the opponent has seen.
    room: Array = field(np.int8, 2, 4)

    # Sets of cards.
    cards: int = field(np.int64)  # The whole deck.
    hand: Array = field(np.int64, 2)
    shown: int = field(np.int64)  # Drawn in sight of both players.
    played: int = field(np.int64)  # In finished tricks.
    point_cards: Array = field(np.int64, 3)  # For High, Low and Jack: one card, or no jack.

    # A stamp for each card, or 0.
    play_order: Array = field(np.uint8, NUM_CARDS)  # Among `played`.
    draw_order: Array = field(np.uint8, NUM_CARDS)  # Of `shown`: its place in the deck.


STATE = dtype_of(State)
