"""Seven Up's deal, played again with the cards of one world: from the beg, or the first lead."""

from cardenvs.core.cards import NO_CARD
from cardenvs.core.compiling import kernel
from cardenvs.core.game import NOBODY
from cardenvs.core.stream import Stream
from cardenvs.games.seven_up.rules import clear_table, give_turn
from cardenvs.games.seven_up.sampling import stack_deck
from cardenvs.games.seven_up.state import (
    ANSWERING,
    BEG,
    BEGGING,
    GAVE,
    GIVE,
    HAND_SIZE,
    PLAYING,
    STAND,
    STOOD,
    UNSETTLED,
    State,
    left_of,
    side_of,
)


@kernel
def rewind(s: State, then: State, stream: Stream) -> None:
    if s.phase != PLAYING:
        return
    clear_table(then)
    then.drawn, then.turned = s.drawn, s.turned
    for seat in range(s.num_players):
        then.hand[seat], then.discards[seat] = s.hand[seat], s.discards[seat]
        then.held[seat] = HAND_SIZE
        for card in s.plays[seat]:
            then.hand[seat] |= (card != NO_CARD) << (card & 63)
    if s.outcome in (STOOD, GAVE):
        for side in range(s.num_sides):
            then.score[side] -= s.outcome == GAVE and side != side_of(s, s.dealer)
        then.phase, then.outcome = BEGGING, UNSETTLED
    give_turn(then, left_of(s, s.dealer))


@kernel
def next_action(s: State, then: State) -> int:
    if s.phase != PLAYING or then.seat == NOBODY:
        return -1
    if then.phase == BEGGING:
        return STAND if s.outcome == STOOD else BEG
    return GIVE if then.phase == ANSWERING else int(s.plays[then.seat, then.tricks])


@kernel
def redeal(s: State, stream: Stream) -> None:
    stack_deck(s, stream)
