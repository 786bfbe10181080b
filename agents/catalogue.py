"""Which agents each game has. They live in the folder here that has the game's name."""

import importlib
import importlib.util
from functools import cache
from typing import Any


@cache
def game_module(game: str, role: str = "") -> Any:
    """A game's folder of agents, or one module in it. None if there is no such thing."""
    name = f"cardenvs.agents.{game}"
    if role and not game_module(game):
        return None
    name += f".{role}" if role else ""
    return importlib.import_module(name) if importlib.util.find_spec(name) else None


def rules(game: str) -> tuple[str, ...]:
    return getattr(game_module(game), "RULES", ())


def baselines(game: str) -> tuple[str, ...]:
    """The scripted agents, weakest first."""
    return ("random", *rules(game))


def names(game: str) -> tuple[str, ...]:
    return baselines(game) + getattr(game_module(game), "STRONG", ())
