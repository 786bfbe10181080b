"""Importing the modules that a user names."""

import importlib
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from cardenvs.core.errors import InputError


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
    found = getattr(import_module(module), attribute, None)
    if not callable(found):
        raise InputError(f"module {module!r} has no function or class named {attribute!r}")
    return found
