"""Users' own agents."""

import importlib
import sys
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
        raise InputError(f"cannot import {module_name!r} for the agent {name}: {error}") from error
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
    """Gives a user's agent whole batches if it takes them, and otherwise one row at a time."""

    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self.name = getattr(agent, "name", type(agent).__name__)
        self._takes_batches: bool | None = None

    def act(self, observation: Array, action_mask: Array) -> Array:
        if self._takes_batches is None:
            self._takes_batches = self._try_batch(observation[[0, 0]], action_mask[[0, 0]])
        if self._takes_batches:
            return np.asarray(self.agent.act(observation, action_mask))
        return np.array(
            [self.agent.act(*row) for row in zip(observation, action_mask, strict=True)]
        )

    def _try_batch(self, observations: Array, masks: Array) -> bool:
        try:
            return bool(np.shape(self.agent.act(observations, masks)) == (len(masks),))
        except Exception:  # A fault that is not about shapes will come again with the first row.
            return False
