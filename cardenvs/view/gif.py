"""A story as a GIF."""

import io
from collections.abc import Sequence

from PIL import Image

from cardenvs.core.errors import InputError
from cardenvs.core.scene import Beat
from cardenvs.view.picture import beat_picture

MAX_FRAMES = 2000


def gif(beats: Sequence[Beat], players: Sequence[str]) -> bytes:
    if len(beats) > MAX_FRAMES:
        raise InputError(f"a GIF can show {MAX_FRAMES:,} steps, not {len(beats):,}: write a page")
    frames = (beat_picture(b, players).quantize(128, Image.Quantize.FASTOCTREE) for b in beats)
    pauses = [600 + 25 * len(beat.sentence) for beat in beats]
    file = io.BytesIO()
    next(frames).save(file, "GIF", save_all=True, append_images=frames, duration=pauses, loop=0)
    return file.getvalue()
