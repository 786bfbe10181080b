"""What a California Jack position is worth to a seat, with both hands face up.

One hidden layer reads the hands as they stood before the trick. `benchmarks.fit_appraisal` fits it.
"""

import math
from pathlib import Path

import numpy as np

from cardenvs.agents.california_jack.threats import TENS, height, threats
from cardenvs.core.cards import EVERY_SUIT, NO_CARD, SUIT_CARDS
from cardenvs.core.compiling import inlined, kernel, summing
from cardenvs.core.game import NOBODY
from cardenvs.core.intrinsics import put, scratch_row
from cardenvs.core.records import Array
from cardenvs.core.sets import count, highest
from cardenvs.core.stream import Stream, seed_stream
from cardenvs.games.california_jack.rules import point_lead, top_card
from cardenvs.games.california_jack.state import HIGH, JACK_POINT, LOW, State

OPPOSED = True
INPUTS = 80
WIDTH = 32
WEIGHTS_FILE = Path(__file__).with_suffix(".npy")
"""A row for each hidden unit: its weight on each input, and then its weight in the output."""

_WEIGHTS = np.load(WEIGHTS_FILE)
_COURTS = EVERY_SUIT * 0b1_1000_0000_0000  # Kings and aces.
_RANK_BITS = tuple(EVERY_SUIT * sum(1 << r for r in range(13) if r >> bit & 1) for bit in range(4))


@inlined
def _rank_sum(cards: int) -> int:
    ranks = 0
    for bit in range(4):
        ranks += count(cards & _RANK_BITS[bit]) << bit
    return ranks


@inlined
def leader(s: State) -> int:
    return s.seat ^ (s.led != NO_CARD)


@inlined
def _points_in(s: State, cards: int) -> tuple[bool, bool, bool]:
    high, low, jack = s.point_cards[HIGH], s.point_cards[LOW], s.point_cards[JACK_POINT]
    return cards & high != 0, cards & low != 0, cards & jack != 0


@inlined
def _assets(s: State, hand: int, other: int, covered: int, row: Array, at: int) -> int:
    suit = SUIT_CARDS[s.trump]
    trumps, plain, rivals = hand & suit, hand & ~suit, other & suit
    at = put(row, at, (count(trumps), trumps == 0, count(trumps) == 1, _rank_sum(trumps)))
    second_best = trumps & ~(1 << max(highest(trumps), 0))
    at = put(row, at, (height(trumps), height(second_best), count(trumps & ~s.shown)))
    at = put(row, at, (trumps > rivals, count(trumps >> highest(rivals) + 1)))
    at = put(row, at, (count(trumps >> highest(rivals | covered & suit) + 1),))
    at = put(row, at, (count(trumps) > count(rivals), trumps == s.point_cards[LOW]))
    at = put(row, put(row, at, _points_in(s, hand)), (trumps & TENS != 0, count(plain & TENS)))
    at = put(row, at, (count(hand & _COURTS), _rank_sum(plain)))
    return threats(s, hand, other, row, at)


@kernel
def describe(s: State, row: Array) -> int:
    """The inputs, from the side of the trick's leader."""
    first, trumps = leader(s), SUIT_CARDS[s.trump]
    own, theirs = s.hand[first] | (s.led != NO_CARD) << (s.led & 63), s.hand[1 - first]
    top = (s.drawn < s.deck_size) << (top_card(s) & 63)
    covered = s.cards & ~(s.played | own | theirs | top)
    at = _assets(s, theirs, own, covered, row, _assets(s, own, theirs, covered, row, 0))

    at = put(row, at, (top & trumps != 0, height(top & trumps), height(top & ~trumps)))
    at = put(row, put(row, at, _points_in(s, top)), (top & TENS != 0, top == 0))
    at = put(row, at, (count(covered), count(covered & trumps), height(covered & trumps)))
    at = put(row, put(row, at, _points_in(s, covered)), (count(covered & TENS), count(own)))

    spread = 3.0 * math.sqrt(80.1 - s.pips[0] - s.pips[1])
    margin = (s.pips[first] - s.pips[1 - first]) / spread
    flatten = 1 / math.sqrt(0.6 + margin * margin)
    at = put(row, at, (margin * flatten, 10 * flatten**3 / (spread + 8), spread))
    return put(row, at, (s.deck_size < 16, count(s.cards & trumps), 1))


@summing
def _still_to_win(s: State) -> float:
    """How many more of the points not yet taken, Game among them, the leader can expect."""
    inputs, total = scratch_row(INPUTS), np.float32(0)
    describe(s, inputs)
    for unit in range(WIDTH):
        hidden = np.float32(0)
        for i in range(INPUTS):
            hidden += inputs[i] * _WEIGHTS[unit, i]
        total += max(hidden, np.float32(0)) * _WEIGHTS[unit, INPUTS]
    return float(total)


@inlined
def _expected_lead(s: State, seat: int) -> float:
    """By how many points `seat` can expect to win this hand."""
    to_win = _still_to_win(s) * (1 if seat == leader(s) else -1)
    return min(max(point_lead(s, seat, 3) + to_win, -4.0), 4.0)


@inlined
def match_forecast(s: State, seat: int, lead: float) -> tuple[float, float]:
    """The reward to expect with `lead` added to the score, and what one more point would add."""
    # The match is close to a random walk over the points still to be played for.
    settled = 0.0 if s.seat == NOBODY else 3.5 * count(s.played) / s.deck_size
    spread = math.sqrt(2.6 * max(2 * s.target - 1.5 - s.score[0] - s.score[1] - settled, 0.7))
    margin = (s.score[seat] - s.score[1 - seat] + lead) / spread
    return math.erf(margin), 1.13 * max(math.exp(-margin * margin), 0.3) / spread


@kernel
def standing(s: State, seat: int) -> tuple[float, float]:
    lead = 0.0 if s.seat == NOBODY else _expected_lead(s, seat)
    return (lead, 1.0) if s.single_hand else match_forecast(s, seat, lead)


@inlined
def redeals(before: State, after: State) -> int:
    if after.seat == NOBODY:
        return 32 * (after.playing != 0)
    return (before.deck_size - before.drawn - 1) * (after.drawn != before.drawn)


@inlined
def redeal(s: State, number: int, stream: Stream) -> None:
    """A trick uncovers two cards. Over the redeals, each covered card comes first once."""
    covered = s.deck[s.drawn + 1 : s.deck_size]
    if len(covered):
        covered[0], covered[1 % len(covered)] = (
            covered[number],
            covered[(number + 1) % len(covered)],
        )
    else:
        seed_stream(stream, stream[0], number)  # The next hand's shuffle branches from it.
