"""What every agent of ours shares: checked input, one observation or many, and a random stream."""

import copy
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from cardenvs.core.errors import InputError
from cardenvs.core.records import Array, as_array
from cardenvs.core.stream import new_stream
from cardenvs.specs import Spec


class Agent(Protocol):
    """All that a user's own agent needs."""

    def act(self, observation: Any, action_mask: Any) -> Any:
        """1-D arrays give one action, and 2-D arrays an action for each row."""


class BaseAgent:
    def __init__(self, name: str, spec: Spec, seed: int | None) -> None:
        self.name = name
        self.spec = spec
        self._stream = new_stream(seed, "agent")

    def __repr__(self) -> str:
        return f"<agent {self.name} for {self.spec.name}>"

    def sit_at(self, spec: Spec) -> None:
        """Refuse a table of another game."""
        if spec.name != self.spec.name:
            raise InputError(f"{self.name} is an agent for {self.spec.name}, not for {spec.name}")

    def act(self, observation: ArrayLike, action_mask: ArrayLike) -> Any:
        """1-D arrays give one action, and 2-D arrays an action for each row."""
        observations, masks, single = self._rows(observation, action_mask)
        actions = self._act(observations, masks)
        return actions.item() if single else actions

    def seeded(self, seed: int | None) -> Self:
        """This agent with a random stream of its own."""
        twin = copy.copy(self)
        twin._stream = new_stream(seed, "agent")
        return twin

    def _act(self, observations: Array, masks: Array) -> Array:
        raise NotImplementedError

    def _rows(self, observation: ArrayLike, action_mask: ArrayLike) -> tuple[Array, Array, bool]:
        """Both as the 2-D arrays that kernels take, and whether they were 1-D."""
        observations = as_rows("observation", observation, self.spec.layout.size, np.float32)
        masks = as_rows("action_mask", action_mask, len(self.spec.actions), np.int8)
        if len(observations) != len(masks):
            raise InputError(f"got {len(observations)} observations but {len(masks)} action masks")
        return observations, masks, np.ndim(observation) == 1


class PolicyAgent(BaseAgent):
    """An agent that can say how likely it is to take each action."""

    def probabilities(self, observation: ArrayLike, action_mask: ArrayLike) -> Array:
        observations, masks, single = self._rows(observation, action_mask)
        probabilities = self._probabilities(observations, masks)
        return probabilities[0] if single else probabilities

    def _probabilities(self, observations: Array, masks: Array) -> Array:
        raise NotImplementedError


def as_rows(name: str, given: ArrayLike, width: int, dtype: type[np.generic]) -> Array:
    array = as_array(name, given)
    if array.dtype.kind not in "biuf" or array.ndim not in (1, 2) or array.shape[-1] != width:
        raise InputError(
            f"{name} must be numbers of shape ({width},) or (N, {width}),"
            f" not {array.dtype} of shape {array.shape}"
        )
    if array.dtype != dtype:
        if dtype is np.int8 and not np.isfinite(array).all():
            raise InputError(f"{name} must be 0s and 1s, but holds NaN or infinity")
        array = (array != 0).view(np.int8) if dtype is np.int8 else array.astype(dtype)
    return np.ascontiguousarray(array[None] if array.ndim == 1 else array)


def refuse(row: int, masks: Array | None = None) -> None:
    """Raise for the row at which a kernel stopped, if it did. Kernels give -1 when all is well."""
    if row < 0:
        return
    if masks is not None and not masks[row].any():
        raise InputError(f"action_mask allows no action (row {row}): it is not this seat's turn")
    raise InputError(f"the observation and action_mask cannot come from this game (row {row})")


def require_turn(masks: Array) -> None:
    playable = masks.any(axis=1)
    refuse(-1 if playable.all() else int(playable.argmin()), masks)
