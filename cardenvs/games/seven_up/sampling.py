"""Drawing the cards that seat 0 cannot see, evenly among all the ways that the rules allow.

Each other seat has two piles to fill: its hand, which lacks the suits that it has not followed, and
its discards, which lack trumps. The exception is a `flush` seat, which held only trumps and so had
to discard some. That takes seven of the twelve, so at most one seat is flush.

Piles are filled by rejection sampling. Each card is drawn as if from the most candidates that could
be left for it, and a draw beyond those really left starts the deal again.
So every way is equally likely.
"""

import numpy as np

from cardenvs.core.cards import NO_CARD, NUM_CARDS, SUIT, SUIT_CARDS
from cardenvs.core.compiling import inlined, kernel
from cardenvs.core.game import NOBODY
from cardenvs.core.sets import count, lowest, nth, write_members
from cardenvs.core.stream import Stream, below, fraction, shuffle

from .rules import give_turn, runs
from .state import DISCARDING, HAND_SIZE, PACKET, State

ALL_CARDS = (1 << NUM_CARDS) - 1
ALL_SUITS = 0b1111
CARDS_OF = (np.arange(16)[:, None] >> np.arange(4) & 1) @ SUIT_CARDS
"""The cards of each set of suits."""


@inlined
def unseen(s: State, seat: int) -> int:
    cards: int = ALL_CARDS & ~(s.hand[seat] | s.discards[seat] | s.played | s.turned)
    return cards


@inlined
def discard_count(s: State, seat: int) -> int:
    """How many cards `seat` has discarded, which everyone can see."""
    kept: int = s.held[seat] if s.phase == DISCARDING or s.held[seat] > HAND_SIZE else HAND_SIZE
    return HAND_SIZE + PACKET * runs(s) - kept


@inlined
def _pile(s: State, pile: int, flush: int) -> tuple[int, int]:
    """The size of a pile, and the suits that it can hold. A seat's hand is pile `2 * seat`."""
    seat, trump = pile >> 1, 1 << s.trump
    if pile & 1:
        return discard_count(s, seat), ALL_SUITS if seat == flush else ALL_SUITS ^ trump
    return s.held[seat], (trump if seat == flush else ALL_SUITS) & ~s.voids[seat]


@inlined
def _kinds(s: State, flush: int) -> int:
    """The set of the sets of suits that the piles can hold. They are filled in rising order."""
    kinds = 0
    for pile in range(2, 2 * s.num_players):
        size, suits = _pile(s, pile, flush)
        kinds |= (size > 0) << suits
    return kinds


@inlined
def _demand(s: State, suits: int, flush: int) -> tuple[int, int]:
    """The cards that piles of just these suits need, and the most that can be left for them."""
    needed = earlier = within = 0
    for pile in range(2, 2 * s.num_players):
        size, own = _pile(s, pile, flush)
        needed += size * (own == suits)
        earlier += size * (own < suits)
        within += size * ((own < suits) & (own & ~suits == 0))
    cards = unseen(s, 0)
    return needed, min(count(cards & CARDS_OF[suits]) - within, count(cards) - earlier)


@inlined
def _may_be_flush(s: State, seat: int) -> bool:
    if not discard_count(s, seat) or count(unseen(s, 0) & SUIT_CARDS[s.trump]) <= s.held[seat]:
        return False
    for card in s.plays[seat]:  # noqa: SIM110 (Numba has no generator expressions)
        if card != NO_CARD and SUIT[card] != s.trump:
            return False
    return True


@kernel
def _can_fill(s: State, flush: int) -> bool:
    """Hall's condition: no set of suits is asked for more cards than it has."""
    kinds = _kinds(s, flush) & ~(1 << ALL_SUITS)
    to_check = (1 << ALL_SUITS) - 1 if count(kinds) > 1 else kinds
    while to_check:
        needed, most = _demand(s, lowest(to_check), flush)
        if needed > most:
            return False
        to_check &= to_check - 1
    return True


@inlined
def can_be_dealt(s: State) -> bool:
    if _can_fill(s, NOBODY):
        return True
    for seat in range(1, s.num_players):  # noqa: SIM110
        if _may_be_flush(s, seat) and _can_fill(s, seat):
            return True
    return False


@kernel
def _draws(s: State, flush: int) -> float:
    """How many sequences of draws `_fill` picks among, accepted or not."""
    kinds, draws = _kinds(s, flush), 1.0
    while kinds:
        needed, most = _demand(s, lowest(kinds), flush)
        for taken in range(needed):
            draws *= max(most - taken, 0)
        kinds &= kinds - 1
    return draws


@inlined
def _draw_flush(s: State, stream: Stream) -> int:
    flush, total = NOBODY, -1.0
    for seat in range(1, s.num_players):
        if _may_be_flush(s, seat):
            draws = _draws(s, seat)
            total = draws + (_draws(s, NOBODY) if total < 0 else total)
            if fraction(stream) * total < draws:
                flush = seat
    return flush


@kernel
def _fill(s: State, flush: int, stream: Stream) -> bool:
    left, kinds = unseen(s, 0), _kinds(s, flush)
    for seat in range(1, s.num_players):
        s.hand[seat] = s.discards[seat] = 0
    while kinds:
        kind, most = lowest(kinds), _demand(s, lowest(kinds), flush)[1]
        for pile in range(2, 2 * s.num_players):
            size, suits = _pile(s, pile, flush)
            for _ in range(size * (suits == kind)):
                place, most = below(stream, most), most - 1
                if place >= count(left & CARDS_OF[suits]):
                    return False
                card = 1 << nth(left & CARDS_OF[suits], place)
                (s.discards if pile & 1 else s.hand)[pile >> 1] |= card
                left ^= card
        kinds &= kinds - 1
    return flush == NOBODY or s.discards[flush] & SUIT_CARDS[s.trump] != 0


@inlined
def deal_hands(s: State, stream: Stream) -> None:
    """Draw the other seats' hands and discards, and leave the stock as it is."""
    while not _fill(s, _draw_flush(s, stream), stream):
        pass
    if s.seat != NOBODY:
        give_turn(s, s.seat)


@inlined
def stack_deck(s: State, stream: Stream) -> None:
    """Make the cards that are nowhere else the stock, in random order."""
    stock = unseen(s, 0)
    for seat in range(1, s.num_players):
        stock &= ~(s.hand[seat] | s.discards[seat])
    write_members(ALL_CARDS ^ stock, s.deck)  # The next deal shuffles the whole deck.
    write_members(stock, s.deck[s.drawn :])
    shuffle(stream, s.deck[s.drawn :], NUM_CARDS - s.drawn)
