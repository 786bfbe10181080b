"""California Jack's table."""

from cardenvs.core.cards import NO_CARD
from cardenvs.core.game import NOBODY
from cardenvs.core.records import unpacked
from cardenvs.core.scene import EVERYONE, Card, Pile, Scene, counted, player_name
from cardenvs.core.sets import members
from cardenvs.games.trick_story import (
    Standing,
    headline,
    point_piles,
    seat_pile,
    trick_pile,
    victor,
)
from cardenvs.games.tricks import GAME

from .state import State


def standing(s: State) -> Standing:
    taken = {point: seat for seat in range(2) for point in members(s.points[seat])}
    return Standing(
        names=[player_name(seat) for seat in range(2)],
        scores=s.score.tolist(),
        pips=s.pips.tolist(),
        takers=[taken.get(point, NOBODY) for point in range(GAME)],
        cards=[members(s.point_cards[p])[0] if p in taken else NO_CARD for p in range(GAME)],
        victor=victor(s),
    )


def scene(s: State, taken: Pile | None = None) -> Scene:
    """`taken` is a trick that has just been taken, and is still on the table."""
    s = unpacked(s)
    sides, stock = standing(s), s.deck[s.drawn : s.deck_size].tolist()
    if s.seat == NOBODY and not taken:
        middle = point_piles(sides)
    else:
        plays = [] if s.led == NO_CARD else [(1 - s.seat, s.led)]
        top = Pile("stock", tuple(map(Card, stock[:1])), (counted(len(stock), "card"),), places=1)
        middle = top, taken or trick_pile(s, plays, NOBODY)
    return Scene(
        title=f"California Jack, hand {s.hands_played + (s.seat != NOBODY)}: {headline(s, sides)}",
        seats=tuple(seat_pile(s, sides, seat, _cards(s, seat)) for seat in range(2)),
        middle=middle,
    )


def _cards(s: State, seat: int) -> list[Card]:
    return [Card(c, EVERYONE if s.shown >> c & 1 else 1 << seat) for c in members(s.hand[seat])]
