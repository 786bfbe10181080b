"""Fit California Jack's value function by TD(lambda), to hands of `heuristic` against itself.

It replaces the shipped weights, and needs torch.
"""

import numpy as np
import torch
from torch import Tensor, nn

from cardenvs.agents.california_jack import value_function
from cardenvs.agents.california_jack.value_function import (
    INPUTS,
    MOST_ACTIVE,
    NETWORK,
    SECOND_WIDTH,
    WIDTH,
    inputs,
    play_trick,
)
from cardenvs.agents.fitting import scripts
from cardenvs.core.compiling import loop
from cardenvs.core.records import Array
from cardenvs.games.california_jack.rules import point_lead
from cardenvs.specs import Spec

TRICKS = 19
"""Those that leave something to chance."""
HANDS_IN_A_STEP, LAMBDA, LEARNING_RATE = 128, 0.6, 4e-3


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Parameter(0.05 * torch.randn(INPUTS, WIDTH))
        self.second = nn.Linear(WIDTH, SECOND_WIDTH)
        self.last = nn.Linear(SECOND_WIDTH, 1, bias=False)

    def forward(self, active: Tensor, starts: Tensor) -> Tensor:
        hidden = nn.functional.embedding_bag(active, self.first, starts, mode="sum")
        leads: Tensor = hidden[:, :1] + self.last(self.second(hidden.relu()).relu())
        return leads.view(-1, TRICKS)

    def weights(self) -> Array:
        parts = self.first, self.second.weight.T, self.second.bias, self.last.weight[0]
        return np.array(tuple(part.numpy(force=True) for part in parts), NETWORK)


@loop(value_function)
def _play(tables: Array, active: Array, starts: Array, signs: Array, leads: Array) -> int:
    """After each trick: the inputs, 1 if seat 0 took it or else -1, and its lead in points."""
    used = 0
    for hand in range(len(tables)):
        s = tables[hand]
        for trick in range(TRICKS):
            play_trick(s)
            starts[hand * TRICKS + trick] = used
            used += inputs(s, active[used:])
            signs[hand, trick], leads[hand, trick] = 1 - 2 * s.winner, point_lead(s, 0, 3)
        play_trick(s)
        leads[hand, TRICKS] = point_lead(s, 0, 4)
    return used


def values(network: Network, hands: int, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """For seat 0 in new hands: the value after each trick, and the result."""
    spec = Spec("california_jack", {"episode": "hand"})
    active = np.empty(hands * TRICKS * MOST_ACTIVE, np.int64)
    starts = np.empty(hands * TRICKS, np.int64)
    signs, leads = np.empty((hands, TRICKS), np.float32), np.empty((hands, TRICKS + 1), np.float32)
    tables = scripts.dealt(spec, hands, scripts.training_seed(rng))
    used = _play(tables, active, starts, signs, leads)
    to_come = network(torch.from_numpy(active[:used]), torch.from_numpy(starts))
    taken = torch.from_numpy(leads)
    return taken[:, :-1] + torch.from_numpy(signs) * to_come, taken[:, -1]


def fit(hands: int, rng: np.random.Generator) -> Network:
    network, steps = Network(), -(-hands // HANDS_IN_A_STEP)
    optimizer = torch.optim.Adam(network.parameters(), LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
    # The weight of each later value, and of the result, in the return of [trick, later].
    ahead = torch.arange(TRICKS) - torch.arange(TRICKS)[:, None]
    blend = (LAMBDA**ahead * (1 - LAMBDA)).triu()
    blend[:, -1] /= 1 - LAMBDA
    for _ in range(steps):
        predicted, results = values(network, HANDS_IN_A_STEP, rng)
        returns = torch.column_stack([predicted[:, 1:].detach(), results]) @ blend.T
        optimizer.zero_grad()
        nn.functional.mse_loss(predicted, returns).backward()  # type: ignore[no-untyped-call]
        optimizer.step()
        schedule.step()
    return network


if __name__ == "__main__":
    given = scripts.read_arguments(__doc__, hands=1_500_000)
    torch.manual_seed(given.seed)
    draws = np.random.default_rng(given.seed)
    fitted = fit(given.hands, draws)
    np.save(value_function.WEIGHTS, fitted.weights())
    held_out, outcomes = values(fitted, 20_000, draws)
    print(f"Held-out squared error: {(held_out - outcomes[:, None]).square().mean():.4f}")
