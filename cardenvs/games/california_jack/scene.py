"""California Jack's table."""

from cardenvs.core.cards import NO_CARD, SUIT_NAMES
from cardenvs.core.game import NOBODY
from cardenvs.core.records import unpacked
from cardenvs.core.scene import Card, Pile, Scene, player_name
from cardenvs.core.sets import members
from cardenvs.games.tricks import POINT_NAMES

from .state import State


def scene(s: State, reply: int = NO_CARD) -> Scene:
    """With `reply`, the seat to act has just laid that card on the trick."""
    s = unpacked(s)
    stock = s.deck[s.drawn : s.deck_size].tolist()
    top = [Card(card) for card in stock[:1]]
    trick = tuple(Card(int(card)) for card in (s.led, reply) if card != NO_CARD)
    number = s.hands_played + (s.seat != NOBODY)
    return Scene(
        title=f"California Jack, hand {number}: {SUIT_NAMES[s.trump]} are trumps",
        seats=tuple(_player(s, seat, reply) for seat in range(2)),
        middle=(Pile("stock", tuple(top), (f"{len(stock)} cards",)), Pile("trick", trick)),
    )


def _player(s: State, seat: int, reply: int) -> Pile:
    # Hidden cards come last: sorted in with the others, their places would hint at their ranks.
    cards = [Card(card) for card in members(s.hand[seat] & s.shown)]
    cards += [Card(card, 1 << seat) for card in members(s.hand[seat] & ~s.shown)]
    notes = [f"score {s.score[seat]}", f"{s.pips[seat]} card points"]
    notes += [f"took {POINT_NAMES[point]}" for point in members(s.points[seat])]
    notes += ["dealer"] if seat == s.dealer else []
    held = tuple(card for card in cards if card.number != reply)
    mood = "turn" if seat == s.seat and reply == NO_CARD else ""
    return Pile(player_name(seat), held, tuple(notes), mood=mood)
