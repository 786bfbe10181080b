"""One game of ThreeFour War, as a record, and the names of its actions, phases and halves."""

import numpy as np

from cardenvs.core.cards import RANK
from cardenvs.core.game import Table
from cardenvs.core.records import Array, dtype_of, field

MAX_PLAYERS = 10
MAX_BETS = 10
STREETS = 3  # Betting rounds: on the down card, then on each of two up-cards.

ACTIONS = (
    "fold",
    "check or call",
    "bet or raise",
    "no peek",
    "peek at the 3-card dummy",
    "peek at the 4-card dummy",
    "stay on three",
    "take a fourth",
    "call high",
    "call low",
)
FOLD, CALL, RAISE, NO_PEEK, PEEK_THREE, PEEK_FOUR, STAY, TAKE, CALL_HIGH, CALL_LOW = range(10)

PHASE_NAMES = ("betting", "peek offer", "fourth card", "declaring", "showdown")
BETTING, PEEKING, FOURTH, DECLARING, SHOWDOWN = range(5)

THREE, FOUR = range(2)  # The halves of the pot, each with its group of players and its dummy.
DUMMY_SIZE = np.array([4, 6])
MAX_FLIPPED = np.array([3, 4])

HIGH, LOW = range(2)
VALUE = np.array([[*range(2, 11), 10, 10, 10, ace] for ace in (11, 1)])[:, RANK].copy()
"""What each card counts, for high and for low."""


class State(Table):
    peek_each: bool = field(np.bool_)
    folders_match: bool = field(np.bool_)
    single_hand: bool = field(np.bool_)
    max_bets: int = field(np.int8)
    starting_stack: int = field(np.int32)
    starting_pot: int = field(np.int32)
    ante: int = field(np.int32)
    bet: int = field(np.int32)
    first_peek_price: int = field(np.int32)
    peek_price: int = field(np.int32)
    max_hands: int = field(np.int32)

    money: int = field(np.int32)  # All of it: the stacks and the pot.
    pot: int = field(np.int32)
    price: int = field(np.int32)  # Of the next peek.
    stack: Array = field(np.int32, MAX_PLAYERS)
    opening_stack: Array = field(np.int32, MAX_PLAYERS)  # As the episode began.

    # Sets of seats.
    at_table: int = field(np.int16)
    in_hand: int = field(np.int16)
    on_four: int = field(np.int16)
    waiting: int = field(np.int16)  # Yet to act in this round, offer or pass.
    short: int = field(np.int16)  # Could not call one more bet.
    called: Array = field(np.int16, 2)  # Who has called high, and who low.
    winners: Array = field(np.int16, 2)  # Of each half, once the hand is over.
    victors: int = field(np.int16)  # Of the match, once it is over.

    phase: int = field(np.int8)
    street: int = field(np.int8)  # 0 to 2, then one more for each fourth-card pass.
    bets: int = field(np.int8)  # Made in this round.
    stake: int = field(np.int8)  # Bets made in this hand, which all who stay in must match.
    fourth_taken: bool = field(np.bool_)  # In this pass.
    drawn: int = field(np.int8)
    dummy: Array = field(np.int8, 2, 6)
    flipped: Array = field(np.int8, 2)

    # By seat.
    cards: Array = field(np.int8, MAX_PLAYERS, 4)  # The down card, up-cards, then NO_CARD.
    held: Array = field(np.int8, MAX_PLAYERS)
    showing: Array = field(np.int8, MAX_PLAYERS, 2)  # The up-cards' total, high and low.
    staked: Array = field(np.int8, MAX_PLAYERS)  # Bets paid in this hand.
    stays: Array = field(np.int8, MAX_PLAYERS)
    raises: Array = field(np.uint16, MAX_PLAYERS, STREETS)  # A tally for each round.
    peeks: Array = field(np.uint16, MAX_PLAYERS, 2)  # A tally for each dummy.


STATE = dtype_of(State)

# A tally says in one number how often a seat did something, and when: doing it at the k-th chance
# adds 1 + 2**-k. It is stored in these units, which are fine enough for the most chances there are.
RAISE_UNIT = 1 << MAX_BETS
PEEK_UNIT = 1 << STREETS + MAX_PLAYERS
