"""Our network, for the libraries whose wrappers are too slow to learn from raw observations."""

from typing import Any

import numpy as np
import torch

from cardenvs.agents.network import Network, initialise, log_probabilities
from cardenvs.specs import Spec


class CardNetwork(torch.nn.Module):
    """Gives logits and values. They are 0 for a seat off turn, which libraries also ask about."""

    batched = True

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.network = Network(spec, layers=[64], move_width=32)
        initialise(self.network, seed=0)

    def forward(self, observations: Any) -> tuple[torch.Tensor, torch.Tensor]:
        seen, spec = np.asarray(observations, np.float32), self.network.spec
        on_turn = seen[:, spec.layout["to_act"].start] > 0
        logits, values = torch.zeros(len(seen), len(spec.actions)), torch.zeros(len(seen))
        logits[on_turn], values[on_turn] = self.network(seen[on_turn])
        return logits, values

    @torch.no_grad()
    def act(self, observation: np.ndarray, action_mask: np.ndarray) -> np.ndarray:
        """All that `evaluate` needs."""
        return log_probabilities(self(observation)[0], action_mask).argmax(dim=1).numpy()
