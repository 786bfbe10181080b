"""Which agents each game has.

Our own games' live in the folders here. An outside game's live in its module's `agents` package.
"""

import importlib
import importlib.util
from functools import cache
from typing import Any

from cardenvs.core.errors import one_of
from cardenvs.registry import GAMES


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
    return ("random", *getattr(game_module(one_of("game", game, GAMES)), "RULES", ()))


def yardstick(game: str) -> str:
    """The strongest scripted agent, which is the default opponent."""
    return baselines(game)[-1]


def names(game: str) -> tuple[str, ...]:
    return baselines(game) + getattr(game_module(game), "STRONG", ())


def is_reserved(name: str) -> bool:
    """Whether it means one of these agents, even where there is a file of the same name."""
    return any(name in names(game) for game in GAMES)
