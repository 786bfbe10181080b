"""Drawing actions from their probabilities."""

import numpy as np

from cardenvs.core.compiling import inlined, loop
from cardenvs.core.records import Array
from cardenvs.core.stream import Stream, fraction


def sample(probabilities: Array, stream: Stream) -> Array:
    """One action from each row. An action of probability 0 is never drawn."""
    actions = np.zeros(len(probabilities), np.int64)
    _sample_each(probabilities, stream, actions)
    if len(actions) and actions.min() < 0:
        raise FloatingPointError("the network has diverged: its probabilities are not numbers")
    return actions


@inlined
def draw(probabilities: Array, stream: Stream) -> int:
    """One action, or -1 if none has a chance."""
    left, choice = fraction(stream), -1
    for action in range(len(probabilities)):
        chance = probabilities[action]
        choice = action if (left >= 0) & (chance > 0) else choice
        left -= chance
    return choice


@loop()
def _sample_each(probabilities: Array, stream: Stream, actions: Array) -> None:
    for i in range(len(probabilities)):
        actions[i] = draw(probabilities[i], stream)
