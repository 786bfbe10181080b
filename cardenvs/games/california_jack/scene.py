"""California Jack's table, as one seat sees it."""

from cardenvs.core.cards import NO_CARD, SUIT_NAMES
from cardenvs.core.game import NOBODY
from cardenvs.core.scene import FACE_DOWN, Pile, Scene, player_name
from cardenvs.core.sets import members

from .rules import holds_point
from .state import GAME, POINT_NAMES, State


def scene(s: State, seat: int) -> Scene:
    stock = int(s.deck_size - s.drawn)
    number = s.hands_played + (s.seat != NOBODY)
    return Scene(
        title=f"California Jack, hand {number}: {SUIT_NAMES[s.trump]} are trumps",
        seats=tuple(_player(s, player, seat) for player in range(2)),
        middle=(
            Pile("stock", (int(s.deck[s.drawn]),) if stock else (), (f"{stock} cards",)),
            Pile("trick", () if s.led == NO_CARD else (int(s.led),)),
        ),
    )


def _player(s: State, player: int, viewer: int) -> Pile:
    hand = int(s.hand[player])
    visible = hand if player == viewer else hand & int(s.shown)
    cards = (*members(visible), *[FACE_DOWN] * (hand ^ visible).bit_count())
    settled = POINT_NAMES if s.seat == NOBODY else POINT_NAMES[:GAME]
    notes = [f"score {s.score[player]}", f"{s.pips[player]} card points"]
    notes += [name for point, name in enumerate(settled) if holds_point(s, player, point)]
    notes += [role for role, who in (("dealer", s.dealer), ("to play", s.seat)) if who == player]
    return Pile(player_name(player), cards, tuple(notes))
