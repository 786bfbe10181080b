"""The fitted numbers that a policy's input and values depend on.

A policy keeps those that it was trained with, so refitting a part of the kit leaves it as it was.
"""

import json
import sys
from pathlib import Path
from typing import Any, NamedTuple

from cardenvs.agents.kit import kit
from cardenvs.core.errors import InputError

_FORMAT_1 = Path(__file__).with_name("format_1_constants.json")


class Constants(NamedTuple):
    """For each part of a kit, numbers in the form of its `CONSTANTS`."""

    features: Any = ()
    belief: Any = ()
    baseline: Any = ()

    def to_json(self) -> dict[str, Any]:
        """By part, and then by name."""
        return {role: numbers._asdict() for role, numbers in self._asdict().items() if numbers}


def present_constants(game: str) -> Constants:
    """Those of the game's kit, which a new policy takes."""
    features, baseline = kit(game).features, kit(game).value
    return Constants(
        features.CONSTANTS if features else (),
        features.BELIEF_CONSTANTS if features else (),
        baseline.CONSTANTS if baseline else (),
    )


def format_1_constants(game: str) -> Constants:
    """Those of files from before they were stored. An outside game's are taken to be unchanged."""
    frozen = json.loads(_FORMAT_1.read_text("utf-8"))
    if game not in frozen:
        return present_constants(game)
    return read_constants(game, frozen[game], f"{_FORMAT_1} key {game}")


def read_constants(game: str, stored: object, where: str) -> Constants:
    """From `to_json`. Kernels check nothing, so these must have just the form of the kit's."""
    if isinstance(stored, dict):  # Older files repeat one of the baseline's numbers for a critic.
        stored = {role: numbers for role, numbers in stored.items() if role != "critic"}
    return read_numbers(present_constants(game), stored, where)  # type: ignore[no-any-return]


def read_numbers(form: Any, stored: Any, where: str) -> Any:
    """Stored numbers as floats in the same tuples as `form`, whose names they must have."""
    if hasattr(form, "_fields"):
        names = form.to_json() if isinstance(form, Constants) else form._fields
        if not isinstance(stored, dict) or stored.keys() != set(names):
            raise InputError(f"{where} must have just these keys: {', '.join(names) or 'none'}")
        read = {n: read_numbers(getattr(form, n), stored[n], f"{where}.{n}") for n in names}
        return form._replace(**read)
    if isinstance(form, tuple):
        if not isinstance(stored, list | tuple) or len(stored) != len(form):
            raise InputError(f"{where} must be a list of {len(form)} entries")
        return tuple(read_numbers(form[i], stored[i], f"{where}[{i}]") for i in range(len(form)))
    if type(stored) not in (int, float) or not abs(stored) <= sys.float_info.max:
        raise InputError(f"{where} must be a finite number, not {stored!r}")
    return float(stored)
