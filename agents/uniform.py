"""The `random` agent."""

import numpy as np

from cardenvs.agents.base import PolicyAgent, refuse
from cardenvs.core.compiling import loop
from cardenvs.core.records import Array
from cardenvs.core.sets import read_flags
from cardenvs.core.stream import Stream, choose


class RandomAgent(PolicyAgent):
    """Plays uniformly among the legal actions."""

    def _act(self, observations: Array, masks: Array) -> Array:
        actions = np.empty(len(masks), np.int64)
        refuse(_choose_each(masks, self._stream, actions), masks)
        return actions

    def _probabilities(self, observations: Array, masks: Array) -> Array:
        legal = masks != 0
        counts = legal.sum(axis=1, keepdims=True)
        refuse(-1 if counts.all() else int(counts.argmin()), masks)
        probabilities: Array = legal / counts
        return probabilities


@loop()
def _choose_each(masks: Array, stream: Stream, actions: Array) -> int:
    for i in range(len(masks)):
        legal = read_flags(masks[i])
        if not legal:
            return i
        actions[i] = choose(stream, legal)
    return -1
