"""The files that describe a run, and finding the run and the config with which to resume."""

import platform
from collections.abc import Mapping
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

import tomli_w

import cardenvs
from cardenvs.agents.catalogue import pinned
from cardenvs.configs.training import Config, is_shipped, read_config
from cardenvs.core import folders
from cardenvs.core.errors import InputError
from cardenvs.core.files import read_json, write_json, write_whole
from cardenvs.core.settings import Settings
from cardenvs.train.migrations import upgrade_config
from cardenvs.workers.job_files import checksum

CONFIG = "config.toml"
MAY_CHANGE = (
    *("steps", "minutes", "device", "threads"),
    *("check_every", "check_games", "keep_policies"),
)
_ORIGIN, _FORMAT = "origin.json", 1
_LIBRARIES = ("numpy", "numba", "torch", "stable-baselines3", "sb3-contrib", "gymnasium")

Source = str | PathLike[str]


class _Origin(Settings):
    """What a run was made from. The first runs of the package have none."""

    format: int = _FORMAT
    source: str
    """The shipped config's name, or the file's path."""
    values: dict[str, Any]
    """What that held. Against these, later edits show."""
    checksums: dict[str, int]
    """Of each opponent's files."""


def config_text(config: Config) -> bytes:
    return tomli_w.dumps({k: v for k, v in _values(config).items() if v is not None}).encode()


def describe_run(folder: Path, config: Config) -> None:
    write_whole(folder / CONFIG, config_text(config))
    versions = {"cardenvs": cardenvs.__version__, "python": platform.python_version()}
    write_json(folder / "versions.json", versions | {name: version(name) for name in _LIBRARIES})


def note_origin(folder: Path, source: Source, given: Config, config: Config) -> None:
    """`given` is what `source` holds. A shipped name never replaces what a run began with."""
    if not (is_shipped(source) and (folder / CONFIG).exists()):
        origin = _Origin(
            source=_name(source),
            values=given.model_dump(mode="json"),
            checksums={name: checksum(name) for name in config.pool()},
        )
        write_json(folder / _ORIGIN, origin.model_dump())


def latest_run(source: Source, game: str) -> Path:
    """The latest from this source, or else the latest that can be told from no other."""
    runs = {folder: _read_origin(folder) for folder in reversed(folders.numbered(game))}
    own = [folder for folder, origin in runs.items() if origin and origin.source == _name(source)]
    others = [folder for folder, origin in runs.items() if not origin or is_shipped(source)]
    if not own and not others:
        raise InputError(
            f"there is no runs/{game}-N from {source} to resume; name the run's folder with --out"
        )
    return (own or others)[0]


def resumed_config(
    folder: Path, source: Source, given: Config, changes: Mapping[str, Any]
) -> Config:
    """The stored one, with any edits to the source since it was last read, and then `changes`."""
    if not (folder / CONFIG).is_file():
        if folders.is_blank(folder, _ORIGIN):  # It was stopped before it had written anything.
            return pinned(given.changed(changes))
        raise InputError(f"there is no run to resume in {folder}")
    (saved, champion), origin = upgrade_config(read_config(folder / CONFIG)), _read_origin(folder)
    if saved.game != given.game:
        raise InputError(f"the run in {folder} is for {saved.game}, not for {given.game}")
    edits = {}
    if origin and not is_shipped(source):
        then = _values(Config.check(origin.values, f"{folder / _ORIGIN} key"))
        edits = {key: value for key, value in _values(given).items() if value != then[key]}
        if "options" in edits:
            edits["options"] = saved.options | dict(
                edits["options"].items() - then["options"].items()
            )
        if "steps" in edits:
            edits["minutes"] = given.minutes
    if saved.start_from:  # That gave the network's shape, whatever these said.
        changes = {k: v for k, v in changes.items() if k not in ("layers", "move_width")}
    config = Config.check(saved.model_dump() | edits, "config key")
    # With the variants named, an option that is only given again changes no table.
    config = config.changed({"variants": config.variants, **changes})
    if config.bfloat16 is None:  # It was chosen as the run began.
        config = config.changed({"bfloat16": saved.bfloat16})
    config = pinned(config, champion)  # Named again, `champion` is the one that it began with.
    before = _values(saved)
    for key, value in _values(config).items():
        if value != before[key] and key not in MAY_CHANGE:
            raise InputError(
                f"a resumed run cannot change {key} from {before[key]!r};"
                f" it can change {', '.join(MAY_CHANGE)}"
            )
    config.require_imported(folder / CONFIG, given.changed(changes).code())
    for name, number in origin.checksums.items() if origin else ():
        if checksum(name) != number:
            raise InputError(
                f"the opponent {name} has changed since the run in {folder} began: put it back,"
                f" or begin a new run with start_from={folder}"
            )
    return config


def _values(config: Config) -> dict[str, Any]:
    return config.model_dump() | {"options": config.spec().options}


def _name(source: Source) -> str:
    if is_shipped(source):
        return str(source)
    path, here = Path(source).resolve(), Path.cwd()
    return f"./{path.relative_to(here).as_posix()}" if path.is_relative_to(here) else str(path)


def _read_origin(folder: Path) -> _Origin | None:
    if not (path := folder / _ORIGIN).exists():
        return None
    return _Origin.check(read_json(path, "a run's origin", _FORMAT), f"{path} key")
