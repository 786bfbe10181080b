"""Seven Up's deal, played again with the cards of one world: from the beg, or the first lead."""

from cardenvs.core.cards import NO_CARD, SUIT_CARDS
from cardenvs.core.compiling import inlined, kernel
from cardenvs.core.game import NOBODY
from cardenvs.core.sets import count
from cardenvs.core.stream import Stream, below, choose
from cardenvs.games.seven_up.rules import clear_table, give_turn
from cardenvs.games.seven_up.sampling import CARDS_OF, stack_deck, unseen
from cardenvs.games.seven_up.state import (
    ANSWERING,
    BEG,
    BEGGING,
    DISCARDING,
    GAVE,
    GIVE,
    HAND_SIZE,
    PLAYING,
    RAN,
    STAND,
    STOOD,
    UNSETTLED,
    State,
    left_of,
    side_of,
)


@inlined
def kept_by(s: State, seat: int) -> int:
    """The cards that it holds or has played in this deal."""
    cards: int = s.hand[seat]
    for card in s.plays[seat]:
        cards |= (card != NO_CARD) << (card & 63)
    return cards


@kernel
def rewind(s: State, then: State, stream: Stream) -> None:
    if s.phase not in (ANSWERING, PLAYING):
        return
    clear_table(then)
    then.drawn, then.turned = s.drawn, s.turned
    for seat in range(s.num_players):
        then.hand[seat], then.discards[seat] = kept_by(s, seat), s.discards[seat]
        then.held[seat] = HAND_SIZE
    if s.outcome in (UNSETTLED, STOOD, GAVE):
        for side in range(s.num_sides):
            then.score[side] -= s.outcome == GAVE and side != side_of(s, s.dealer)
        then.phase, then.outcome = BEGGING, UNSETTLED
    give_turn(then, left_of(s, s.dealer))


@kernel
def next_action(s: State, then: State) -> int:
    if s.phase == ANSWERING and then.phase == BEGGING:
        return BEG
    if s.phase != PLAYING or then.seat == NOBODY:
        return -1
    if then.phase == BEGGING:
        return STAND if s.outcome == STOOD else BEG
    return GIVE if then.phase == ANSWERING else int(s.plays[then.seat, then.tricks])


@kernel
def lost_moves(s: State) -> bool:
    return s.outcome == RAN


@kernel
def take_back(then: State, seat: int) -> int:
    """The discards of the later seats are taken back too."""
    moves, later = count(then.discards[seat]), seat
    while moves:
        then.hand[later] |= then.discards[later]
        then.held[later], then.discards[later] = count(then.hand[later]), 0
        if later == then.dealer:
            then.phase = DISCARDING
            give_turn(then, seat)
            break
        later = left_of(then, later)
    return moves


@kernel
def swap(s: State, stream: Stream) -> bool:
    hand, others = s.hand[1 + below(stream, s.num_players - 1)], ~SUIT_CARDS[s.trump]
    if not hand:
        return False
    pair = 1 << choose(stream, hand) ^ 1 << choose(stream, unseen(s, 0))
    for seat in range(1, s.num_players):
        s.hand[seat] ^= pair * (count(s.hand[seat] & pair) == 1)
        s.discards[seat] ^= pair * (count(s.discards[seat] & pair) == 1)
        if s.hand[seat] & CARDS_OF[s.voids[seat]]:
            return False
        if s.discards[seat] & ~others and kept_by(s, seat) & others:
            return False
    return True


@kernel
def redeal(s: State, stream: Stream) -> None:
    stack_deck(s, stream)
