"""A description of the table as one seat sees it, which holds no hidden card."""

from dataclasses import dataclass

FACE_DOWN = -1


@dataclass(frozen=True)
class Pile:
    """Cards that lie together: a player's hand, a dummy, the trick or the stock."""

    label: str
    cards: tuple[int, ...]
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Scene:
    title: str
    seats: tuple[Pile, ...]
    middle: tuple[Pile, ...]


def player_name(seat: int) -> str:
    return f"player_{seat}"
