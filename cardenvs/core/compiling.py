"""Compiling with Numba, and caching the result on disk without ever using it stale."""

import hashlib
import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event

F = TypeVar("F", bound=Callable[..., Any])

# Kernels allocate nothing, so they run without reference counting, which would double their cost.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def _compile(function: F, **options: Any) -> F:
    _digest(function)  # Taken now, so that it is of the source that was imported.
    return cast(F, numba.njit(**_OPTIONS, **options)(function))


def kernel(function: F) -> F:
    """Compile a function for other kernels and loops to call. It must not allocate arrays."""
    return _compile(function)


def inlined(function: F) -> F:
    """A kernel that is always merged into its caller: for the innermost steps of a hot loop."""
    return _compile(function, forceinline=True)


def summing(function: F) -> F:
    """A kernel whose sums of floats may be reordered, so that they run several terms at a time."""
    return _compile(function, fastmath={"reassoc", "contract"})


def loop(*modules: Any) -> Callable[[F], F]:
    """Compile a function for Python to call, which uses kernels from `modules`, and cache it.

    Numba notices changes to the function's own file only, and not whether bounds are checked. So
    the cached name carries the modules' names, and a digest of their folders and of `core`.
    """

    def compile_loop(function: F) -> F:
        key = [numba.config.BOUNDSCHECK, _file_digest(inspect.getfile(function)), _digest(loop)]
        key += [(module.__name__, _digest(module)) for module in modules]
        function.__qualname__ = f"{function.__name__}_{_hash(repr(key).encode())}"
        compiled: Any = _compile(function, nogil=True)
        with suppress(RuntimeError):  # No folder is writable, so each process compiles for itself.
            compiled._cache = _CacheByName(function)
        return cast(F, compiled)

    return compile_loop


def bind(function: F, *example: object) -> F:
    """A loop's machine code for arguments typed as `example`, with no type checks on each call."""
    return cast(F, cast(Any, function).compile(tuple(map(numba.typeof, example))))


class _CacheByName(caching.FunctionCache):  # type: ignore[misc]
    """Numba's own key covers the kernels that a loop closes over, which differ in every process."""

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        return signature, codegen.magic_tuple()

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Processes that save at once can leave the index pointing at code for other types."""
        loaded = super().load_overload(signature, context)
        return loaded if loaded and loaded.signature.args == signature else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # A full disk need only make the next start slow.
            super().save_overload(signature, compiled)


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _digest(defined: Any) -> str:
    """Of the folder in which a function or module is defined."""
    return _folder_digest(Path(inspect.getfile(defined)).parent)


@cache
def _file_digest(path: str) -> str:
    return _hash(Path(path).read_bytes())


@cache
def _folder_digest(folder: Path) -> str:
    return _hash(b"".join(source.read_bytes() for source in sorted(folder.glob("*.py"))))


class _Notice(event.Listener):  # type: ignore[misc]
    """Tells a person at a terminal, once, why the first run pauses."""

    given = False

    def on_start(self, compiling: Any) -> None:
        ours = compiling.data["dispatcher"].py_func.__module__.startswith("cardenvs.")
        if ours and not self.given and sys.stderr and sys.stderr.isatty():
            self.given = True
            print("cardenvs: compiling for this machine; later runs skip this", file=sys.stderr)

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _Notice())
