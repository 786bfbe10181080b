"""Users' own agents."""

import importlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from cardenvs.agents.base import Agent
from cardenvs.core.errors import InputError
from cardenvs.core.records import Array


def import_factory(name: str) -> Any:
    """The object named by `module:factory`. As with `python -m`, the current folder counts."""
    module_name, _, attribute = name.partition(":")
    here = str(Path.cwd())
    sys.path.insert(0, here)
    try:
        module = importlib.import_module(module_name)
    except (ImportError, ValueError) as error:
        raise InputError(f"cannot import {module_name!r} for {name}: {error}") from error
    finally:
        sys.path.remove(here)
    factory = getattr(module, attribute, None)
    if not callable(factory):
        raise InputError(f"module {module_name!r} has no function or class named {attribute!r}")
    return factory


def check_agent(agent: Any) -> Agent:
    if isinstance(agent, type) or not callable(getattr(agent, "act", None)):
        raise InputError(
            f"an agent must be an object with act(observation, action_mask): {agent!r}"
        )
    return agent  # type: ignore[no-any-return]


class Batched:
    """A user's agent, made to take batches."""

    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self.name = getattr(agent, "name", type(agent).__name__)
        self._act = _ByRows(agent.act)

    def act(self, observation: Array, action_mask: Array) -> Array:
        return self._act(observation, action_mask)


class _ByRows:
    """Gives a user's method whole batches if it takes them, and otherwise one row at a time."""

    def __init__(self, method: Callable[[Array, Array], Any], *each: int) -> None:
        self._method, self._each = method, each
        self._takes_batches: bool | None = None

    def __call__(self, observations: Array, masks: Array) -> Array:
        if self._takes_batches is None:
            self._takes_batches = self._try_batch(observations[[0, 0]], masks[[0, 0]])
        if self._takes_batches:
            return np.asarray(self._method(observations, masks))
        return np.array([self._method(*row) for row in zip(observations, masks, strict=True)])

    def _try_batch(self, observations: Array, masks: Array) -> bool:
        try:
            given = np.asarray(self._method(observations, masks))
            # `mask / mask.sum()` gives a batch the right shape, but not the right sums.
            whole = not self._each or np.allclose(given.sum(axis=-1), 1, atol=1e-3)
            return bool(given.shape == (2, *self._each) and whole)
        except Exception:  # A fault that is not about shapes will come again with the first row.
            return False


def has_probabilities(agent: Agent) -> bool:
    return hasattr(agent.agent if isinstance(agent, Batched) else agent, "probabilities")


def checked_probabilities(agent: Any, observations: Array, masks: Array) -> Array:
    """In float64, with each row's sum exactly 1."""
    if isinstance(agent, Batched):
        ask = _ByRows(agent.agent.probabilities, masks.shape[1])  # type: ignore[attr-defined]
    else:
        ask = agent.probabilities
    given = np.asarray(ask(observations.copy(), masks.copy()), np.float64)
    if given.shape != masks.shape:
        raise InputError(
            f"{agent.name} gave probabilities of shape {given.shape}, not {masks.shape}"
        )
    legal = given * (masks != 0)
    totals = legal.sum(axis=1, keepdims=True)
    if not ((given >= 0).all() and np.allclose([totals[:, 0], given.sum(axis=1)], 1, atol=1e-3)):
        raise InputError(f"{agent.name}'s probabilities must share 1 among the legal actions")
    probabilities: Array = legal / totals
    return probabilities
