"""An agent that samples from a network's policy."""

import os
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from cardenvs.agents.base import PolicyAgent, as_rows, require_turn
from cardenvs.agents.network import Network, onednn
from cardenvs.agents.value_baseline import observed_baselines
from cardenvs.core.compiling import loop
from cardenvs.core.errors import UntrainedRulesWarning
from cardenvs.core.records import Array
from cardenvs.core.stream import Stream, fraction
from cardenvs.specs import Spec

if hasattr(os, "register_at_fork"):
    # A forked worker has none of its parent's OpenMP threads, and would wait for them for ever.
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


class SamplingAgent(PolicyAgent):
    """Draws its actions from a network's logits, or if it is `greedy` takes the highest."""

    greedy = False

    def _logits(self, observations: Array) -> Tensor:
        raise NotImplementedError

    @torch.inference_mode()
    @onednn(False)
    def _probabilities(self, observations: Array, masks: Array) -> Array:
        require_turn(masks)
        return self._among_legal(self._logits(observations), masks)

    def _among_legal(self, logits: Tensor, masks: Array) -> Array:
        logits = logits.where(torch.as_tensor(masks != 0, device=logits.device), -torch.inf)
        if self.greedy:
            best = logits.argmax(dim=1, keepdim=True)
            logits = torch.full_like(logits, -torch.inf).scatter_(1, best, logits.gather(1, best))
        return logits.log_softmax(dim=1).exp().cpu().numpy()

    def _act(self, observations: Array, masks: Array) -> Array:
        return sample(self._probabilities(observations, masks), self._stream)


class NeuralAgent(SamplingAgent):
    """`trained_on` holds the options of each kind of table in the network's training."""

    def __init__(
        self,
        name: str,
        spec: Spec,
        seed: int | None,
        network: Network,
        temperature: float,
        trained_on: Sequence[Mapping[str, Any]],
    ) -> None:
        super().__init__(name, spec, seed)
        self.network = network
        self.temperature = temperature
        self.trained_on = trained_on

    def sit_at(self, spec: Spec) -> None:
        super().sit_at(spec)
        if untrained := " or ".join(self.untrained_for(spec)):
            message = f"{self.name} was not trained for {untrained}, and may play badly"
            warnings.warn(message, UntrainedRulesWarning, stacklevel=3)

    def untrained_for(self, spec: Spec) -> list[str]:
        """The options that lie outside its training, in words."""
        untrained = []
        for option, value in spec.options.items():
            met = sorted({table[option] for table in self.trained_on if option in table})
            between = type(value) is int and met and met[0] <= value <= met[-1]
            if met and value not in met and not between:
                untrained.append(f"{option}={value} (only for {', '.join(map(str, met))})")
        return untrained

    @torch.inference_mode()
    @onednn(False)
    def value(self, observation: ArrayLike) -> float | Array:
        """The reward that the seat to act can expect, if every seat plays as this agent does."""
        observations = as_rows("observation", observation, self.spec.layout.size, np.float32)
        learnt = self.network(observations)[1].cpu().numpy()
        baselines, scales = observed_baselines(
            self.spec, observations, self.network.encoder.constants
        )
        values: Array = baselines + scales * learnt
        return values.item() if np.ndim(observation) == 1 else values

    def _logits(self, observations: Array) -> Tensor:
        logits: Tensor = self.network(observations)[0]
        return logits / self.temperature


def sample(probabilities: Array, stream: Stream) -> Array:
    """One action from each row. An action of probability 0 is never drawn."""
    actions = np.zeros(len(probabilities), np.int64)
    _sample_each(probabilities, stream, actions)
    if len(actions) and actions.min() < 0:
        raise FloatingPointError("the network has diverged: its probabilities are not numbers")
    return actions


@loop()
def _sample_each(probabilities: Array, stream: Stream, actions: Array) -> None:
    for i in range(len(probabilities)):
        left, choice = fraction(stream), -1
        for action in range(probabilities.shape[1]):
            chance = probabilities[i, action]
            choice = action if (left >= 0) & (chance > 0) else choice
            left -= chance
        actions[i] = choice
