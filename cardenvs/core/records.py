"""NumPy records declared as classes, so that one declaration serves Numba, mypy and the docs."""

import math
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from cardenvs.core.errors import InputError

Array = NDArray[Any]


@dataclass(frozen=True)
class Field:
    dtype: DTypeLike
    shape: tuple[int, ...]
    meaning: str = ""
    high: float = 1.0


def field(dtype: DTypeLike, *shape: int) -> Any:
    """Declare a field of a game's state."""
    return Field(dtype, shape)


def entry(meaning: str, *shape: int, high: float = 1.0) -> Any:
    """Declare a field of an observation, whose numbers run from 0 to `high`."""
    return Field(np.float32, shape, meaning, high)


def fields_of(record: type) -> dict[str, Field]:
    declared = (item for base in reversed(record.__mro__) for item in vars(base).items())
    return {name: value for name, value in declared if isinstance(value, Field)}


def dtype_of(record: type) -> np.dtype[Any]:
    fields = [(name, f.dtype, f.shape) for name, f in fields_of(record).items()]
    return np.dtype((np.record, np.dtype(fields, align=True)))


def copy_records(records: Array, rows: Array | None = None) -> Array:
    """Copy all, or some, as plain bytes: many times quicker than NumPy's copy, field by field."""
    plain = records.view(f"V{records.itemsize}")
    return (plain.copy() if rows is None else plain.take(rows)).view(records.dtype)


def as_array(name: str, given: object) -> Array:
    try:
        return np.asarray(given)
    except ValueError:
        raise InputError(f"{name} must be an array, but its rows differ in length") from None


def columns(records: Array) -> dict[str, Array]:
    """A view of each field."""
    return {name: records[name] for name in records.dtype.names or ()}


def snapshot(record: Any) -> Any:
    """A copy of one record."""
    return np.frombuffer(bytearray(record.tobytes()), record.dtype)[0]


def unpacked(record: Any) -> Any:
    """A record's fields as attributes that Python reads many times faster."""
    return SimpleNamespace(**dict(zip(record.dtype.names, record.item(), strict=True)))


class Layout(dict[str, slice]):
    """Maps each named field of a flat float32 vector to its slice."""

    def __init__(self, record: type) -> None:
        self.fields = fields_of(record)
        self.dtype = dtype_of(record)
        highs: list[float] = []
        for name, declared in self.fields.items():
            width = math.prod(declared.shape)
            self[name] = slice(len(highs), len(highs) + width)
            highs += [declared.high] * width
        self.high = np.array(highs, np.float32)
        self.size = len(highs)
