"""The standard deck. A card is `13 * suit + rank`, so `2c` is 0 and `As` is 51."""

import numpy as np

RANKS = "23456789TJQKA"
SUITS = "cdhs"
SUIT_NAMES = ("clubs", "diamonds", "hearts", "spades")
NUM_CARDS = 52
NO_CARD = -1
TEN, JACK, QUEEN, KING, ACE = range(8, 13)

SUIT, RANK = np.divmod(np.arange(NUM_CARDS), 13)
"""Each card's suit and rank."""

SUIT_CARDS = ((1 << 13) - 1) << 13 * np.arange(4)
"""Each suit, as a set of cards."""

EVERY_SUIT = sum(1 << 13 * suit for suit in range(4))
"""Multiplies a set of ranks into the set of all cards of those ranks."""


def card_name(card: int) -> str:
    return RANKS[RANK[card]] + SUITS[SUIT[card]]


CARD_NAMES = tuple(map(card_name, range(NUM_CARDS)))


def card_in_words(card: int) -> str:
    ranks = (*range(2, 11), "jack", "queen", "king", "ace")
    return f"the {ranks[RANK[card]]} of {SUIT_NAMES[SUIT[card]]}"
