"""Running kernels as plain Python, for debuggers and coverage, under `NUMBA_DISABLE_JIT=1`.

Numba widens a small integer before it computes, so `1 << card` works for an int8 card. NumPy would
overflow. So kernels get views of their arrays and records that give Python's own numbers.
"""

from collections.abc import Callable, Iterator
from functools import cache, wraps
from types import FunctionType
from typing import Any

import numpy as np


def interpreted(function: Callable[..., Any]) -> Callable[..., Any]:
    @cache
    def body() -> FunctionType:
        """With its globals as they are at the first call, which is when Numba reads them."""
        scope = {name: _widened(value) for name, value in function.__globals__.items()}
        defaults, closure = function.__defaults__, function.__closure__
        return FunctionType(function.__code__, scope, None, defaults, closure)

    @wraps(function)
    def call(*arguments: Any, **named: Any) -> Any:
        with np.errstate(all="ignore"):  # Random streams overflow on purpose.
            return _widened(body()(*map(_widened, arguments), **named))

    return call


def _widened(value: Any) -> Any:
    if type(value) is np.ndarray:
        return value.view(_Array)
    if isinstance(value, np.void):
        return _Record(value)
    if isinstance(value, np.generic) and not isinstance(value, np.uint64):
        return value.item()
    return value


def _narrowed(value: Any, dtype: np.dtype[Any]) -> Any:
    """As compiled code stores it: an integer that is too large wraps round."""
    return value._record if isinstance(value, _Record) else np.asarray(value).astype(dtype)


class _Array(np.ndarray[Any, Any]):
    def __getitem__(self, index: Any) -> Any:
        return _widened(np.asarray(self)[index])

    def __setitem__(self, index: Any, value: Any) -> None:
        np.asarray(self)[index] = _narrowed(value, self.dtype)

    def __iter__(self) -> Iterator[Any]:
        return map(_widened, np.asarray(self))


class _Record:
    __slots__ = ("_record",)

    def __init__(self, record: np.void) -> None:
        object.__setattr__(self, "_record", record)

    def __getattr__(self, name: str) -> Any:
        return _widened(self._record[name])

    def __setattr__(self, name: str, value: Any) -> None:
        self._record[name] = _narrowed(value, self._record.dtype[name])

    __getitem__, __setitem__ = __getattr__, __setattr__

    def __repr__(self) -> str:
        return repr({name: self[name] for name in self._record.dtype.names})
