"""A description of the table, from which text, pictures and pages are all drawn."""

from dataclasses import dataclass, replace
from typing import NamedTuple

FACE_DOWN = -1
EVERYONE = -1


class Card(NamedTuple):
    number: int
    seen_by: int = EVERYONE
    """The set of seats that can see it."""


@dataclass(frozen=True)
class Pile:
    """Cards that lie together: a player's hand, a dummy, the trick or the stock."""

    label: str
    cards: tuple[Card, ...]
    notes: tuple[str, ...] = ()
    money: int | None = None
    mood: str = ""
    """For a seat: `turn`, `winner`, `idle` if it has folded or is out, or nothing."""

    def seen_from(self, seat: int) -> "Pile":
        cards = (card if card.seen_by >> seat & 1 else Card(FACE_DOWN) for card in self.cards)
        return replace(self, cards=tuple(cards))


@dataclass(frozen=True)
class Scene:
    title: str
    seats: tuple[Pile, ...]
    middle: tuple[Pile, ...]

    def seen_from(self, seat: int | None) -> "Scene":
        """With every card that `seat` cannot see face down. `None` sees them all."""
        if seat is None:
            return self
        seats, middle = (tuple(p.seen_from(seat) for p in row) for row in (self.seats, self.middle))
        return Scene(self.title, seats, middle)


class Beat(NamedTuple):
    """One step of a game's story. Its sentence tells only what every seat can see."""

    sentence: str
    scene: Scene
    reveals: bool = False
    """Cards have just been turned up that the sentence does not name."""


def player_name(seat: int) -> str:
    return f"player_{seat}"


def listed(items: list[str]) -> str:
    return " and ".join([", ".join(items[:-1]), items[-1]] if len(items) > 2 else items)
