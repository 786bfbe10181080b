"""Which agents each game has."""

from pathlib import Path

from cardenvs.agents.kit import kit
from cardenvs.registry import GAMES

NEED_CHAMPION = ("champion", "guided")
GUIDED = "guided:"
"""Before a policy's name, it names the search that the policy guides."""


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


def is_reserved(name: str) -> bool:
    """Whether it means one of these agents, even where there is a file of the same name."""
    return any(name in names(game) for game in GAMES)


def sb3_files(name: str) -> list[Path]:
    """The model's zip in `sb3:model.zip+statistics.pkl`, and the statistics if there are any."""
    model, plus, statistics = name.removeprefix("sb3:").partition(".zip+")
    return [Path(f"{model}.zip"), Path(statistics)] if plus else [Path(model)]
