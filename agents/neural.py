"""An agent that samples from a network's policy."""

import numpy as np
import torch
from numpy.typing import ArrayLike

from cardenvs.agents.appraising import observed_standings
from cardenvs.agents.base import PolicyAgent, as_rows, refuse
from cardenvs.agents.network import Network, log_probabilities
from cardenvs.core.compiling import loop
from cardenvs.core.records import Array
from cardenvs.core.stream import Stream, fraction
from cardenvs.specs import Spec


class NeuralAgent(PolicyAgent):
    def __init__(
        self, name: str, spec: Spec, seed: int | None, network: Network, temperature: float = 1.0
    ) -> None:
        super().__init__(name, spec, seed)
        self.network = network
        self.temperature = temperature

    @torch.inference_mode()
    def value(self, observation: ArrayLike) -> float | Array:
        """The reward that the seat to act can expect, if every seat plays as this agent does."""
        observations = as_rows("observation", observation, self.spec.layout.size, np.float32)
        forecasts, swings = observed_standings(self.spec, observations)
        values: Array = forecasts + swings * self.network(observations)[1].cpu().numpy()
        return values.item() if np.ndim(observation) == 1 else values

    @torch.inference_mode()
    def _probabilities(self, observations: Array, masks: Array) -> Array:
        playable = masks.any(axis=1)
        refuse(-1 if playable.all() else int(playable.argmin()), masks)
        logits = self.network(observations)[0] / self.temperature
        return log_probabilities(logits, masks != 0).exp().cpu().numpy()

    def _act(self, observations: Array, masks: Array) -> Array:
        return sample(self._probabilities(observations, masks), self._stream)


def sample(probabilities: Array, stream: Stream) -> Array:
    """One action from each row. An action of probability 0 is never drawn."""
    actions = np.zeros(len(probabilities), np.int64)
    _sample_each(probabilities, stream, actions)
    return actions


@loop()
def _sample_each(probabilities: Array, stream: Stream, actions: Array) -> None:
    for i in range(len(probabilities)):
        left, choice = fraction(stream), 0
        for action in range(probabilities.shape[1]):
            chance = probabilities[i, action]
            choice = action if (left >= 0) & (chance > 0) else choice
            left -= chance
        actions[i] = choice
