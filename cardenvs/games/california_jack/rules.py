"""The rules of California Jack."""

from cardenvs.core.cards import JACK, NO_CARD, NUM_CARDS, SUIT, SUIT_CARDS
from cardenvs.core.compiling import inlined, kernel
from cardenvs.core.game import NOBODY
from cardenvs.core.sets import count, has, highest, lowest
from cardenvs.games.tricks import (
    GAME,
    HIGH,
    JACK_POINT,
    LOW,
    PIPS,
    beaters,
    count_out,
    game_taker,
    replies,
    shown_voids,
)

from .state import FIRST, State


@kernel
def start(s: State) -> None:
    s.score[0] = s.score[1] = 0


@kernel
def deal(s: State) -> None:
    if s.hands_played:
        s.dealer = 1 - s.dealer
    s.shown = s.played = 0
    for card in range(NUM_CARDS):
        s.play_order[card] = s.draw_order[card] = 0
    for seat in range(2):
        s.hand[seat] = s.points[seat] = s.pips[seat] = 0
        for suit in range(4):
            s.room[seat, suit] = s.hand_size
    s.drawn = 2 * s.hand_size
    for place in range(s.drawn):
        s.hand[(s.dealer + 1 + place) & 1] |= 1 << s.deck[place]
    name_trumps(s, SUIT[s.deck[s.drawn]])
    s.led = NO_CARD
    give_turn(s, 1 - s.dealer)


@inlined
def name_trumps(s: State, suit: int) -> None:
    trumps = s.cards & SUIT_CARDS[suit]
    s.trump = suit
    s.point_cards[HIGH] = 1 << highest(trumps)
    s.point_cards[LOW] = 1 << lowest(trumps)
    s.point_cards[JACK_POINT] = trumps & 1 << 13 * suit + JACK


@inlined
def point_cards(s: State) -> int:
    """The cards that score High, Low and Jack."""
    cards: int = s.point_cards[HIGH] | s.point_cards[LOW] | s.point_cards[JACK_POINT]
    return cards


@inlined
def give_turn(s: State, seat: int) -> None:
    s.seat = seat
    s.legal = s.hand[seat] if s.led == NO_CARD else replies(s, s.hand[seat], s.led)


@inlined
def top_card(s: State) -> int:
    return s.deck[s.drawn] if s.drawn < s.deck_size else NO_CARD


@inlined
def play(s: State, card: int) -> None:
    seat = s.seat & 1
    s.hand[seat] ^= 1 << card
    _note_what_is_shown(s, card)
    if s.led == NO_CARD:
        s.led = card
        give_turn(s, 1 - seat)
        return

    winner = s.winner = seat ^ 1 ^ has(beaters(s, s.led), card)
    trick = 1 << s.led | 1 << card
    for point in range(GAME):
        s.points[winner] |= (trick & s.point_cards[point] != 0) << point
    stamp = FIRST - count(s.played)
    s.play_order[s.led], s.play_order[card] = stamp, stamp - 1
    s.played |= trick
    s.pips[winner] += PIPS[s.led] + PIPS[card]
    s.led = NO_CARD
    if s.drawn < s.deck_size:
        _draw(s, winner)
    if s.hand[winner]:
        give_turn(s, winner)
    else:
        count_hand(s)


@inlined
def _note_what_is_shown(s: State, card: int) -> None:
    """Narrow what the mover's hidden cards can be, now that they have played `card`."""
    seat, suit = s.seat & 1, SUIT[card] & 3
    if not has(s.shown, card):
        # A void rules out the cards held at the time, so older cards are never less restricted
        # than newer ones. Counting this as the oldest that can be of its suit rules out no hand.
        own_room = s.room[seat, suit]
        for other in range(4):
            s.room[seat, other] -= s.room[seat, other] >= own_room
    if s.led != NO_CARD:
        voids = shown_voids(s, card)
        s.room[seat, SUIT[s.led]] *= not voids
        s.room[seat, s.trump] *= not has(voids, s.trump)


@inlined
def _draw(s: State, winner: int) -> None:
    first, second, place = s.deck[s.drawn], s.deck[s.drawn + 1], s.drawn
    s.drawn += 2
    s.hand[winner] |= 1 << first
    s.hand[1 - winner] |= 1 << second
    s.shown |= 1 << first
    s.draw_order[first] = place
    if s.top_only:
        for suit in range(4):
            s.room[1 - winner, suit] += 1
    else:
        s.shown |= 1 << second
        s.draw_order[second] = place + 1


@inlined
def holds_point(s: State, seat: int, point: int) -> bool:
    """Whether `seat` would score `point` if the hand were counted now."""
    return game_taker(s) == seat if point == GAME else bool(has(s.points[seat], point))


@inlined
def _taker(s: State, point: int) -> int:
    return 0 if has(s.points[0], point) else 1 if has(s.points[1], point) else NOBODY


@kernel
def count_hand(s: State) -> None:
    count_out(s, (_taker(s, HIGH), _taker(s, LOW), _taker(s, JACK_POINT), game_taker(s)))


@inlined
def point_lead(s: State, seat: int, points: int) -> int:
    """How many more of the first `points` points `seat` holds than its opponent."""
    lead = 0
    for point in range(points):
        lead += int(holds_point(s, seat, point)) - int(holds_point(s, 1 - seat, point))
    return lead


@kernel
def payoff(s: State, seat: int) -> float:
    if s.single_hand:
        return float(point_lead(s, seat, 4))
    return 1.0 if s.score[seat] >= s.target else -1.0
