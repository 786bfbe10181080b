"""What ThreeFour War's belief network is shown of each down card that a rival may have.

The shipped weights depend on this code: fit them again after a change.
"""

from cardenvs.agents.threefour_war.features import player_features, ratio
from cardenvs.agents.threefour_war.odds import completed, flipped_cards
from cardenvs.core.cards import RANK
from cardenvs.core.compiling import inlined, kernel
from cardenvs.core.intrinsics import put
from cardenvs.core.records import Array
from cardenvs.core.sets import count, has, lowest
from cardenvs.games.threefour_war.hidden import WORTH
from cardenvs.games.threefour_war.state import FOURTH, HIGH, STREETS, VALUE, State

SIZE = 40


@inlined
def hidden(s: State, seat: int) -> int:
    """Only a card's value counts, and the lowest club of that value stands for it."""
    return has(s.in_hand, seat) << lowest(WORTH[VALUE[HIGH, max(s.cards[seat, 0], 0)]])


@kernel
def describe(s: State, copy: State, possible: Array, rows: Array) -> None:
    for seat in range(1, s.num_players):
        possible[seat] = 0
        if not has(s.in_hand, seat):
            continue
        shared = rows[0, 0]  # Seat 0's rows are free to work in.
        at = player_features(s, seat, shared, 0)
        at = put(shared, at, (min(s.street, STREETS) / 2, s.phase == FOURTH, s.staked[seat] / 2))
        at = put(shared, at, (count(s.in_hand) / 3, ratio(s.pot, 4 * s.ante), s.single_hand))
        for value in range(2, 12):
            card = lowest(WORTH[value])
            possible[seat] |= 1 << card
            row = rows[seat, card]
            for place in range(at):
                row[place] = shared[place]
            place = put(row, at, (value / 4.5 - 1.5, RANK[card] == 12))
            for half in range(2):
                best, to_draw = 0.0, 3 + half - s.held[seat]
                for way in range(2):
                    total = s.showing[seat, way] + VALUE[way, card]
                    chance = 0.0
                    if to_draw >= 0:
                        chance = completed(flipped_cards(s, half), way, total, to_draw)[0]
                    best = max(best, chance * (1 - has(s.called[1 - way], seat)))
                    place = put(row, place, (3 * chance, chance**0.5))
                place = put(row, place, (3 * best, best**0.5))
