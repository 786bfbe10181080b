"""The folder of a run, study or tournament: naming it, claiming it, and describing a run."""

import json
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

import filelock
import tomli_w

import cardenvs
from cardenvs.core.errors import InputError
from cardenvs.core.files import write_whole
from cardenvs.train.config import Config

_LIBRARIES = ("numpy", "numba", "torch", "stable-baselines3", "sb3-contrib", "gymnasium")
_LOCK = ".lock"
CONFIG = "config.toml"


def _numbered(name: str) -> dict[int, Path]:
    found = ((path.name.removeprefix(f"{name}-"), path) for path in Path("runs").glob(f"{name}-*"))
    return {int(number): path for number, path in found if number.isdecimal()}


def next_folder(game: str) -> Path:
    return Path("runs", f"{game}-{max(_numbered(game), default=0) + 1}")


def latest_folder(game: str) -> Path:
    folders = _numbered(game)
    if not folders:
        raise InputError(f"there is no runs/{game}-N to resume; name the run's folder with --out")
    return folders[max(folders)]


def is_blank(folder: Path) -> bool:
    """Whether it is a folder with at most the hidden files of a run that was stopped at once."""
    return folder.is_dir() and all(
        path.name == _LOCK or path.match(".*.partial") for path in folder.iterdir()
    )


def require_unused(folder: Path, remedy: str = "choose another --out, or add --resume") -> None:
    if folder.exists() and not is_blank(folder):
        raise InputError(f"{folder} is already in use; {remedy}")


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Keep other runs out of the folder. The claim ends with the process, however that ends."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / _LOCK, timeout=0)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"another run is writing to {folder}") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def begun(folder: Path) -> Iterator[None]:
    """`claimed`, for a folder that must be new or empty."""
    require_unused(folder, "choose another --out")
    with claimed(folder):
        require_unused(folder, "choose another --out")  # It may have been used since we looked.
        yield


def config_text(config: Config) -> bytes:
    resolved = config.model_dump(exclude_none=True) | {"options": config.spec().options}
    return tomli_w.dumps(resolved).encode()


def describe_run(folder: Path, config: Config) -> None:
    write_whole(folder / CONFIG, config_text(config))
    versions = {"cardenvs": cardenvs.__version__, "python": platform.python_version()}
    versions |= {library: version(library) for library in _LIBRARIES}
    write_whole(folder / "versions.json", f"{json.dumps(versions, indent=1)}\n".encode())
