"""What California Jack's belief network is shown of each card that the opponent may hold.

The shipped weights depend on this code, and on `heuristic`'s weights: fit again after a change.
"""

import math

import numpy as np

from cardenvs.agents.california_jack import belief
from cardenvs.agents.california_jack.features import card_features
from cardenvs.core.cards import NO_CARD, NUM_CARDS, RANK, SUIT, SUIT_CARDS
from cardenvs.core.compiling import inlined, kernel
from cardenvs.core.intrinsics import as_record, put
from cardenvs.core.records import Array
from cardenvs.core.sets import count, has, lowest
from cardenvs.games.california_jack.hidden import allowed, hidden_count, unseen
from cardenvs.games.california_jack.rules import point_cards, top_card
from cardenvs.games.california_jack.state import State
from cardenvs.games.tricks import PIPS, beaters

SIZE = 48

_BELIEF = belief.BELIEF
_PASSED = 18


@inlined
def hidden(s: State, seat: int) -> int:
    cards: int = s.hand[seat] & ~s.shown
    return cards


@kernel
def _chances_passed(s: State, plays: Array, cards: int, rows: Array) -> None:
    """For each card, tally the opponent's moves in which it might have been played instead."""
    leader, trumps, points = 1 - s.dealer, SUIT_CARDS[s.trump], point_cards(s)
    for move in range(0, count(s.played) + (s.led != NO_CARD), 2):
        led, finished = plays[move], move < count(s.played)
        own = led if leader else plays[move + 1]
        suit, winners = SUIT_CARDS[SUIT[led]], beaters(s, led)
        taken = finished and has(winners, plays[move + 1]) > 0
        prize = 0
        for card in range(NUM_CARDS * finished):
            prize |= (s.draw_order[card] == 2 * s.hand_size + move) << card
        stake = min(0.3 * count(prize & trumps) + count(prize & points) + PIPS[led] / 20, 1.0)
        left = cards if leader else cards & (suit | trumps)
        while left:
            card = lowest(left)
            left &= left - 1
            row, alike, wins = rows[card], SUIT[card] == SUIT[own], has(winners, card)
            if leader:
                kind = 0 if not alike else 1 + (card < own)
            elif taken:
                kind = 3 if not wins else 4 + (card < own if alike else has(trumps, own))
            else:
                kind = 6 if wins else 7 + (card < own)
            row[kind] += 0.3
            row[9 + kind] += stake
        leader ^= taken


@kernel
def describe(s: State, copy: State, possible: Array, rows: Array) -> None:
    held = hidden_count(s, 1)
    cards = possible[1] = unseen(s, 0) & allowed(s, 1, 0) if held else 0
    believed = as_record(rows[0].reshape(-1), _BELIEF)  # Seat 0's rows are free to work in.
    belief.infer(s, copy, belief.CONSTANTS, believed)
    rows[1, :, :_PASSED] = 0
    if held and s.drawn < s.deck_size:
        _chances_passed(s, believed.plays, cards, rows[1])
    even, stock = held / max(count(cards), 1), s.deck_size - s.drawn
    while cards:
        card = lowest(cards)
        cards &= cards - 1
        row, suit = rows[1, card], SUIT_CARDS[SUIT[card]]
        at = card_features(s, card, row, _PASSED)
        for way in range(2):
            odds = believed.chances[way, card] / even
            at = put(row, at, (math.log(odds + 1e-3) / 2, math.sqrt(odds) - 1))
        at = put(row, at, (stock / 20, held / 3, even, s.top_only, s.all_fours, s.led == NO_CARD))
        at = put(
            row,
            at,
            (RANK[card] < 3, count(suit & s.played) / 6, count(suit & s.hand[1] & s.shown) / 2),
        )
        at = put(row, at, (np.tanh((s.pips[1] - s.pips[0]) / 20), has(suit, top_card(s) & 63)))
        put(row, at, (s.room[1, SUIT[card]] / held,))
