"""From an observation back to a game: what the observer knows, and what the rest might be."""

from cardenvs.core.cards import NUM_CARDS, SUIT, SUIT_CARDS
from cardenvs.core.compiling import inlined, kernel
from cardenvs.core.game import NOBODY
from cardenvs.core.intrinsics import as_record
from cardenvs.core.records import Array
from cardenvs.core.sets import count, has, lowest, read_flags
from cardenvs.core.stream import Stream

from .observation import CARD_UNIT, OBSERVATION_DTYPE, SCORE_UNIT, Observation
from .rules import can_run, clear_table, give_turn, lay, runs
from .sampling import CARDS_OF, can_be_dealt, deal_hands, discard_count, stack_deck
from .state import (
    ANSWERING,
    BUNCHED,
    COUNTED,
    DISCARDING,
    HAND_SIZE,
    MAX_PLAYERS,
    PACKET,
    PLAYING,
    RAN,
    TURNED_JACK,
    UNSETTLED,
    State,
    left_of,
)


@inlined
def recall(row: Array, s: State) -> bool:
    seen: Observation = as_record(row, OBSERVATION_DTYPE)
    if not (_recall_options(seen, s) and _recall_deal(seen, s)):
        return False
    s.seat = s.dealer if s.phase == ANSWERING else left_of(s, s.dealer)
    if s.phase == DISCARDING and not _recall_discarding(seen, s):
        return False
    if PLAYING <= s.phase <= COUNTED and not _recall_tricks(seen, s):
        return False
    s.playing = (1 << s.num_players) - 1
    if s.phase < COUNTED:
        give_turn(s, s.seat)
    else:
        s.seat, s.legal = NOBODY, 0
        s.playing *= s.phase == BUNCHED
    return _adds_up(seen, s) and can_be_dealt(s)


@inlined
def _recall_options(seen: Observation, s: State) -> bool:
    s.num_players = round(seen.num_players * SCORE_UNIT)
    s.num_sides = 2 if seen.partners else s.num_players
    s.target = round(seen.target * SCORE_UNIT)
    s.low_to_holder = seen.low_to_holder > 0
    s.all_fours = seen.all_fours > 0
    s.single_hand = seen.single_hand > 0
    s.deck_size = s.deck_needed = NUM_CARDS
    return 2 <= s.num_players <= MAX_PLAYERS and s.num_players % s.num_sides == 0 and s.target > 1


@inlined
def _recall_deal(seen: Observation, s: State) -> bool:
    """The table as it was before any discard or trick, with the observer's cards as they are."""
    clear_table(s)
    s.hands_played, s.hand_number = 0, 1
    s.dealer, s.trump = lowest(read_flags(seen.dealer)), lowest(read_flags(seen.trump))
    s.phase = lowest(read_flags(seen.phase))
    s.outcome = lowest(read_flags(seen.outcome)) if read_flags(seen.outcome) else UNSETTLED
    s.hand[0], aside = read_flags(seen.hand), read_flags(seen.set_aside)
    while aside:
        card = lowest(aside)
        s.turned |= (seen.set_aside[card] == 1) << card
        s.discards[0] |= (seen.set_aside[card] < 1) << card
        aside &= aside - 1
    drawn = (HAND_SIZE + PACKET * runs(s)) * s.num_players + count(s.turned)
    if s.dealer >= s.num_players or s.trump > 3 or s.phase > TURNED_JACK or drawn > NUM_CARDS:
        return False
    s.drawn = drawn
    for seat in range(MAX_PLAYERS):
        s.held[seat] = (HAND_SIZE + PACKET * runs(s)) * (seat < s.num_players)
        s.score[seat] = round(seen.scores[seat] * SCORE_UNIT) * (seat < s.num_sides)
    trumps = count(s.turned & SUIT_CARDS[s.trump])
    if s.phase == BUNCHED:
        return trumps == count(s.turned) > 0 and s.outcome == RAN and not can_run(s)
    if s.phase < DISCARDING:
        return trumps == count(s.turned) == 1 and s.outcome == UNSETTLED
    return trumps == 1 and (s.outcome == RAN) == (runs(s) > 0)


@inlined
def _recall_discarding(seen: Observation, s: State) -> bool:
    dealt = s.held[0]
    for _ in range(s.num_players):
        s.held[s.seat] = round(seen.hand_sizes[s.seat] * HAND_SIZE)
        if s.held[s.seat] != HAND_SIZE:
            return bool(HAND_SIZE < s.held[s.seat] <= dealt)
        s.seat = left_of(s, s.seat)
    return False


@inlined
def _recall_tricks(seen: Observation, s: State) -> bool:
    for seat in range(s.num_players):
        s.held[seat] = HAND_SIZE
    while s.tricks < HAND_SIZE and seen.plays[s.seat, s.tricks]:
        card = round(seen.plays[s.seat, s.tricks] * CARD_UNIT) - 1
        if not 0 <= card < NUM_CARDS or has(s.played, card) or has(s.voids[s.seat], SUIT[card]):
            return False
        lay(s, card)
    return (s.tricks == HAND_SIZE) == (s.phase == COUNTED)


@inlined
def _adds_up(seen: Observation, s: State) -> bool:
    """Whether each card is in one place, and the observer has as many as it should."""
    hand, discards = s.hand[0], s.discards[0]
    cards = count(hand) + count(discards) + count(s.played) + count(s.turned)
    for side in range(s.num_sides):
        if s.score[side] >= s.target and s.playing and not s.single_hand:
            return False
    return (
        cards == count(hand | discards | s.played | s.turned)
        and s.played == read_flags(seen.played)
        and count(hand) == s.held[0]
        and count(discards) == discard_count(s, 0)
        and not hand & CARDS_OF[s.voids[0]]
        and (s.seat == 0) == (seen.to_act > 0)
    )


@kernel
def imagine(s: State, stream: Stream) -> None:
    deal_hands(s, stream)
    stack_deck(s, stream)
