"""What a ThreeFour War network is shown. Saved policies depend on it: see `VERSION`.

Rivals appear in order of threat, not by seat, and money only as ratios. So what is learnt at one
table holds at tables of other sizes and stakes.
"""

import math

from cardenvs.agents.threefour_war import baseline
from cardenvs.agents.threefour_war.odds import (
    KIND,
    against_dummy,
    against_rivals,
    completed,
    flipped_cards,
    peek_spread,
)
from cardenvs.core.compiling import inlined, kernel
from cardenvs.core.intrinsics import put
from cardenvs.core.records import Array
from cardenvs.core.sets import count, has, write_flags
from cardenvs.games.threefour_war.hidden import WORTH, unseen
from cardenvs.games.threefour_war.rules import owed
from cardenvs.games.threefour_war.showdown import group, total
from cardenvs.games.threefour_war.state import (
    FOUR,
    HIGH,
    LOW,
    PEEK_UNIT,
    RAISE,
    RAISE_UNIT,
    STREETS,
    THREE,
    State,
)

VERSION = 0
STATE_SIZE = 154
ACTION_SIZE = 0
CONSTANTS = baseline.CONSTANTS

_RIVALS = 3  # Described one by one. The rest count only in the odds and the totals.
_PLAYER = 20
_LOW_CARDS = int(WORTH[2] | WORTH[3] | WORTH[4] | WORTH[5] | WORTH[11])


@inlined
def ratio(amount: float, other: float) -> float:
    """From -1 to 1, and 0 when the two are equal."""
    return (amount - other) / max(amount + other, 1e-9)


@inlined
def _apparent_odds(s: State, seat: int, half: int, way: int) -> float:
    """A seat's chance against a dummy, judged by its up-cards alone."""
    if half == THREE and has(s.on_four, seat):
        return 0.0
    to_draw = 4 + half - s.held[seat]
    return completed(flipped_cards(s, half), way, int(s.showing[seat, way]), to_draw)[0]


@inlined
def raises_made(s: State, seat: int) -> float:
    raises: float = (s.raises[seat, 0] + s.raises[seat, 1] + s.raises[seat, 2]) / RAISE_UNIT
    return raises


@kernel
def player_features(s: State, seat: int, row: Array, at: int) -> int:
    """What the whole table knows of a seat that is in the hand."""
    stack = s.stack[seat]
    for half in range(2):
        at = put(row, at, (3 * _apparent_odds(s, seat, half, HIGH),))
        at = put(row, at, (3 * _apparent_odds(s, seat, half, LOW), s.peeks[seat, half] / PEEK_UNIT))
    up_cards = s.held[seat] - 1
    at = put(row, at, ((s.showing[seat, HIGH] - 7.3 * up_cards) / 5,))
    at = put(row, at, ((s.showing[seat, LOW] - 6.5 * up_cards) / 5,))
    at = put(row, at, (has(s.on_four, seat), has(s.waiting, seat), s.stays[seat] > 0))
    at = put(row, at, (has(s.called[HIGH], seat) - has(s.called[LOW], seat),))
    for street in range(STREETS):
        at = put(row, at, (s.raises[seat, street] / (2 * RAISE_UNIT),))
    at = put(row, at, (2 * stack / max(s.money - s.pot, 1), ratio(stack, s.pot / 2)))
    return put(row, at, (ratio(stack, 3 * s.ante), stack == 0, stack <= s.pot // 2))


@inlined
def _rivals(s: State, row: Array, at: int) -> int:
    left = s.in_hand & ~1
    for _ in range(_RIVALS):
        worst, threat = 0, -1.0
        for seat in range(1, s.num_players):
            if has(left, seat):
                extreme = abs(s.showing[seat, HIGH] - 7 * (s.held[seat] - 1))
                danger = extreme + 3 * raises_made(s, seat) + s.stack[seat] / s.money
                worst, threat = (seat, danger) if danger > threat else (worst, threat)
        at = put(row, at, (worst > 0,))
        if worst:
            player_features(s, worst, row, at)
        else:
            for i in range(_PLAYER):
                row[at + i] = 0
        at += _PLAYER
        left &= ~(1 << worst)
    return at


@inlined
def _own_odds(s: State, row: Array, at: int) -> int:
    best = 0.0
    for half in range(2):
        spread = 0.0
        for way in range(2):
            chance, usual = against_dummy(s, half, way)
            hopeful = chance * against_rivals(s, half, way, usual, 0.7)
            wary = chance * against_rivals(s, half, way, usual, 0.0)
            at = put(row, at, (3 * chance, 3 * hopeful, 3 * wary))
            spread = max(spread, peek_spread(s, half, way, usual) if chance > 0.05 else 0.0)
            best = max(best, hopeful)
        at = put(row, at, (6 * spread, s.flipped[half] / 2))
    cards = unseen(s, 0)
    tens, lows = count(cards & WORTH[10]) / count(cards), count(cards & _LOW_CARDS) / count(cards)
    at = put(row, at, (4 * best - 1, 15 * (tens - 16 / 52), 15 * (lows - 20 / 52)))
    high, low = total(s, 0, HIGH) - 7.3 * s.held[0], total(s, 0, LOW) - 6.5 * s.held[0]
    return put(row, at, (high / 6, low / 6, KIND[s.cards[0, 0]] / 4.5 - 1))


@inlined
def rivals_money(s: State) -> tuple[int, int, int, int, int, int, int]:
    """Three stacks, two numbers of rivals, and two sums of money, as the last line names them."""
    richest = second = richer = doomed = folded_money = exposed = 0
    poorest = s.money
    for seat in range(1, s.num_players):
        if has(s.at_table, seat):
            stack = s.stack[seat]
            richest, second = max(richest, stack), max(second, min(richest, stack))
            poorest = min(poorest, stack)
            richer += stack > s.stack[0]
            doomed += stack <= s.ante
            folded_money += stack * (1 - has(s.in_hand, seat))
            exposed += min(stack, s.pot // 2) * has(s.in_hand, seat)
    return richest, second, poorest, richer, doomed, folded_money, exposed


@inlined
def _money(s: State, row: Array, at: int) -> int:
    own, half_pot, stacks = s.stack[0], s.pot / 2, max(s.money - s.pot, 1)
    richest, second, poorest, richer, doomed, folded_money, exposed = rivals_money(s)
    at = put(row, at, (ratio(own, richest), ratio(own, second), ratio(own, poorest)))
    # Who would last longer if everyone only paid antes.
    at = put(row, at, (math.tanh((own - richest) / (2 * s.ante + 1e-9)), richer == 0, richer / 3))
    at = put(row, at, (ratio(richest, half_pot), ratio(richest, 3 * s.ante), doomed / 2))
    at = put(row, at, (folded_money / stacks, exposed / stacks, ratio(own + half_pot, richest)))
    at = put(row, at, (ratio(half_pot, stacks), ratio(half_pot, 4 * s.ante), own <= s.ante))
    at = put(row, at, (ratio(own, 10 * s.ante), ratio(s.bet, s.ante), owed(s, 0) > 0))
    for cost in (float(owed(s, 0)), float(s.bet), float(s.price)):
        at = put(row, at, (cost / (cost + own + 1e-9), 2 * cost / (cost + half_pot + 1e-9)))
    return at


@kernel
def state_features(s: State, constants: baseline.Constants, row: Array) -> int:
    write_flags(1 << s.phase | 16 << min(s.street, 4), row[:9])
    at = put(row, 9, (s.bets / 2, s.stake / 4, has(s.legal, RAISE), s.fourth_taken))
    at = _money(s, row, _own_odds(s, row, at))
    at = _rivals(s, row, player_features(s, 0, row, at))

    at_table, rivals = count(s.at_table), s.in_hand & ~1
    at = put(row, at, (2 / at_table, at_table == 2, count(rivals) / 3, count(s.waiting & ~1) / 3))
    at = put(row, at, (count(group(s, THREE) & ~1) / 2, count(group(s, FOUR) & ~1) / 2))
    hands_left = s.max_hands - s.hands_played
    at = put(row, at, (s.peek_each, s.folders_match, s.single_hand, 1 / hands_left))
    value = 0.0 if s.single_hand else baseline.value(s, 0, constants)[0]
    return put(row, at, (2 / s.num_players, value))


@kernel
def action_features(s: State, action: int, row: Array) -> int:
    """With only ten actions, each has weights of its own and needs no description."""
    return 0
