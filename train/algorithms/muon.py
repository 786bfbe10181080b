"""The optimiser: Muon for the stack's weight matrices, and Adam for the rest.

Muon (Jordan et al., 2024) steps along the momentum with all its singular values set near 1.
"""

import math
from typing import Any

import torch
from torch import Tensor

from cardenvs.agents.network import Network

MOMENTUM = 0.9


class Muon(torch.optim.AdamW):
    """torch's own Muon works in bfloat16, which most processors can only emulate, slowly."""

    def __init__(self, network: Network, learning_rate: float, weight_decay: float) -> None:
        matrices = [layer.get_parameter("weight") for layer in network.stack]
        rest = [p for p in network.parameters() if all(p is not matrix for matrix in matrices)]
        groups = [{"params": matrices}, {"params": rest}]
        super().__init__(groups, learning_rate, (0.9, 0.99), 1e-6, weight_decay, fused=True)

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        group = self.param_groups[0]
        for matrix in group["params"]:
            if not self.state[matrix]:  # Adam will not load a state that has no step.
                self.state[matrix].update(momentum=torch.zeros_like(matrix), step=torch.zeros(()))
            momentum = self.state[matrix]["momentum"].lerp_(matrix.grad, 1 - MOMENTUM)
            # This scale makes the step about as long as Adam's, so one learning rate serves both.
            length = 0.2 * math.sqrt(max(matrix.shape)) * group["lr"]
            matrix.mul_(1 - group["lr"] * group["weight_decay"])
            matrix.sub_(_orthogonalised(matrix.grad.lerp(momentum, MOMENTUM)), alpha=length)
            matrix.grad = None  # Adam passes over it now.
        super().step()


def _orthogonalised(matrix: Tensor) -> Tensor:
    """By Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(4):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=3.4445)
    return matrix
