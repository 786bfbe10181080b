"""A scene as a picture. It needs no display and no installed font."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from cardenvs.core.cards import RANK, RANKS, SUIT
from cardenvs.core.scene import FACE_DOWN, Pile, Scene

FELT, PANEL, INK, DIM, GOLD = "#17553a", "#11422d", "#f4f1e6", "#a9c4b4", "#f2c94c"
_OUTLINES = {"turn": GOLD, "winner": "#ffffff"}
_CARD_WIDTH, _CARD_HEIGHT = 44, 62
_ROW, _TITLE, _CAPTION, _GAP = 146, 44, 84, 10
_OVERSAMPLING = 4  # Cards are drawn large and shrunk, to smooth their edges.


@cache
def _font(size: int) -> Any:
    return ImageFont.load_default(size)


def _seating(seats: Sequence[Pile]) -> tuple[Sequence[Pile], Sequence[Pile]]:
    """The far and near rows, each from left to right, so that play goes clockwise."""
    near = len(seats) // 2
    return seats[near:], seats[:near][::-1]


def scene_picture(scene: Scene, caption: str | None = None) -> Image.Image:
    """Its size depends only on the number of seats, and on whether there is a caption."""
    far, near = _seating(scene.seats)
    width = max(800, 208 * len(far))
    height = _TITLE + 3 * (_ROW + _GAP) + (0 if caption is None else _CAPTION)
    picture = Image.new("RGB", (width, height), FELT)
    draw = ImageDraw.Draw(picture)
    draw.text((width / 2, _TITLE / 2), scene.title, INK, _font(20), "mm")
    for row, piles in enumerate((far, scene.middle, near)):
        each = min((width - _GAP) // max(len(piles), 1), 400)
        for place, pile in enumerate(piles):
            left = (width - each * len(piles) + _GAP) // 2 + each * place
            _draw_pile(picture, pile, left, _TITLE + row * (_ROW + _GAP), each - _GAP, row != 1)
    if caption is not None:
        draw.rectangle((0, height - _CAPTION, width, height), PANEL)
        text = _wrapped(caption, _font(16), width - 4 * _GAP)
        draw.text((width / 2, height - _CAPTION / 2), text, INK, _font(16), "mm", align="center")
    return picture


def _draw_pile(
    picture: Image.Image, pile: Pile, left: int, top: int, width: int, seat: bool
) -> None:
    draw, centre = ImageDraw.Draw(picture), left + width // 2
    if seat:
        box = left, top, left + width, top + _ROW
        draw.rounded_rectangle(box, 10, PANEL, _OUTLINES.get(pile.mood), 2)
    if pile.money is not None and not seat:
        draw.ellipse((centre - 60, top + 34, centre + 60, top + 94), PANEL, GOLD, 2)
        draw.text((centre, top + 64), f"${pile.money:,}", GOLD, _font(20), "mm")
    label = f"{pile.label}   ${pile.money:,}" if pile.money is not None and seat else pile.label
    draw.text((centre, top + 17), label, DIM if pile.mood == "idle" else INK, _font(16), "mm")
    stride = min(_CARD_WIDTH + 4, (width - _GAP - _CARD_WIDTH) / max(len(pile.cards) - 1, 1))
    first = centre - (stride * (len(pile.cards) - 1) + _CARD_WIDTH) / 2
    for place, card in enumerate(pile.cards):
        face = _card(card.number, pile.mood == "idle")
        picture.paste(face, (round(first + place * stride), top + 33), face)
    notes = _wrapped(", ".join(pile.notes), _font(14), width - _GAP)
    draw.text((centre, top + 120), notes, DIM, _font(14), "mm", align="center")


def _wrapped(text: str, font: Any, width: int) -> str:
    lines = [""]
    for word in text.split():
        if font.getlength(f"{lines[-1]} {word}") > width:
            lines.append("")
        lines[-1] = f"{lines[-1]} {word}".strip()
    return "\n".join(lines)


@cache
def _card(number: int, faded: bool) -> Image.Image:
    k = _OVERSAMPLING
    width, height = k * _CARD_WIDTH, k * _CARD_HEIGHT
    card = Image.new("RGBA", (width, height))
    draw = ImageDraw.Draw(card)
    draw.rounded_rectangle((0, 0, width - 1, height - 1), 5 * k, "#fffdf7", "#444444", k)
    if number == FACE_DOWN:
        draw.rounded_rectangle((3 * k, 3 * k, width - 3 * k, height - 3 * k), 3 * k, "#2c4a8c")
    else:
        colour = "#c0231f" if SUIT[number] in (1, 2) else "#1a1a1a"
        rank = RANKS[RANK[number]].replace("T", "10")
        draw.text((3 * k, k), rank, colour, _font(18 * k), stroke_width=1)
        _draw_suit(draw, SUIT[number], 9 * k, 28 * k, 5 * k, colour)
        _draw_suit(draw, SUIT[number], 28 * k, 45 * k, 10 * k, colour)
    if faded:
        card.putalpha(card.getchannel("A").point(lambda alpha: alpha // 2))
    return card.resize((_CARD_WIDTH, _CARD_HEIGHT), Image.Resampling.LANCZOS)


def _draw_suit(
    draw: ImageDraw.ImageDraw, suit: int, x: int, y: int, size: int, colour: str
) -> None:
    def shape(points: Sequence[tuple[float, float]]) -> None:
        draw.polygon([(x + size * across, y + size * down) for across, down in points], colour)

    turns = [math.tau * i / 48 for i in range(48)]
    heart = [
        (
            math.sin(t) ** 3,
            (5 * math.cos(2 * t) + 2 * math.cos(3 * t) + math.cos(4 * t) - 13 * math.cos(t)) / 15
            - 0.15,
        )
        for t in turns
    ]
    if suit == 0:
        for across, down in ((0, -0.52), (-0.52, 0.22), (0.52, 0.22)):
            shape([(across + 0.48 * math.cos(t), down + 0.48 * math.sin(t)) for t in turns])
    elif suit == 1:
        shape([(0, -1.1), (0.8, 0), (0, 1.1), (-0.8, 0)])
    else:
        shape(
            heart if suit == 2 else [(0.95 * across, -0.85 * down - 0.2) for across, down in heart]
        )
    if suit in (0, 3):
        shape([(0, -0.4), (0.32, 1.1), (-0.32, 1.1)])
