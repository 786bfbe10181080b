"""Users' own agents. Unless one says that it is `batched`, it may remember, and is copied."""

import copy
import inspect
import random
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from cardenvs.agents.base import Agent, BaseAgent, Player
from cardenvs.core.errors import InputError, one_of
from cardenvs.core.records import Array
from cardenvs.history import History
from cardenvs.specs import ENCODINGS

_IF_BATCHED = "if it takes only batches, give it the attribute batched = True"


def check_agent(agent: Any) -> Agent:
    if isinstance(agent, type) or not callable(getattr(agent, "act", None)):
        raise InputError(
            f"an agent must be an object with act(observation, action_mask): {agent!r}"
        )
    return agent  # type: ignore[no-any-return]


def declared_encoding(agent: Any, name: str) -> str:
    """An `encoding` that is no string, such as a network's layer, is the agent's own business."""
    declared = getattr(agent, "encoding", None)
    return one_of(f"{name} encoding", declared, ENCODINGS) if isinstance(declared, str) else "raw"


def call_factory(
    factory: Callable[..., Any], name: str, game: str, seed: int | None, options: Mapping[str, Any]
) -> Any:
    try:
        inspect.signature(factory).bind(game, seed=seed, **options)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"as a factory of agents, {name} must take (game, seed, **options): {error}"
        ) from None
    return factory(game, seed=seed, **options)


class Copies(Player):
    """Each slot has an agent of its own from `make(seed)`, which is asked one row at a time."""

    remembers = True

    def __init__(self, agent: Agent, name: str, seed: int, make: Callable[[int], Agent]) -> None:
        super().__init__(agent, name)
        self._seed, self._make = seed, make
        self._copies: dict[int, Any] = {}
        self._has_moved = False

    def begin(self, slots: Array) -> None:
        for slot in slots.tolist():
            if slot not in self._copies:
                seed = np.random.SeedSequence([self._seed, slot]).generate_state(1)[0] >> 1
                self._copies[slot] = self._make(int(seed))
            if hasattr(self._copies[slot], "reset"):
                self._copies[slot].reset()

    def act(self, observations: Array, masks: Array, slots: Array, *history: History) -> Array:
        rows = _one_by_one(slots, observations, masks, *history)
        try:
            actions = [self._copies[slot].act(*given) for slot, *given in rows]
        except (IndexError, TypeError, ValueError) as error:  # As arrays of the wrong shape raise.
            if self._has_moved:
                raise
            raise InputError(
                f"the agent {self.name} failed on a single observation"
                f" ({type(error).__name__}: {error}); {_IF_BATCHED}"
            ) from error
        except Exception as error:
            if not self._has_moved:
                error.add_note(f"{self.name} was given a single observation; {_IF_BATCHED}")
            raise
        self._has_moved = True
        return np.array([each if type(each) is int else self._number(each) for each in actions])

    def probabilities(
        self, observations: Array, masks: Array, slots: Array, *history: History
    ) -> Any:
        rows = _one_by_one(slots, observations, masks, *history)
        return [self._copies[slot].probabilities(*given) for slot, *given in rows]

    def _number(self, action: Any) -> Any:
        try:
            return action.item()  # From NumPy or torch.
        except (AttributeError, RuntimeError, ValueError):
            given = " ".join(repr(action).split())
            raise InputError(
                f"the agent {self.name} must give one action for one observation,"
                f" not {given:.60}; {_IF_BATCHED}"
            ) from None


def _one_by_one(
    slots: Array, observations: Array, masks: Array, *history: History
) -> Iterator[tuple[Any, ...]]:
    unpadded = ([row[:length] for row, length in zip(*each, strict=True)] for each in history)
    return zip(slots.tolist(), observations, masks, *unpadded, strict=True)


def copier(agent: Agent, name: str) -> Callable[[int], Agent]:
    """Makes copies of the agent as it is now. The original never plays."""
    try:
        return partial(_reseeded_copy, copy.deepcopy(agent))
    except Exception as error:
        raise InputError(
            f"each seat needs its own {name}, which cannot be copied ({error}): give a factory,"
            " such as module:factory, or batched = True if it has no memory"
        ) from None


def _reseeded_copy(agent: Agent, seed: int) -> Agent:
    """Copies that all made the same random draws would be one sample, counted many times."""
    parts: dict[int, Any] = {}
    twin = copy.deepcopy(agent, parts)
    torch = sys.modules.get("torch")  # No agent has its generators unless it has been imported.
    for part in parts.values():
        if isinstance(part, np.random.Generator):
            bits = part.bit_generator
            bits.state = type(bits)([seed, int(part.integers(2**63))]).state
        elif isinstance(part, np.random.RandomState):
            part.seed([seed, part.randint(2**31)])
        elif isinstance(part, random.Random):
            part.seed(seed + part.getrandbits(64))
        elif torch and isinstance(part, torch.Generator):
            part.manual_seed(seed ^ part.initial_seed())
        elif isinstance(part, BaseAgent):
            part.branch(seed)
    return twin


def checked_probabilities(given: Any, masks: Array, name: str) -> Array:
    """In float64, with each row's sum exactly 1."""
    given = np.asarray(given, np.float64)
    if given.shape != masks.shape:
        raise InputError(f"{name} gave probabilities of shape {given.shape}, not {masks.shape}")
    legal = given * (masks != 0)
    totals = legal.sum(axis=1, keepdims=True)
    if not ((given >= 0).all() and np.allclose([totals[:, 0], given.sum(axis=1)], 1, atol=1e-3)):
        raise InputError(f"{name}'s probabilities must share 1 among the legal actions")
    probabilities: Array = legal / totals
    return probabilities
