"""The files that describe a run."""

import json
import platform
from importlib.metadata import version
from pathlib import Path

import tomli_w

import cardenvs
from cardenvs.core.files import write_whole
from cardenvs.train.config import Config

_LIBRARIES = ("numpy", "numba", "torch", "stable-baselines3", "sb3-contrib", "gymnasium")
CONFIG = "config.toml"


def config_text(config: Config) -> bytes:
    resolved = config.model_dump(exclude_none=True) | {"options": config.spec().options}
    return tomli_w.dumps(resolved).encode()


def describe_run(folder: Path, config: Config) -> None:
    write_whole(folder / CONFIG, config_text(config))
    versions = {"cardenvs": cardenvs.__version__, "python": platform.python_version()}
    versions |= {library: version(library) for library in _LIBRARIES}
    write_whole(folder / "versions.json", f"{json.dumps(versions, indent=1)}\n".encode())
