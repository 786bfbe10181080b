"""Scripted, search and neural agents. Each plays from its observation and mask alone."""

import os
import re
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from cardenvs.agents.base import Agent, BaseAgent
from cardenvs.agents.catalogue import baselines, game_module, names, yardstick
from cardenvs.agents.foreign import Batched, check_agent, import_factory
from cardenvs.agents.scripted import ScriptedAgent
from cardenvs.agents.search import SearchAgent
from cardenvs.agents.uniform import RandomAgent
from cardenvs.core.errors import InputError, needs_extra, unknown
from cardenvs.core.stream import check_seed
from cardenvs.specs import Spec

__all__ = [
    "Agent",
    "AgentLike",
    "baselines",
    "listed",
    "load",
    "name_of",
    "names",
    "seat_at",
    "yardstick",
]

AgentLike = str | PathLike[str] | Agent


def load(
    name: str | PathLike[str],
    game: str,
    seed: int | None = None,
    *,
    budget: int | None = None,
    **options: Any,
) -> Any:
    """An agent from its name, a run folder, a policy file, `module:factory` or `sb3:path.zip`.

    `budget` is for `search`. The name `search:5000` gives it too.
    """
    if not isinstance(name, str | PathLike):
        raise InputError(f"an agent's name must be a string or a path, not {name!r}")
    spec, label = Spec(game, options), str(name)
    check_seed(seed)
    known = names(game) if isinstance(name, str) else ()  # A Path is never an agent's name.
    if "search" in known and (search := re.fullmatch(r"search(?::(\d+))?", label)):
        return SearchAgent(label, spec, seed, int(search[1]) if search[1] else budget)
    if budget is not None:
        raise InputError(f"only search takes a budget, and {label} does not")
    if label in known:
        if label == "random":
            return RandomAgent(label, spec, seed)
        if label == "champion":
            weights = Path(game_module(game).__file__).with_name("champion.json")
            return _load_neural(label, weights, spec, seed)
        return ScriptedAgent(label, spec, seed, game_module(game, label).__name__)
    if label.startswith("sb3:"):
        with needs_extra("train"):
            from cardenvs.agents.sb3 import SB3Agent, unpickle_policy

        return SB3Agent(label, spec, seed, unpickle_policy(Path(label.removeprefix("sb3:"))))
    if label.endswith(".zip"):
        raise InputError(f"loading an SB3 zip runs code from it; if you trust it, say sb3:{label}")
    if os.path.exists(label):  # noqa: PTH110 (Path raises for names that no file could have)
        return _load_neural(label, Path(label), spec, seed)
    if re.fullmatch(r"\w[\w.]*:\w+", label):
        return check_agent(import_factory(label)(game, seed=seed, **options))
    others = ("a run folder", "a policy file", "module:factory", "sb3:path.zip")
    raise unknown(f"{game} agent", label, names(game) + others)


def _load_neural(name: str, path: Path, spec: Spec, seed: int | None) -> Agent:
    with needs_extra("train"):
        from cardenvs.agents.policies import load_policy

    return load_policy(name, path, spec, seed)


def seat_at(agent: AgentLike, game: str, seed: int | None, **options: Any) -> Agent:
    """A name, an agent or an SB3 model, checked against the game and ready for batches."""
    if isinstance(agent, str | PathLike):
        agent = load(agent, game, seed, **options)
    elif isinstance(agent, BaseAgent):
        agent.sit_at(Spec(game, options))
        agent = agent.seeded(seed)
    elif hasattr(agent, "policy") and not hasattr(agent, "act"):
        with needs_extra("train"):
            from cardenvs.agents.sb3 import SB3Agent

        agent = SB3Agent(name_of(agent), Spec(game, options), seed, agent.policy)
    return agent if isinstance(agent, BaseAgent) else Batched(check_agent(agent))


def listed(name: str, given: Iterable[AgentLike] | AgentLike) -> list[AgentLike]:
    """One agent or several, as a list that is not empty."""
    try:
        players: list[Any] = [given] if isinstance(given, str) else list(given)  # type: ignore[arg-type]
    except TypeError:
        players = [given]
    if players:
        return players
    raise InputError(f"{name} must name at least one agent")


def name_of(agent: AgentLike) -> str:
    if isinstance(agent, str | PathLike):
        return str(agent)
    return str(getattr(agent, "name", type(agent).__name__))
