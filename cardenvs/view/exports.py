"""A record as a file to look at: a self-contained page, or a GIF."""

import io
import json
from os import PathLike
from pathlib import Path

from PIL import Image

from cardenvs.core.errors import InputError, one_of, whole_number
from cardenvs.core.files import as_path, write_whole
from cardenvs.core.scene import Pile
from cardenvs.records import Record
from cardenvs.view.picture import scene_picture
from cardenvs.view.replay import Moment, story

MAX_FRAMES = 2000


def check_target(path: Path) -> None:
    one_of("kind of file", path.suffix.lower(), (".html", ".gif"))


def export(record: Record, out: str | PathLike[str], seat: int | None = None) -> None:
    """Write a `.html` page or a `.gif`. With `seat`, the file holds only what that seat saw."""
    if not isinstance(record, Record):
        raise InputError(f"record must come from read_record or env.record(), not be {record!r}")
    path = as_path("out", out)
    check_target(path)
    moments = story(record)
    if seat is not None:
        seat = whole_number("seat", seat, 0, len(moments[0].beat.scene.seats) - 1)
        moments = [_seen_from(moment, seat) for moment in moments]
    is_gif = path.suffix.lower() == ".gif"
    write_whole(path, _gif(moments) if is_gif else _page(moments, record.players, seat))


def _seen_from(moment: Moment, seat: int) -> Moment:
    beat = moment.beat._replace(scene=moment.beat.scene.seen_from(seat))
    return Moment(beat, moment.mover, moment.opinion if moment.mover == seat else None)


def _page(moments: list[Moment], players: list[str], seat: int | None) -> bytes:
    piles: dict[Pile, int] = {}  # Most piles stay the same from step to step, so each is sent once.

    def number(pile: Pile) -> int:
        return piles.setdefault(pile, len(piles))

    steps = [
        {
            "sentence": sentence,
            "title": scene.title,
            "seats": list(map(number, scene.seats)),
            "middle": list(map(number, scene.middle)),
            "mover": mover,
            "opinion": opinion and opinion.model_dump(),
        }
        for (sentence, scene, _), mover, opinion in moments
    ]
    data = {"steps": steps, "piles": list(map(vars, piles)), "players": players, "seat": seat}
    # With no "<" left in it, no text from a record can close the script element.
    text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return Path(__file__).with_name("page.html").read_bytes().replace(b'"GAME"', text.encode())


def _gif(moments: list[Moment]) -> bytes:
    if len(moments) > MAX_FRAMES:
        raise InputError(f"a GIF can show {MAX_FRAMES:,} steps, not {len(moments):,}: write a page")
    frames = (
        scene_picture(m.beat.scene, m.beat.sentence).quantize(128, Image.Quantize.FASTOCTREE)
        for m in moments
    )
    pauses = [600 + 25 * len(moment.beat.sentence) for moment in moments]
    file = io.BytesIO()
    next(frames).save(file, "GIF", save_all=True, append_images=frames, duration=pauses, loop=0)
    return file.getvalue()
