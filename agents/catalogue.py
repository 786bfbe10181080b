"""Which agents each game has."""

import re
from pathlib import Path

from cardenvs.agents.kit import kit
from cardenvs.configs.training import Config
from cardenvs.registry import GAMES

NEED_CHAMPION = ("champion", "guided")
GUIDED = "guided:"
"""Before a policy's name, it names the search that the policy guides."""
_VERSIONLESS = re.compile(r"(builtin:)?(champion|guided)(?:(?<=guided)(:\d+))?")


class BuiltIn(str):
    """The name of one of these agents, which a run of the same name cannot be mistaken for."""


def baselines(game: str) -> tuple[str, ...]:
    """The scripted agents, weakest first."""
    return tuple(map(BuiltIn, ("random", *kit(game).rules)))


def yardstick(game: str) -> str:
    """The strongest scripted agent, which is the default opponent."""
    return baselines(game)[-1]


def names(game: str) -> tuple[str, ...]:
    strong = ["search"] * bool(kit(game).search) + [*NEED_CHAMPION] * bool(kit(game).champion)
    return (*baselines(game), *map(BuiltIn, strong))


def champions(game: str) -> tuple[Path, ...]:
    """Their policy files, by version. The last is `champion`."""
    parts = kit(game)
    return (*parts.former_champions, parts.champion) if parts.champion else ()


def every_name(game: str) -> tuple[str, ...]:
    """`names`, and those that give a champion's version, which never change their meaning."""
    versions = range(len(champions(game)))
    return (*names(game), *(f"{kind}_v{n}" for kind in NEED_CHAMPION for n in versions))


def pinned_name(name: str, game: str, version: int | None = None) -> str:
    """The name with a version of the champion, by default the latest, if it needs one."""
    whole = re.sub(r"^guided:(builtin:)?champion$", "builtin:guided", name)
    found, latest = _VERSIONLESS.fullmatch(whole), len(champions(game)) - 1
    # Where a new run could mean a folder, it is left for loading to refuse.
    if not found or latest < 0 or (version is None and is_run(name)):
        return name
    prefix, kind, budget = found.groups("")
    versioned = f"{kind}_v{latest if version is None else version}"
    return f"{'builtin:' if is_run(versioned) else prefix}{versioned}{budget}"


def pinned(config: Config, version: int | None = None) -> Config:
    """The config to store, with `pinned_name` for each agent.

    So a stored one without versions dates from when every game had only its first champion.
    """

    def pin(name: str) -> str:
        return pinned_name(name, config.game, version)

    opponent = config.opponent
    if isinstance(opponent, dict):
        opponent = dict.fromkeys(map(pin, opponent), 0.0)
        for name, weight in config.pool().items():
            opponent[pin(name)] += weight
    elif opponent:
        opponent = pin(opponent) if isinstance(opponent, str) else [*map(pin, opponent)]
    start = config.start_from and pin(config.start_from)
    return config.model_copy(update={"opponent": opponent, "start_from": start})


def is_run(name: str) -> bool:
    """A run of the user's comes before a champion's version of the same name."""
    return Path(name, "policy.json").exists()


def is_reserved(name: str) -> bool:
    """Whether it means one of these agents, even where there is a file of the same name."""
    return any(name in (names if is_run(name) else every_name)(game) for game in GAMES)


def sb3_files(name: str) -> list[Path]:
    """The model's zip in `sb3:model.zip+statistics.pkl`, and the statistics if there are any."""
    model, plus, statistics = name.removeprefix("sb3:").partition(".zip+")
    return [Path(f"{model}.zip"), Path(statistics)] if plus else [Path(model)]
