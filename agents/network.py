"""The policy and value network, for any game."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise

import torch
from torch import Tensor, nn

from cardenvs.agents.constants import Constants
from cardenvs.agents.encoding import Encoder
from cardenvs.core.records import Array
from cardenvs.specs import Spec

FORBIDDEN = -1e8  # Finite, so that an illegal action adds 0 to the entropy and not NaN.


class Network(nn.Module):
    """A stack of layers reads the state features and gives a value and a logit for each action.

    Where actions have features, one small layer reads each legal action's, with the same weights
    for all. Their sum informs the stack, and the stack says what to look for in an action.
    """

    def __init__(
        self,
        spec: Spec,
        layers: Sequence[int],
        move_width: int,
        reads_play: bool = False,
        constants: Constants | None = None,
    ) -> None:
        super().__init__()
        self.spec = spec
        self.encoder = Encoder(spec, reads_play, constants)
        self.layers = list(layers)
        self.move_width = move_width if self.encoder.action_size else 0
        with torch.random.fork_rng(devices=[]):  # New layers draw from the global generator.
            self.read_move = (
                nn.Linear(self.encoder.action_size, move_width) if self.move_width else None
            )
            sizes = [self.encoder.state_size + self.move_width, *layers]
            self.stack = nn.ModuleList(nn.Linear(*pair) for pair in pairwise(sizes))
            self.head = nn.Linear(sizes[-1], 1 + (self.move_width or len(spec.actions)))

    def forward(self, observations: Array) -> tuple[Tensor, Tensor]:
        """Logits, and values relative to the value baseline and in units of its scale."""
        device = self.head.weight.device
        encoded = (torch.from_numpy(part).to(device) for part in self.encoder(observations))
        hidden, by_action, rows, actions = encoded
        if self.read_move:
            by_action = self.read_move(by_action).relu_()
            summary = by_action.new_zeros(len(hidden), self.move_width).index_add_(
                0, rows, by_action
            )
            hidden = torch.cat([hidden.to(summary.dtype), summary / 4], dim=1)
        for layer in self.stack:
            hidden = layer(hidden).relu_()
        values, logits = self.head(hidden).split([1, self.head.out_features - 1], dim=1)
        if self.read_move:
            scores = (logits.index_select(0, rows) * by_action).sum(dim=1)
            logits = scores.new_zeros(len(hidden), len(self.spec.actions))
            logits = logits.index_put_((rows, actions), scores)
        return logits.float(), values[:, 0].float()


def initialise(network: nn.Module, seed: int) -> None:
    generator = torch.Generator().manual_seed(seed)
    for name, layer in network.named_modules():
        if isinstance(layer, nn.Linear):
            # A small last layer starts the policy close to uniform, and values close to 0.
            nn.init.orthogonal_(layer.weight, 0.01 if name.endswith("head") else 1.0, generator)
            nn.init.zeros_(layer.bias)


def log_probabilities(logits: Tensor, masks: Array | Tensor) -> Tensor:
    legal = torch.as_tensor(masks, device=logits.device).bool()
    return logits.where(legal, FORBIDDEN).log_softmax(dim=1)


@torch.no_grad()
def follow(follower: nn.Module, leader: nn.Module, part: float) -> None:
    """Move one network's weights a part of the way to another's."""
    for behind, ahead in zip(follower.parameters(), leader.parameters(), strict=True):
        behind.lerp_(ahead, part)


@contextmanager
def onednn(enabled: bool) -> Iterator[None]:
    """On Arm, torch's default of oneDNN takes several times as long over small float32 layers."""
    before = torch.backends.mkldnn.enabled
    torch.backends.mkldnn.enabled = enabled  # type: ignore[assignment]
    try:
        yield
    finally:
        torch.backends.mkldnn.enabled = before
