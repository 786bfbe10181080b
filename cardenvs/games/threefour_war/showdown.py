"""The end of a ThreeFour War hand: who wins each half, who matches, who is out, and the rewards."""

from cardenvs.core.compiling import inlined, kernel
from cardenvs.core.game import NOBODY
from cardenvs.core.sets import count, has

from .state import DUMMY_SIZE, FOUR, HIGH, LOW, SHOWDOWN, THREE, VALUE, State


@inlined
def group(s: State, half: int) -> int:
    """The seats that play for `half`."""
    return s.in_hand & (s.on_four if half == FOUR else ~s.on_four)


@inlined
def direction(s: State, half: int) -> int:
    return HIGH if group(s, half) & s.called[HIGH] else LOW


@inlined
def total(s: State, seat: int, way: int) -> int:
    value: int = s.showing[seat, way] + VALUE[way, s.cards[seat, 0]]
    return value


@inlined
def dummy_total(s: State, half: int, way: int) -> int:
    """The 3-card dummy leaves out its worst card, and the 4-card dummy its worst two."""
    sign = 1 if way == HIGH else -1
    everything, worst, next_worst = 0, 99, 99
    for place in range(DUMMY_SIZE[half]):
        value = sign * VALUE[way, s.dummy[half, place]]
        everything += value
        worst, next_worst = min(worst, value), min(next_worst, max(worst, value))
    return sign * (everything - worst - (next_worst if half == FOUR else 0))


@inlined
def _winners(s: State, half: int) -> int:
    seats, way = group(s, half), direction(s, half)
    if not seats:
        return 0
    sign = 1 if way == HIGH else -1
    best, winners = sign * dummy_total(s, half, way) + 1, 0
    for seat in range(s.num_players):
        if has(seats, seat):
            strength = sign * total(s, seat, way)
            if strength > best:
                best, winners = strength, 0
            winners |= (strength == best) << seat
    return winners


@inlined
def _richest(s: State) -> int:
    most, richest = 0, 0
    for seat in range(s.num_players):
        if s.stack[seat] > most:
            most, richest = s.stack[seat], 0
        richest |= (s.stack[seat] == most) << seat
    return richest & s.at_table


@kernel
def showdown(s: State) -> None:
    s.phase = SHOWDOWN
    s.seat = NOBODY
    s.legal = 0
    s.hands_played += 1

    half_pot = s.pot // 2
    for half in range(2):
        winners = s.winners[half] = _winners(s, half)
        if winners:
            share = half_pot // count(winners)
            s.pot -= share * count(winners)
            for seat in range(s.num_players):
                s.stack[seat] += share * has(winners, seat)

    richest_before_matching = _richest(s)
    losers = (s.at_table if s.folders_match else s.in_hand) & ~(s.winners[THREE] | s.winners[FOUR])
    for seat in range(s.num_players):
        payment = min(half_pot, s.stack[seat]) * has(losers, seat)
        s.stack[seat] -= payment
        s.pot += payment
        s.at_table &= ~((s.stack[seat] == 0) << seat)

    s.playing = s.at_table
    if s.single_hand or count(s.at_table) < 2 or s.hands_played >= s.max_hands:
        s.victors = _richest(s) if s.at_table else richest_before_matching
        s.playing = 0


@inlined
def hand_reward(s: State, seat: int) -> float:
    reward: float = s.stack[seat] - s.opening_stack[seat] + (s.pot - s.starting_pot) / s.num_players
    return reward


@inlined
def match_reward(s: State, share_of_win: float) -> float:
    return (s.num_players * share_of_win - 1) / (s.num_players - 1)


@kernel
def payoff(s: State, seat: int) -> float:
    if s.single_hand:
        return hand_reward(s, seat)
    return match_reward(s, 1 / count(s.victors) if has(s.victors, seat) else 0.0)
