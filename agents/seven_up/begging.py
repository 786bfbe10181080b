"""Whether six cards are good enough to stand on, or to give a point for."""

from cardenvs.agents.seven_up.weights import Weights
from cardenvs.core.cards import ACE, EVERY_SUIT, JACK, NUM_CARDS, SUIT_CARDS
from cardenvs.core.compiling import inlined
from cardenvs.core.sets import count, has, highest, lowest
from cardenvs.games.seven_up.rules import can_run, jack_of_trumps, may_give
from cardenvs.games.seven_up.state import HAND_SIZE, State, side_of
from cardenvs.games.tricks import TENS

NO_TARGET = 99
_PROSPECTS = EVERY_SUIT * (1 << ACE | 1 << JACK | 1)


@inlined
def points_needed(s: State, seat: int) -> tuple[int, int]:
    """By that seat's side, and by its nearest rival."""
    if s.single_hand:
        return NO_TARGET, NO_TARGET
    own, best = side_of(s, seat), 0
    for side in range(s.num_sides):
        best = max(best, s.score[side] * (side != own))
    return s.target - s.score[own], s.target - best


@inlined
def claiming_worth(s: State, seat: int, hand: int, w: Weights) -> float:
    """Above 0, eldest should stand or the dealer give, so that the trumps stay as they are."""
    trumps, (own, rival) = hand & SUIT_CARDS[s.trump], points_needed(s, seat)
    worth: float = w.run_prospects * count(hand & ~trumps & _PROSPECTS) * can_run(s)
    if trumps:
        hidden = SUIT_CARDS[s.trump] & ~(hand | s.turned)
        undealt = 1 - HAND_SIZE * (s.num_players - 1) / (NUM_CARDS - HAND_SIZE - 1)
        worth += w.first_trump + w.more_trumps * (count(trumps) - 1)
        worth += w.high_chance * undealt ** count(hidden >> highest(trumps)) * (1 + 2 / own**2)
        worth += w.low_chance * undealt ** count(hidden & (1 << lowest(trumps)) - 1)
        worth += w.own_jack * has(trumps, jack_of_trumps(s)) + w.own_ten * (trumps & TENS != 0)
    if seat != s.dealer:
        worth += w.stand_when_near / own + w.stand_when_pressed / rival
        worth += w.stand_if_no_gift * (not may_give(s))
        return worth - w.to_stand - w.stand_per_seat * (s.num_players - 4)
    worth += w.give_when_near / own + w.give_when_pressed / rival
    return worth - w.to_give - w.give_per_seat * (s.num_players - 4)
