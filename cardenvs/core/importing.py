"""Importing the code that a user names. A stored file may only name code that is already loaded."""

import importlib
import pickle
import sys
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from cardenvs.core.errors import InputError

_USED: dict[str, Any] = {}
"""The functions and classes that have been named in this process."""
INHERITED: dict[str, bytes | None] = {}
"""In a worker, `used_code()` of the process that it works for."""


def import_module(name: str) -> ModuleType:
    """As with `python -m`, the current folder counts."""
    here = str(Path.cwd())
    sys.path.insert(0, here)
    try:
        return importlib.import_module(name)
    except (ImportError, TypeError, ValueError) as error:
        raise InputError(f"cannot import {name!r}: {error}") from error
    finally:
        sys.path.remove(here)


def import_object(name: str) -> Any:
    """The function or class named by `module:name`."""
    module, _, attribute = name.partition(":")
    if sent := INHERITED.get(name):
        found = cloudpickle.loads(sent)
    elif "." in attribute:  # A class within a class or function.
        found = _USED.get(name)
    else:
        found = getattr(_loaded(module) or import_module(module), attribute, None)
    if not callable(found):
        raise InputError(f"module {module!r} has no function or class named {attribute!r}")
    _USED[name] = found
    return found


def name_of_class(kind: type) -> str:
    """The name by which `import_object` finds it in this process and its workers."""
    module = _script_name() if kind.__module__ == "__main__" else kind.__module__
    name = f"{module}:{kind.__qualname__}"
    _USED[name] = kind
    return name


def used_code() -> dict[str, bytes | None]:
    """By name: the thing itself if another process could not import it, or else None."""
    code: dict[str, bytes | None] = dict.fromkeys(_USED)
    for name, found in _USED.items():
        if getattr(found, "__module__", None) == "__main__" or "." in name.partition(":")[2]:
            with suppress(TypeError, pickle.PicklingError):  # Only a job that needs it is to fail.
                code[name] = cloudpickle.dumps(found)
    return code


def require_imported(name: str, stored_in: Path) -> None:
    module = name.partition(":")[0]
    if not _loaded(module) and name not in INHERITED:
        raise InputError(
            f"{stored_in} needs {name}, and a stored file never chooses code to run: if you trust"
            f" it, import {module} first, or say cardenvs --import {module} ..."
        )


def _script_name() -> str:
    """The name by which a later process can import the script that is running."""
    main = sys.modules["__main__"]
    name = main.__spec__.name if main.__spec__ else Path(getattr(main, "__file__", "")).stem
    return name if name.isidentifier() and name not in sys.modules else "__main__"


def _loaded(name: str) -> ModuleType | None:
    return sys.modules.get("__main__" if name == _script_name() else name)
