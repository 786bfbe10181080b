"""ThreeFour War's `features` encoding. See `VERSION`.

Cards appear only as odds, and money only as ratios, so the size is the same at every table. The
figure that decides each phase has a field of its own, which is 0 in the other phases. Those fields
have the largest scales, since a small network that is shown everything at once learns noise.
"""

import math

from cardenvs.agents.threefour_war import baseline
from cardenvs.agents.threefour_war.features import raises_made, ratio, rivals_money
from cardenvs.agents.threefour_war.odds import (
    against_dummy,
    against_rivals,
    against_stayers,
    peek_spread,
)
from cardenvs.core.compiling import inlined
from cardenvs.core.intrinsics import as_record
from cardenvs.core.records import Array, Layout, entry
from cardenvs.core.sets import count, has
from cardenvs.games.threefour_war.rules import owed
from cardenvs.games.threefour_war.showdown import group
from cardenvs.games.threefour_war.state import (
    BETTING,
    DECLARING,
    FOUR,
    FOURTH,
    HIGH,
    LOW,
    MAX_PLAYERS,
    PEEKING,
    SHOWDOWN,
    STREETS,
    THREE,
    State,
)

VERSION = 0

_MONEY, _MINOR = 0.15, 0.08
_PLANS = ("three high", "three low", "four high", "four low")


class Features:
    opening: float = entry("It is the first betting round")
    betting: float = entry("It is a later betting round", scale=0.5)
    peeking: float = entry("It is a peek offer", scale=0.3)
    declaring: float = entry("It is time to call high or low", scale=0.3)
    stay_edge: float = entry(
        "At the fourth card: tanh(8 * (the best of `odds` - 0.38)), or 1 with no money to lose",
        low=-1,
    )
    three_edge: float = entry(
        "At the fourth card: tanh(8 * (your best odds on three - those on four))", low=-1
    )
    high_edge: float = entry(
        "In declaring: tanh(20 * (your odds for high - those for low))", low=-1
    )
    value: float = entry(
        "In a match, the reward to expect from the stacks alone", low=-1, scale=1.2
    )
    share: float = entry("Your part of all the stacks", scale=2 * _MONEY)
    against_richest: float = entry("Your stack against the richest rival's", low=-1, scale=_MONEY)
    against_pot: float = entry("Your stack against half the pot", low=-1, scale=_MONEY)
    richest_against_pot: float = entry(
        "The richest rival's stack against half the pot", low=-1, scale=_MONEY
    )
    pot: float = entry("Half the pot against all the stacks", low=-1, scale=_MONEY)
    all_at_stake: float = entry("Matching would take all your money", scale=_MONEY)
    contested: float = entry("A rival is in the hand", scale=_MONEY)
    table: float = entry("2 / the players at the table", scale=_MONEY)
    odds: Array = entry(
        "Your chance of a half: on three for high and for low, then on four",
        4,
        scale=3 * _MINOR,
        labels=_PLANS,
    )
    dummy_odds: Array = entry(
        "The same, against the dummy alone", 4, scale=2 * _MINOR, labels=_PLANS
    )
    peek_gain: Array = entry(
        "In a peek offer, how far a peek at each dummy would move those", 2, scale=6 * _MINOR
    )
    flipped: Array = entry("Flipped cards of each dummy", 2, high=4, scale=_MINOR / 2)
    street: Array = entry(
        "No up-card is dealt, one is, two are, the betting is over", 4, scale=_MINOR
    )
    rivals: Array = entry(
        "Rivals in the hand who are on three, are on four, have stayed, are yet to act, and have"
        " called high",
        5,
        high=MAX_PLAYERS,
        scale=_MINOR,
        labels=("three", "four", "stayed", "waiting", "high"),
    )
    raises: Array = entry(
        "Your raises in this hand, and the most by a rival", 2, high=6, scale=_MINOR / 2
    )
    facing_bet: float = entry("You must pay to stay in", scale=_MINOR)
    costs: Array = entry(
        "The call, a bet and a peek, each against your stack and then against half the pot",
        3,
        2,
        low=-1,
        scale=_MINOR,
    )
    against_others: Array = entry(
        "Your stack against the second richest rival's, the poorest's and three antes",
        3,
        low=-1,
        scale=_MINOR,
    )
    ante_lead: float = entry(
        "With L your lead on the richest rival: L / (abs(L) + two antes)", low=-1, scale=_MINOR
    )
    doomed: float = entry("Rivals with an ante or less", high=MAX_PLAYERS, scale=_MINOR)
    exposed: float = entry(
        "The part of all the stacks that rivals could lose in matching", scale=2 * _MINOR
    )
    hands_left: float = entry("1 / the hands left under `max_hands`", scale=_MINOR)
    rules: Array = entry(
        "`peek_limit` is `player`; `folders_match`; `episode` is `hand`", 3, scale=_MINOR
    )


LAYOUT = Layout(Features)
_DTYPE = LAYOUT.dtype


@inlined
def state_features(s: State, constants: baseline.Constants, row: Array) -> None:
    seen: Features = as_record(row, _DTYPE)
    if s.phase != SHOWDOWN and has(s.in_hand, 0):
        s.seat = 0  # The odds are those of the seat to act.
        _hand(s, seen)
        _rivals(s, seen)
    _money(s, seen)
    if has(s.at_table, 0) and not s.single_hand:
        seen.value = baseline.value(s, 0, constants)[0]
    seen.table = 2 / max(count(s.at_table), 2)
    seen.hands_left = 1 / (s.max_hands - s.hands_played)
    seen.rules[0], seen.rules[1], seen.rules[2] = s.peek_each, s.folders_match, s.single_hand


@inlined
def _hand(s: State, seen: Features) -> None:
    betting = s.phase == BETTING
    seen.opening, seen.betting = betting and s.street == 0, betting and s.street > 0
    seen.peeking, seen.declaring = s.phase == PEEKING, s.phase == DECLARING
    seen.street[min(s.street, STREETS)] = 1
    for half in range(2):
        seen.flipped[half] = s.flipped[half]
        if s.phase == DECLARING and half != has(s.on_four, 0):
            continue
        for way in range(2):
            chance, usual = against_dummy(s, half, way)
            seen.dummy_odds[2 * half + way] = chance
            if half == THREE and s.street >= STREETS - 1:
                clear = against_stayers(s, way)
            else:
                clear = against_rivals(s, half, way, usual, 0.7 * half)
            seen.odds[2 * half + way] = chance * clear
            if s.phase == PEEKING and chance > 0.05:
                seen.peek_gain[half] = max(seen.peek_gain[half], peek_spread(s, half, way, usual))
    odds = seen.odds
    three, four = max(odds[HIGH], odds[LOW]), max(odds[2 + HIGH], odds[2 + LOW])
    if s.phase == FOURTH:
        seen.stay_edge = math.tanh(8 * (max(three, four) - 0.38)) if s.stack[0] else 1
        seen.three_edge = math.tanh(8 * (three - four))
    elif s.phase == DECLARING:
        seen.high_edge = math.tanh(20 * (odds[HIGH] + odds[2 + HIGH] - odds[LOW] - odds[2 + LOW]))


@inlined
def _rivals(s: State, seen: Features) -> None:
    rivals = s.in_hand & ~1
    seen.contested, seen.facing_bet = rivals != 0, owed(s, 0) > 0
    seen.rivals[0], seen.rivals[1] = count(group(s, THREE) & ~1), count(group(s, FOUR) & ~1)
    seen.rivals[3], seen.rivals[4] = count(s.waiting & rivals), count(s.called[HIGH] & rivals)
    seen.raises[0] = raises_made(s, 0)
    for seat in range(1, s.num_players):
        if has(rivals, seat):
            seen.rivals[2] += s.stays[seat] > 0
            seen.raises[1] = max(seen.raises[1], raises_made(s, seat))
    for i, cost in enumerate((float(owed(s, 0)), float(s.bet), float(s.price))):
        seen.costs[i, 0], seen.costs[i, 1] = ratio(cost, s.stack[0]), ratio(cost, s.pot / 2)


@inlined
def _money(s: State, seen: Features) -> None:
    own, half_pot, stacks = s.stack[0], s.pot / 2, max(s.money - s.pot, 1)
    richest, second, poorest, _, doomed, _, exposed = rivals_money(s)
    seen.share, seen.exposed, seen.doomed = own / stacks, exposed / stacks, doomed
    seen.against_richest, seen.against_pot = ratio(own, richest), ratio(own, half_pot)
    seen.richest_against_pot, seen.pot = ratio(richest, half_pot), ratio(half_pot, stacks)
    seen.all_at_stake = own <= s.pot // 2
    for i, other in enumerate((float(second), float(poorest), 3.0 * s.ante)):
        seen.against_others[i] = ratio(own, other)
    seen.ante_lead = (own - richest) / (abs(own - richest) + 2 * s.ante + 1e-9)
