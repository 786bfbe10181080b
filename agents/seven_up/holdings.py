"""What Seven Up's belief network is shown of each card that another seat may hold.

The shipped weights depend on this code: fit them again after a change.
"""

from cardenvs.core.cards import JACK, NO_CARD, RANK, SUIT, SUIT_CARDS, TEN
from cardenvs.core.compiling import inlined, kernel
from cardenvs.core.intrinsics import put
from cardenvs.core.records import Array
from cardenvs.core.sets import count, has, lowest, write_flags
from cardenvs.games.seven_up.rules import runs
from cardenvs.games.seven_up.sampling import CARDS_OF, unseen
from cardenvs.games.seven_up.state import DISCARDING, HAND_SIZE, State, left_of, side_of
from cardenvs.games.tricks import PIPS, beaters

SIZE = 48

_PASSED = 24


@inlined
def hidden(s: State, seat: int) -> int:
    cards: int = s.hand[seat]
    return cards


@kernel
def _chances_passed(s: State, possible: Array, rows: Array) -> None:
    """For each card, tally its holder's moves by how it compares with the card played instead."""
    seat = left_of(s, s.dealer)
    for trick in range(HAND_SIZE):
        led, best, winner, pips = NO_CARD, NO_CARD, seat, 0
        for place in range(s.num_players):
            own = s.plays[seat, trick]
            if own == NO_CARD:
                return
            winners, left = beaters(s, best) if place else -1, possible[seat]
            followers = SUIT_CARDS[SUIT[max(led, 0)]] | SUIT_CARDS[s.trump]
            friendly = side_of(s, winner) == side_of(s, seat)
            while left:
                card = lowest(left)
                left &= left - 1
                row, alike = rows[seat, card], SUIT[card] == SUIT[own]
                if not place:
                    row[1 + (card < own) if alike else 3 * (SUIT[own] == s.trump)] += 0.5
                elif has(followers, card) or not has(followers, own):
                    kind = 2 * has(winners, own) + has(winners, card)
                    at = 4 + 10 * friendly
                    row[at + 2 * kind + (alike and card < own)] += 0.5
                    row[at + 8] += (kind == 1) * (0.3 + pips / 10)
                    row[at + 9] += (PIPS[card] - PIPS[own]) * (kind == 0) / 10
            if has(winners, own):
                best, winner = own, seat
            led, pips, seat = led if place else own, pips + PIPS[own], left_of(s, seat)
        seat = winner


@kernel
def describe(s: State, copy: State, possible: Array, rows: Array) -> None:
    out, trumps = unseen(s, 0), SUIT_CARDS[s.trump]
    for seat in range(1, s.num_players):
        left = possible[seat] = out & ~CARDS_OF[s.voids[seat]] if s.held[seat] else 0
        played = 0
        for card in s.plays[seat]:
            played |= (card != NO_CARD) << (card & 63)
        while left:
            card = lowest(left)
            left &= left - 1
            row, suit, rank = rows[seat, card], SUIT_CARDS[SUIT[card]], RANK[card]
            row[:_PASSED] = 0
            write_flags(1 << s.outcome + 1, row[_PASSED : _PASSED + 5])
            at = put(row, _PASSED + 5, (has(trumps, card), rank / 6 - 1, rank < 2, rank == TEN))
            at = put(row, at, (rank == JACK, rank == 12, count(out & suit & -2 << card) / 4))
            at = put(row, at, (count(out & suit & (1 << card) - 1) / 4, count(played & suit) / 2))
            at = put(row, at, (seat == s.dealer, seat == left_of(s, s.dealer), s.held[seat] / 6))
            at = put(
                row, at, (count(played & trumps) / 2, (played & trumps) >> 13 * s.trump + JACK > 0)
            )
            at = put(row, at, (s.num_players / 4, s.num_sides < s.num_players, runs(s) / 2))
            put(row, at, (s.phase / DISCARDING / 2, s.tricks / 3))
    _chances_passed(s, possible, rows)
