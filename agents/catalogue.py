"""Which agents each game has.

Our own games' live in the folders here. An outside game's live in its module's `agents` package.
"""

import importlib
import importlib.util
from functools import cache
from pathlib import Path
from typing import Any

from cardenvs.core.errors import one_of
from cardenvs.registry import GAMES


class BuiltIn(str):
    """The name of one of these agents, which a run of the same name cannot be mistaken for."""


@cache
def game_module(game: str, role: str = "") -> Any:
    """A game's folder of agents, or one module in it. None if there is no such thing."""
    if role and not game_module(game):
        return None
    home = GAMES[game]
    home = f"cardenvs.agents.{game}" if home.startswith("cardenvs.") else f"{home}.agents"
    name = f"{home}.{role}" if role else home
    is_folder = hasattr(importlib.import_module(name.rpartition(".")[0]), "__path__")
    return importlib.import_module(name) if is_folder and importlib.util.find_spec(name) else None


def baselines(game: str) -> tuple[str, ...]:
    """The scripted agents, weakest first."""
    rules = getattr(game_module(one_of("game", game, GAMES)), "RULES", ())
    return tuple(map(BuiltIn, ("random", *rules)))


def yardstick(game: str) -> str:
    """The strongest scripted agent, which is the default opponent."""
    return baselines(game)[-1]


def names(game: str) -> tuple[str, ...]:
    return baselines(game) + tuple(map(BuiltIn, getattr(game_module(game), "STRONG", ())))


def is_reserved(name: str) -> bool:
    """Whether it means one of these agents, even where there is a file of the same name."""
    return any(name in names(game) for game in GAMES)


def sb3_files(name: str) -> list[Path]:
    """The model's zip in `sb3:model.zip+statistics.pkl`, and the statistics if there are any."""
    model, plus, statistics = name.removeprefix("sb3:").partition(".zip+")
    return [Path(f"{model}.zip"), Path(statistics)] if plus else [Path(model)]
