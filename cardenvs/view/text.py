"""A scene as plain text."""

from cardenvs.core.cards import card_name
from cardenvs.core.scene import FACE_DOWN, Scene


def scene_text(scene: Scene) -> str:
    piles = scene.middle + scene.seats
    cards = [
        " ".join("??" if card == FACE_DOWN else card_name(card) for card in pile.cards)
        for pile in piles
    ]
    label_width, cards_width = max(len(pile.label) for pile in piles), max(map(len, cards))
    lines = [
        f"  {pile.label:{label_width}}  {shown:{cards_width}}  {', '.join(pile.notes)}".rstrip()
        for pile, shown in zip(piles, cards, strict=True)
    ]
    return "\n".join([scene.title, *lines])
