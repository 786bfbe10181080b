"""Rules of thumb for ThreeFour War: play on when the odds of winning outweigh the matching.

The odds are those of the best of four plans (three cards or four, high or low) against the dummy
and the other hands. What they must reach comes from what a win would bring and a loss would cost.
"""

from typing import NamedTuple

from cardenvs.agents.threefour_war.odds import against_dummy, against_rivals
from cardenvs.core.compiling import inlined, kernel
from cardenvs.core.sets import count, has, lowest
from cardenvs.games.threefour_war.rules import owed
from cardenvs.games.threefour_war.state import (
    BETTING,
    CALL,
    CALL_HIGH,
    CALL_LOW,
    DECLARING,
    FOLD,
    FOUR,
    FOURTH,
    HIGH,
    LOW,
    NO_PEEK,
    PEEK_THREE,
    PEEKING,
    RAISE,
    STAY,
    STREETS,
    TAKE,
    THREE,
    State,
)


class Weights(NamedTuple):
    """Tuned by play against earlier versions of these rules, `folder` and `caller`."""

    doubt_on_three: float = 0.0757  # The chance that a rival who could beat us does not stay to.
    doubt_on_four: float = 0.947
    by_share: float = 0.732  # The odds needed are this part of those that keep our share of stacks,
    margin: float = 0.186  # plus this,
    boldness: float = 0.183  # less up to this much for a deep stack.
    survival: float = 2.58  # What being at the table at all is worth, in antes.
    hope: float = 0.0868  # Each card to come raises the odds by this part, as we can fold later.
    raise_edge: float = 0.637  # The odds to spare that justify a raise.
    peek_window: float = 0.105  # Peek only when the odds are this close to breaking even,
    peek_stakes: float = 13.6  # and half the pot is this many times the price.


WEIGHTS = Weights()


@inlined
def _odds(s: State, half: int, way: int, w: Weights) -> float:
    chance, usual_total = against_dummy(s, half, way)
    if chance < 0.02 and s.phase != DECLARING:
        return chance
    doubt = w.doubt_on_four if half == FOUR else w.doubt_on_three
    return chance * against_rivals(s, half, way, usual_total, doubt)


@inlined
def _odds_needed(s: State, cost: float, w: Weights) -> float:
    """The chance of winning at which paying `cost` and playing on is as good as folding."""
    own, half_pot = s.stack[s.seat], (s.pot + cost * count(s.in_hand)) / 2
    matching = min(half_pot, own)
    folding = own - matching * s.folders_match
    winning, losing = own - cost + half_pot, max(own - cost - half_pot, 0.0)
    if s.single_hand or not folding:
        return float((folding - losing) / max(winning - losing, 1.0))

    rivals, alive = s.money - s.pot - own + 1.0, w.survival * s.ante
    fold = (folding + alive) / (folding + alive + rivals)
    win = (winning + alive) / (winning + alive + rivals)
    lose = (losing + alive) / (losing + alive + rivals) if losing else 0.0
    caution = 0.0 if s.folders_match else w.margin - w.boldness * own / (own + 4 * s.ante)
    needed: float = w.by_share * (fold - lose) / max(win - lose, 1e-9) + caution
    return needed


@inlined
def _peek_is_cheap(s: State, w: Weights) -> bool:
    return s.pot / 2 > w.peek_stakes * s.price and s.stack[s.seat] > s.price


@kernel
def best_action(s: State, w: Weights) -> int:
    if s.phase == DECLARING:
        half = has(s.on_four, s.seat)
        return CALL_HIGH if _odds(s, half, HIGH, w) >= _odds(s, half, LOW, w) else CALL_LOW
    to_come = max(STREETS - 1 - s.street, 0)
    if s.phase == PEEKING and (to_come or not _peek_is_cheap(s, w)):
        return NO_PEEK

    on_three = max(_odds(s, THREE, HIGH, w), _odds(s, THREE, LOW, w))
    on_four = max(_odds(s, FOUR, HIGH, w), _odds(s, FOUR, LOW, w))
    odds, half = max(on_three, on_four), int(on_four > on_three)
    if s.phase == BETTING:
        odds *= 1 + w.hope * to_come
        to_spare = odds - _odds_needed(s, float(owed(s, s.seat)), w)
        if to_spare > w.raise_edge and has(s.legal, RAISE):
            return RAISE
        return CALL if to_spare >= 0 or not has(s.legal, FOLD) else FOLD

    to_spare = odds - _odds_needed(s, 0.0, w)
    if s.phase == FOURTH:
        return FOLD if to_spare < 0 else TAKE if half == FOUR else STAY
    return PEEK_THREE + half if abs(to_spare) < w.peek_window else NO_PEEK


@inlined
def choose_with(s: State, legal: int, w: Weights) -> int:
    return lowest(legal & 1 << best_action(s, w) or legal)


@inlined
def choose(s: State, legal: int) -> int:
    return choose_with(s, legal, WEIGHTS)
