"""A mixed strategy: one of several agents, drawn afresh for each episode."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cardenvs.agents.base import Player, PolicyAgent
from cardenvs.agents.pools import OpponentPool
from cardenvs.agents.sampling import sample
from cardenvs.core.errors import InputError
from cardenvs.core.records import Array
from cardenvs.core.stream import new_stream


class Mixture(PolicyAgent):
    """Draws one member as each episode begins, and plays as that member to its end.

    Args:
        members: Each member's weight. They are agents of ours that have `probabilities`.
        seed: For the draws, and the members' moves.
    """

    batched = False

    def __init__(self, members: Mapping[Any, float], seed: int | None = None) -> None:
        self._pool = OpponentPool(members)
        self.members: list[Any] = self._pool.agents
        if not all(isinstance(each, PolicyAgent) and each.batched for each in self.members):
            raise InputError("a mixture's members must be networks or scripted agents of ours")
        super().__init__("mixture", next(iter(members)).spec, seed)
        self.shares = np.array([*members.values()], float) / sum(members.values())
        self._drawn: Array | None = None

    def reset(self) -> None:
        """Begin a new episode."""
        self._drawn = None

    def player(self, name: str) -> Player:
        return _MixturePlayer(self, name)

    def averaged(self) -> "_Averaged":
        return _Averaged(self)

    def draw(self, episodes: int) -> Array:
        self._stream = new_stream(int(self._stream[0]), "mixture")
        return self._pool.pick(np.random.default_rng(self._stream).random(episodes))

    def probabilities_of(self, drawn: Array, observations: Array, masks: Array) -> Array:
        probabilities = np.empty(masks.shape, np.float32)
        for number in np.unique(drawn):
            own = drawn == number
            probabilities[own] = self.members[number].probabilities(observations[own], masks[own])
        return probabilities

    def _probabilities(self, observations: Array, masks: Array) -> Array:
        if len(masks) != 1:
            raise InputError("a mixture remembers its draw, so it takes one observation at a time")
        self._drawn = self.draw(1) if self._drawn is None else self._drawn
        return self.probabilities_of(self._drawn, observations, masks)

    def _act(self, observations: Array, masks: Array) -> Array:
        return self.sample(self._probabilities(observations, masks))

    def sample(self, probabilities: Array) -> Array:
        return sample(probabilities, self._stream)


class _Averaged:
    """A mixture that draws its member afresh for each move, and so need not remember it."""

    def __init__(self, mixture: Mixture) -> None:
        self._mixture = mixture

    def probabilities(self, observations: Array, masks: Array) -> Array:
        each = [member.probabilities(observations, masks) for member in self._mixture.members]
        return np.asarray(np.average(each, axis=0, weights=self._mixture.shares))


class _MixturePlayer(Player):
    """The same members for all slots, and a draw for each."""

    remembers = True
    agent: Mixture

    def __init__(self, agent: Mixture, name: str) -> None:
        super().__init__(agent, name)
        self._drawn = np.zeros(0, np.int64)

    def begin(self, slots: Array) -> None:
        lacking = max(slots.max(initial=-1) + 1 - len(self._drawn), 0)
        self._drawn = np.pad(self._drawn, (0, lacking))
        self._drawn[slots] = self.agent.draw(len(slots))

    def act(self, observations: Array, masks: Array, slots: Array, *_: Any) -> Array:
        return self.agent.sample(self.probabilities(observations, masks, slots))

    def probabilities(self, observations: Array, masks: Array, slots: Array, *_: Any) -> Array:
        return self.agent.probabilities_of(self._drawn[slots], observations, masks)
