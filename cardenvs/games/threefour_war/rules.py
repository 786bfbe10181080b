"""The rules of ThreeFour War, from the ante to the last call of high or low."""

from cardenvs.core.cards import NO_CARD
from cardenvs.core.compiling import inlined, kernel
from cardenvs.core.sets import first_from, has

from .showdown import showdown
from .state import (
    BETTING,
    CALL,
    CALL_HIGH,
    CALL_LOW,
    DECLARING,
    DUMMY_SIZE,
    FOLD,
    FOUR,
    FOURTH,
    HIGH,
    LOW,
    MAX_FLIPPED,
    MAX_PLAYERS,
    NO_PEEK,
    PEEK_FOUR,
    PEEK_THREE,
    PEEK_UNIT,
    PEEKING,
    RAISE,
    RAISE_UNIT,
    STAY,
    STREETS,
    TAKE,
    THREE,
    VALUE,
    State,
)


@kernel
def start(s: State) -> None:
    for seat in range(s.num_players):
        s.stack[seat] = s.opening_stack[seat] = s.starting_stack
    s.pot = s.starting_pot
    s.money = s.num_players * s.starting_stack + s.pot
    s.price = s.first_peek_price
    s.at_table = s.playing
    s.victors = 0


@kernel
def deal(s: State) -> None:
    if s.hands_played:
        s.dealer = first_from(s.at_table, s.dealer + 1)
    clear_hand(s)
    for seat in range(s.num_players):
        _pay(s, seat, min(s.ante, s.stack[seat]))
    _deal_round(s)
    for half in range(2):
        for place in range(DUMMY_SIZE[half]):
            s.dummy[half, place] = _next_card(s)
    _move_on(s, _open_betting(s))


@inlined
def clear_hand(s: State) -> None:
    s.in_hand = s.at_table
    s.on_four = s.street = s.stake = s.drawn = 0
    s.fourth_taken = False
    for i in range(2):
        s.called[i] = s.winners[i] = s.flipped[i] = 0
    for seat in range(MAX_PLAYERS):
        s.held[seat] = s.staked[seat] = s.stays[seat] = 0
        for i in range(2):
            s.showing[seat, i] = s.peeks[seat, i] = 0
        for street in range(STREETS):
            s.raises[seat, street] = 0
        for i in range(4):
            s.cards[seat, i] = NO_CARD


@inlined
def _pay(s: State, seat: int, amount: int) -> None:
    s.stack[seat] -= amount
    s.pot += amount


@inlined
def _next_card(s: State) -> int:
    s.drawn += 1
    card: int = s.deck[s.drawn - 1 & 63] & 63
    return card


@inlined
def give_card(s: State, seat: int, card: int) -> None:
    if s.held[seat]:
        s.showing[seat, HIGH] += VALUE[HIGH, card]
        s.showing[seat, LOW] += VALUE[LOW, card]
    s.cards[seat, s.held[seat]] = card
    s.held[seat] += 1


@inlined
def _deal_round(s: State) -> None:
    seats = s.in_hand
    seat = high_hand(s, seats)
    while seats:
        seat = first_from(seats, seat) & 15
        give_card(s, seat, _next_card(s))
        seats ^= 1 << seat


@inlined
def high_hand(s: State, seats: int) -> int:
    """Who starts among `seats`: the most showing, and of those the nearest the dealer's left."""
    best = 0
    for seat in range(s.num_players):
        # One number that sorts by the total showing, then after the dealer, then by lower seat.
        order = s.showing[seat, HIGH] << 5 | (seat > s.dealer) << 4 | 15 - seat
        best = max(best, order * has(seats, seat))
    return 15 - (best & 15)


@inlined
def owed(s: State, seat: int) -> int:
    """What `seat` must pay to stay in the hand."""
    amount: int = (s.stake - s.staked[seat]) * s.bet
    return amount


@inlined
def find_short(s: State) -> None:
    """Note who could not call one more bet. Once the round's bets are used up, nobody could."""
    short = -(s.bets >= s.max_bets)
    for seat in range(s.num_players):
        short |= (s.stack[seat] < owed(s, seat) + s.bet) << seat
    s.short = short


@inlined
def _peeks_left(s: State) -> int:
    """The set of actions that buy a peek, less those whose dummy is at its limit."""
    three, four = s.flipped[THREE] < MAX_FLIPPED[THREE], s.flipped[FOUR] < MAX_FLIPPED[FOUR]
    actions: int = three << PEEK_THREE | four << PEEK_FOUR
    return actions


@inlined
def legal_actions(s: State) -> int:
    in_betting = (s.bets > 0) << FOLD | 1 << CALL | (not s.in_hand & s.short) << RAISE
    in_peeking = 1 << NO_PEEK | _peeks_left(s)
    later = (
        1 << FOLD | 1 << STAY | 1 << TAKE if s.phase == FOURTH else 1 << CALL_HIGH | 1 << CALL_LOW
    )
    return in_betting if s.phase == BETTING else in_peeking if s.phase == PEEKING else later


@inlined
def play(s: State, action: int) -> None:
    seat = s.seat & 15
    s.waiting ^= 1 << seat
    if action == FOLD:
        s.in_hand ^= 1 << seat
    elif s.phase == BETTING:
        _bet(s, seat, action == RAISE)
    elif s.phase == PEEKING:
        if action != NO_PEEK:
            _buy_peek(s, seat, action - PEEK_THREE)
    elif action == STAY:
        s.stays[seat] += 1
    elif action == TAKE:
        give_card(s, seat, _next_card(s))
        s.on_four |= 1 << seat
        s.fourth_taken = True
    else:
        s.called[action - CALL_HIGH] |= 1 << seat
    _move_on(s, seat)


@inlined
def _bet(s: State, seat: int, raising: bool) -> None:
    if raising:
        s.bets += 1
        s.stake += 1
        s.raises[seat, s.street] += RAISE_UNIT + (RAISE_UNIT >> s.bets)
        s.waiting = s.in_hand ^ 1 << seat
        find_short(s)
    _pay(s, seat, owed(s, seat))
    s.staked[seat] = s.stake


@inlined
def _buy_peek(s: State, seat: int, half: int) -> None:
    _pay(s, seat, s.price)
    s.price = s.peek_price
    s.flipped[half] += 1
    s.peeks[seat, half] += PEEK_UNIT + (PEEK_UNIT >> s.street + 1)
    if not (s.peek_each and _peeks_left(s)):
        s.waiting = 0


@inlined
def _move_on(s: State, seat: int) -> None:
    """Give the turn to the first who is waiting from `seat` on, opening new phases as needed."""
    while True:
        if s.waiting:
            seat = first_from(s.waiting, seat) & 15
            if s.phase != PEEKING or s.stack[seat] >= s.price:
                s.seat = seat
                s.legal = legal_actions(s)
                return
            s.waiting ^= 1 << seat
        elif s.phase == DECLARING:
            showdown(s)
            return
        else:
            seat = _open_next_phase(s)


@inlined
def _open_next_phase(s: State) -> int:
    on_three = s.in_hand & ~s.on_four
    if s.phase == BETTING or (s.phase == FOURTH and s.fourth_taken):
        s.bets = 0
        s.fourth_taken = False
        return _open(s, PEEKING, on_three if _peeks_left(s) else 0)
    if s.phase == FOURTH:
        return _open(s, DECLARING, s.in_hand)
    s.street += 1
    if s.street >= STREETS:
        return _open(s, FOURTH, on_three)
    _deal_round(s)
    return _open_betting(s)


@inlined
def _open_betting(s: State) -> int:
    s.bets = 0
    find_short(s)
    contested = s.in_hand & s.in_hand - 1
    return _open(s, BETTING, s.in_hand if contested and not s.in_hand & s.short else 0)


@inlined
def _open(s: State, phase: int, seats: int) -> int:
    """Begin a phase for `seats`, and say which of them is first."""
    s.phase = phase
    s.waiting = seats
    return high_hand(s, seats)
