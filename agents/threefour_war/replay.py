"""ThreeFour War's hand, played again from the ante. The tallies say when each choice was made."""

from cardenvs.core.cards import NUM_CARDS
from cardenvs.core.compiling import inlined, kernel
from cardenvs.core.game import NOBODY
from cardenvs.core.sets import first_from, has
from cardenvs.core.stream import Stream, below
from cardenvs.games.threefour_war.hidden import deal_covered
from cardenvs.games.threefour_war.rules import clear_hand, deal, give_card, high_hand
from cardenvs.games.threefour_war.state import (
    BETTING,
    CALL,
    CALL_HIGH,
    CALL_LOW,
    DUMMY_SIZE,
    FOLD,
    FOUR,
    FOURTH,
    HIGH,
    NO_PEEK,
    PEEK_THREE,
    PEEK_UNIT,
    PEEKING,
    RAISE,
    RAISE_UNIT,
    STAY,
    STREETS,
    TAKE,
    THREE,
    State,
)


@inlined
def _stack_round(s: State, then: State, street: int) -> None:
    """Put one round's cards next in the deck, in the order in which they were dealt."""
    seats = 0
    for seat in range(s.num_players):
        seats |= (s.held[seat] > street) << seat
    seat = high_hand(then, seats)
    while seats:
        seat = first_from(seats, seat)
        then.deck[then.drawn] = s.cards[seat, street]
        then.drawn += 1
        give_card(then, seat, s.cards[seat, street])
        seats ^= 1 << seat


@kernel
def rewind(s: State, then: State, stream: Stream) -> None:
    """Once a peek has been bought, the first one's price is lost, and is taken to be the usual."""
    clear_hand(then)
    for street in range(STREETS):
        _stack_round(s, then, street)
        for half in range(0 if street else 2):
            for place in range(DUMMY_SIZE[half]):
                then.deck[then.drawn] = s.dummy[half, place]
                then.drawn += 1
    for seat in range(s.num_players):
        peeks = s.peeks[seat, 0] // PEEK_UNIT + s.peeks[seat, 1] // PEEK_UNIT
        paid = has(s.at_table, seat) * s.ante + s.staked[seat] * s.bet + peeks * s.price
        then.stack[seat] += paid
        then.pot -= paid
    then.max_hands, then.hands_played = s.max_hands - s.hands_played, 0
    deal(then)


@kernel
def next_action(s: State, then: State) -> int:
    seat, same_round = then.seat, then.phase == s.phase and then.street == s.street
    if seat == NOBODY or (same_round and then.bets == s.bets and seat == s.seat):
        return -1
    if then.phase == BETTING:
        if s.raises[seat, then.street] & RAISE_UNIT >> then.bets + 1:
            return RAISE
        return FOLD if s.staked[seat] < then.stake else CALL
    if then.phase == PEEKING:
        for half in range(2):
            if s.peeks[seat, half] & PEEK_UNIT >> then.street + 1:
                return PEEK_THREE + half
        return NO_PEEK
    if then.phase != FOURTH:
        return CALL_HIGH if has(s.called[HIGH], seat) else CALL_LOW
    if then.stays[seat] < s.stays[seat]:
        return STAY
    then.deck[then.drawn] = s.cards[seat, 3]
    return TAKE if has(s.on_four, seat) else FOLD


@kernel
def swap(s: State, stream: Stream) -> bool:
    """`imagine` dealt the down cards first, and then the covered cards of the dummies."""
    holders = 0
    for seat in range(1, s.num_players):
        holders += s.held[seat] > 0
    covered = DUMMY_SIZE[THREE] + DUMMY_SIZE[FOUR] - s.flipped[THREE] - s.flipped[FOUR]
    first = s.drawn - covered - holders
    one, other = first + below(stream, holders), first + below(stream, NUM_CARDS - first)
    s.deck[one], s.deck[other] = s.deck[other], s.deck[one]
    for seat in range(1, s.num_players):
        if s.held[seat]:
            s.cards[seat, 0] = s.deck[first]
            first += 1
    return True


@kernel
def redeal(s: State, stream: Stream) -> None:
    deal_covered(s, stream)
