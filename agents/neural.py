"""An agent that samples from a network's policy."""

import os
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from cardenvs.agents.architecture import Architecture
from cardenvs.agents.base import PolicyAgent, as_rows, require_turn
from cardenvs.agents.networks import onednn
from cardenvs.agents.sampling import sample
from cardenvs.agents.value_baseline import observed_baselines
from cardenvs.core.errors import UntrainedRulesWarning
from cardenvs.core.records import Array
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
        return logits.softmax(dim=1).cpu().numpy()

    def _act(self, observations: Array, masks: Array) -> Array:
        return sample(self._probabilities(observations, masks), self._stream)


class NeuralAgent(SamplingAgent):
    """The agent of a network. `new_agent` makes one, and `agents.load` reads one.

    Attributes:
        network: The torch module, which must be in eval mode when the agent plays.
        encoder: Turns raw observations into the network's input.
        temperature: The logits are divided by this.
        trained_on: The options of each kind of table in the network's training.
    """

    def __init__(
        self,
        name: str,
        seed: int | None,
        architecture: Architecture,
        network: nn.Module,
        temperature: float,
        trained_on: Sequence[Mapping[str, Any]],
    ) -> None:
        super().__init__(name, architecture.spec, seed)
        self.architecture, self.encoder, self.network = architecture, architecture.encoder, network
        self._first_weights = next(network.parameters())  # They move with it between devices.
        self.temperature = temperature
        self.trained_on = trained_on

    def outputs(self, inputs: Array | Tensor) -> tuple[Tensor, Tensor]:
        """Run the network, for logits of shape [N, A] and values of shape [N], with gradients.

        Args:
            inputs: Rows from `encoder`.
        """
        tensor = torch.as_tensor(inputs, device=self._first_weights.device)
        return self.architecture.run(self.network, tensor)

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
        """The reward that the seat to act can expect, if every seat plays as this agent does.

        Args:
            observation: One raw observation, or a 2-D array of them.
        """
        observations = as_rows("observation", observation, self.spec.layout.size, np.float32)
        values: Array = self.outputs(self.encoder(observations))[1].cpu().numpy()
        if self.architecture.baseline:
            baselines, scales = observed_baselines(self.spec, observations, self.encoder.constants)
            values = baselines + scales * values
        return values.item() if np.ndim(observation) == 1 else values

    @torch.inference_mode()
    @onednn(False)
    def opinion(self, observations: Array, masks: Array) -> tuple[Array, Array, Array]:
        """From one pass: logits before the temperature, probabilities, and the network's values."""
        logits, values = self.outputs(self.encoder(observations))
        chances = self._among_legal(logits / self.temperature, masks)
        return logits.cpu().numpy(), chances, values.cpu().numpy()

    def _logits(self, observations: Array) -> Tensor:
        return self.outputs(self.encoder(observations))[0] / self.temperature
