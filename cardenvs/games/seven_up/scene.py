"""Seven Up's table."""

from cardenvs.core.cards import NO_CARD, NUM_CARDS, SUIT, SUIT_NAMES
from cardenvs.core.records import unpacked
from cardenvs.core.scene import Card, Pile, Scene, player_name
from cardenvs.core.sets import members
from cardenvs.games.tricks import POINT_NAMES

from .state import State


def scene(s: State, last_card: int = NO_CARD) -> Scene:
    """With `last_card`, the seat to act has just laid that card, which ends the trick."""
    s = unpacked(s)
    turned = sorted(members(s.turned), key=lambda card: SUIT[card] == s.trump)
    seats = [(s.seat + place) % s.num_players for place in range(s.num_players)]
    trick = [s.plays[seat, s.tricks] for seat in seats if s.led != NO_CARD] + [last_card]
    return Scene(
        title=f"Seven Up, hand {s.hand_number}: {SUIT_NAMES[s.trump]} are trumps",
        seats=tuple(_player(s, seat, last_card) for seat in range(s.num_players)),
        middle=(
            Pile("turned up", tuple(map(Card, turned)), (f"{NUM_CARDS - s.drawn} in the stock",)),
            Pile("trick", tuple(Card(int(card)) for card in trick if card != NO_CARD)),
        ),
    )


def _player(s: State, seat: int, last_card: int) -> Pile:
    side = seat % s.num_sides
    cards = tuple(Card(card, 1 << seat) for card in members(s.hand[seat]) if card != last_card)
    notes = [f"side {side}"] if s.num_sides < s.num_players else []
    notes += [f"score {s.score[side]}", f"{s.pips[side]} card points"]
    notes += [f"has {POINT_NAMES[point]}" for point in range(3) if s.takers[point] == side]
    notes += ["dealer"] if seat == s.dealer else []
    mood = "turn" if seat == s.seat and last_card == NO_CARD else ""
    return Pile(player_name(seat), cards, tuple(notes), mood=mood)
