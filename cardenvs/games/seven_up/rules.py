"""The rules of Seven Up."""

from cardenvs.core.cards import JACK, NO_CARD, NUM_CARDS, RANK, SUIT, SUIT_CARDS
from cardenvs.core.compiling import inlined, kernel
from cardenvs.core.game import NOBODY
from cardenvs.core.sets import count, has, highest, lowest
from cardenvs.games.tricks import (
    HIGH,
    JACK_POINT,
    LOW,
    beaters,
    count_out,
    end_deal,
    game_taker,
    pips_in,
    replies,
    score_point,
    shown_voids,
)

from .state import (
    ANSWERING,
    BEG,
    BEGGING,
    BUNCHED,
    COUNTED,
    DEALT_AGAIN,
    DISCARDING,
    GAVE,
    GIVE,
    HAND_SIZE,
    MAX_PLAYERS,
    PACKET,
    PLAYING,
    RAN,
    RUN,
    STAND,
    STOOD,
    TURNED_JACK,
    UNSETTLED,
    State,
    left_of,
    side_of,
)


@kernel
def start(s: State) -> None:
    s.phase, s.hand_number = BEGGING, 0
    for side in range(MAX_PLAYERS):
        s.score[side] = 0


@kernel
def deal(s: State) -> None:
    if s.phase == COUNTED:
        s.dealer = left_of(s, s.dealer)
    s.outcome = DEALT_AGAIN if s.phase == BUNCHED else UNSETTLED
    s.hand_number += s.phase != BUNCHED
    clear_table(s)
    _deal_packets(s)
    _deal_packets(s)
    _make_trumps(s, _turn_up(s))
    if s.playing:
        s.phase = PLAYING if s.outcome == DEALT_AGAIN else BEGGING
        give_turn(s, left_of(s, s.dealer))


@inlined
def clear_table(s: State) -> None:
    s.drawn = s.tricks = s.turned = s.played = s.trick = 0
    s.led = s.best = NO_CARD
    s.winner = s.takers[HIGH] = s.takers[LOW] = s.takers[JACK_POINT] = NOBODY
    for seat in range(MAX_PLAYERS):
        s.hand[seat] = s.discards[seat] = s.held[seat] = s.voids[seat] = s.pips[seat] = 0
        for trick in range(HAND_SIZE):
            s.plays[seat, trick] = NO_CARD


@inlined
def _deal_packets(s: State) -> None:
    seat = s.dealer
    for _ in range(s.num_players):
        seat = left_of(s, seat)
        for place in range(s.drawn, s.drawn + PACKET):
            s.hand[seat] |= 1 << s.deck[place]
        s.held[seat] += PACKET
        s.drawn += PACKET


@inlined
def _turn_up(s: State) -> int:
    card: int = s.deck[s.drawn]
    s.turned |= 1 << card
    s.drawn += 1
    return card


@inlined
def _make_trumps(s: State, turned: int) -> None:
    s.trump = SUIT[turned]
    if RANK[turned] == JACK:
        score_point(s, side_of(s, s.dealer))
        if not s.playing:
            s.phase = TURNED_JACK
            end_deal(s)


@inlined
def give_turn(s: State, seat: int) -> None:
    s.seat, hand = seat, s.hand[seat]
    if s.phase == PLAYING:
        s.legal = hand if s.led == NO_CARD else replies(s, hand, s.led)
    elif s.phase == BEGGING:
        s.legal = 1 << STAND | 1 << BEG
    elif s.phase == ANSWERING:
        s.legal = may_give(s) << GIVE | 1 << RUN
    else:
        s.legal = hand & ~SUIT_CARDS[s.trump] or hand


@inlined
def may_give(s: State) -> bool:
    for side in range(0 if s.single_hand else s.num_sides):
        if side != side_of(s, s.dealer) and s.score[side] + 1 >= s.target:
            return False
    return True


@inlined
def play(s: State, action: int) -> None:
    if s.phase != PLAYING:
        _prepare(s, action)
        return
    s.hand[s.seat] ^= 1 << action
    lay(s, action)
    if s.tricks < HAND_SIZE:
        give_turn(s, s.seat)
    else:
        _count_hand(s)


@kernel
def _prepare(s: State, action: int) -> None:
    """Make one of the moves that come before the tricks."""
    if action == BEG:
        s.phase = ANSWERING
        give_turn(s, s.dealer)
    elif action == RUN:
        _run(s)
    elif action < NUM_CARDS:
        s.hand[s.seat] ^= 1 << action
        s.discards[s.seat] |= 1 << action
        s.held[s.seat] -= 1
        if s.held[s.dealer] == HAND_SIZE:
            s.phase = PLAYING
        give_turn(s, s.seat if s.held[s.seat] > HAND_SIZE else left_of(s, s.seat))
    else:
        for side in range(s.num_sides):
            s.score[side] += action == GIVE and side != side_of(s, s.dealer)
        s.phase, s.outcome = PLAYING, GAVE if action == GIVE else STOOD
        give_turn(s, left_of(s, s.dealer))


@inlined
def can_run(s: State) -> bool:
    """Whether the stock can supply a whole run."""
    return s.drawn + PACKET * s.num_players < NUM_CARDS


@inlined
def _run(s: State) -> None:
    s.outcome = RAN
    while can_run(s):
        _deal_packets(s)
        turned = _turn_up(s)
        if SUIT[turned] != s.trump:
            _make_trumps(s, turned)
            if s.playing:
                s.phase = DISCARDING
                give_turn(s, left_of(s, s.dealer))
            return
    s.phase = BUNCHED
    end_deal(s)


@inlined
def lay(s: State, card: int) -> None:
    """All that everyone sees of a card played to a trick. It passes `s.seat` on."""
    seat = s.seat
    s.plays[seat, s.tricks] = card
    s.held[seat] -= 1
    s.played |= 1 << card
    s.trick |= 1 << card
    if s.led == NO_CARD:
        s.led = s.best = card
        s.winner = seat
    else:
        s.voids[seat] |= shown_voids(s, card)
        wins = has(beaters(s, s.best), card)
        s.best, s.winner = card if wins else s.best, seat if wins else s.winner
    if s.low_to_holder and card == lowest(s.played & SUIT_CARDS[s.trump]):
        s.takers[LOW] = side_of(s, seat)
    s.seat = left_of(s, seat)
    if s.plays[s.seat, s.tricks] != NO_CARD:
        _take_trick(s)


@inlined
def _take_trick(s: State) -> None:
    side, trumps = side_of(s, s.winner), s.played & SUIT_CARDS[s.trump]
    if s.trick & trumps:
        if has(s.trick, highest(trumps)):
            s.takers[HIGH] = side
        if has(s.trick, lowest(trumps)) and not s.low_to_holder:
            s.takers[LOW] = side
        if has(s.trick, jack_of_trumps(s)):
            s.takers[JACK_POINT] = side
    s.pips[side] += pips_in(s.trick)
    s.tricks += 1
    s.trick, s.led, s.seat = 0, NO_CARD, s.winner


@inlined
def jack_of_trumps(s: State) -> int:
    return 13 * s.trump + JACK


@inlined
def takers(s: State) -> tuple[int, int, int, int]:
    """The side that would score each of High, Low, Jack and Game, if they were counted now."""
    high, low, jack = s.takers[HIGH], s.takers[LOW], s.takers[JACK_POINT]
    return high + 0, low + 0, jack + 0, game_taker(s)  # The sums widen them to one type.


@kernel
def _count_hand(s: State) -> None:
    s.phase = COUNTED
    count_out(s, takers(s))


@inlined
def runs(s: State) -> int:
    """How many times the cards have been run in this deal."""
    return count(s.turned) - 1


@kernel
def payoff(s: State, seat: int) -> float:
    own, total = s.score[side_of(s, seat)], 0
    if not s.single_hand:
        return 1.0 if own >= s.target else -1 / (s.num_sides - 1)
    for side in range(s.num_sides):
        total += s.score[side]
    lead: float = own - (total - own) / (s.num_sides - 1)
    return lead
