"""What the games of the All Fours family share: following, taking tricks, and counting out."""

import numpy as np

from cardenvs.core.cards import EVERY_SUIT, RANK, SUIT, SUIT_CARDS, TEN
from cardenvs.core.compiling import inlined
from cardenvs.core.game import NOBODY, Table
from cardenvs.core.records import Array, field
from cardenvs.core.sets import count

MAX_TARGET = 100
POINT_NAMES = ("High", "Low", "Jack", "Game")
HIGH, LOW, JACK_POINT, GAME = range(4)
PIPS = np.array([0, 0, 0, 0, 0, 0, 0, 0, 10, 1, 2, 3, 4])[RANK]
"""What each card counts towards Game."""
ALL_PIPS = 80
TENS = EVERY_SUIT << TEN


class TrickTable(Table):
    all_fours: bool = field(np.bool_)
    single_hand: bool = field(np.bool_)
    target: int = field(np.int8)
    trump: int = field(np.int8)
    led: int = field(np.int8)  # The card that began the trick, or NO_CARD.
    drawn: int = field(np.int8)  # The stock is `deck[drawn:deck_size]`.
    # Each game declares these, with an entry for each side.
    score: Array
    pips: Array  # Card points taken, which decide Game.


@inlined
def replies(s: TrickTable, hand: int, led: int) -> int:
    """The cards of `hand` that may be played to `led`."""
    followers: int = hand & SUIT_CARDS[SUIT[led]]
    if s.all_fours and not followers:
        return hand
    allowed: int = followers | hand & SUIT_CARDS[s.trump]
    return allowed if allowed else hand


@inlined
def shown_voids(s: TrickTable, card: int) -> int:
    """The set of suits that a player shows they lack, by playing `card` to the card led."""
    followed = (SUIT[card] == SUIT[s.led]) | (SUIT[card] == s.trump)
    suits: int = (1 << SUIT[s.led] | (not s.all_fours) << s.trump) * (not followed)
    return suits


@inlined
def beaters(s: TrickTable, card: int) -> int:
    """The cards that take a trick from `card`, the best in it so far."""
    suit, trumps = SUIT_CARDS[SUIT[card]], SUIT_CARDS[s.trump]
    higher_or_trump: int = suit & -2 << card | trumps & ~suit
    return higher_or_trump


@inlined
def pips_in(cards: int) -> int:
    pips = 0
    for rank in range(TEN, 13):
        pips += PIPS[rank] * count(cards & EVERY_SUIT << rank)
    return pips


@inlined
def game_taker(s: TrickTable) -> int:
    """The side with the most card points, or NOBODY in a tie."""
    taker, most = NOBODY, 0
    for side in range(len(s.pips)):
        if s.pips[side] >= most:
            taker, most = side if s.pips[side] > most else NOBODY, s.pips[side]
    return taker


@inlined
def end_deal(s: TrickTable) -> None:
    s.seat = NOBODY
    s.legal = 0
    s.hands_played += 1


@inlined
def score_point(s: TrickTable, side: int) -> None:
    """The match ends as soon as a side reaches the target."""
    s.score[side] += 1
    if s.score[side] >= s.target and not s.single_hand:
        s.playing = 0


@inlined
def count_out(s: TrickTable, takers: tuple[int, int, int, int]) -> None:
    """End the hand, and score High, Low, Jack and Game in that order, each to a side or NOBODY."""
    end_deal(s)
    for side in takers:
        if side != NOBODY and s.playing:
            score_point(s, side)
    if s.single_hand:
        s.playing = 0
