"""Fit California Jack's appraisal to hands that `champion` plays against itself.

python -m benchmarks.fit_appraisal

Saved policies give their values relative to the appraisal, so new weights need a new features
version, and a new champion.
"""

import warnings
from typing import Any

import numpy as np
import torch
from torch import nn

import cardenvs
from cardenvs import agents
from cardenvs.agents.appraising import luck
from cardenvs.agents.california_jack import appraisal
from cardenvs.core.compiling import loop
from cardenvs.core.records import Array
from cardenvs.games import california_jack
from cardenvs.games.california_jack.rules import point_lead
from cardenvs.train.learner import torch_settings

GAME = "california_jack"
HANDS: list[tuple[int, dict[str, Any]]] = [
    (50_000, {}),
    (15_000, {"stock": "top_only"}),
    (3000, {"follow": "all_fours"}),
    (2000, {"hand_size": 10}),
    (3000, {"ranks": "29TJQKA", "hand_size": 4}),
    (10_000, {"ranks": "2TJA", "suits": 2, "hand_size": 2}),
    (5000, {"ranks": "2JA", "suits": 2, "hand_size": 2}),
]
UPDATES = 40_000


@loop(california_jack, appraisal)
def _describe(tables: Array, inputs: Array, taken: Array) -> None:
    for i in range(len(tables)):
        appraisal.describe(tables[i], inputs[i])
        taken[i] = point_lead(tables[i], tables[i].seat, 3)


def examples(hands: int, seed: int, options: dict[str, Any]) -> tuple[Array, Array]:
    """Before each trick: the inputs, and what its leader went on to win, less the luck."""
    options = options | {"episode": "hand"}
    batch, rows = cardenvs.make_batch(GAME, hands, **options), np.arange(hands)
    with warnings.catch_warnings(action="ignore"):
        player = agents.load("champion", GAME, seed, **options)
    tricks = len(batch.spec.cards) // 2
    inputs = np.empty((tricks, hands, appraisal.INPUTS), np.float32)
    taken, gains = np.zeros((tricks, hands), np.float32), np.zeros((tricks, hands, 2), np.float32)
    step, leaders = batch.reset(seed), np.empty((tricks, hands), np.int64)
    for trick in range(tricks):
        _describe(batch.tables, inputs[trick], taken[trick])
        leaders[trick] = step.seat
        for _ in range(2):
            actions = player.act(*step[:2])
            gains[trick] -= luck(batch, rows, actions)
            step = batch.step(actions)
            gains[trick] += step.rewards
    to_come = np.take_along_axis(gains[::-1].cumsum(axis=0)[::-1], leaders[..., None], axis=2)
    return inputs.reshape(-1, appraisal.INPUTS), (to_come[..., 0] - taken).ravel()


def fit(inputs: torch.Tensor, targets: torch.Tensor) -> Array:
    mean, spread = inputs.mean(dim=0), inputs.std(dim=0)
    mean[-1], spread[-1] = 0, 1  # The last input is always 1, and stands for the bias.
    inputs = (inputs - mean) / spread
    hidden = nn.Linear(appraisal.INPUTS, appraisal.WIDTH, bias=False)
    output = nn.Linear(appraisal.WIDTH, 1, bias=False)
    network = nn.Sequential(hidden, nn.ReLU(), output)
    optimizer = torch.optim.AdamW(network.parameters(), 0.01, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, UPDATES)
    for rows in (torch.randint(len(inputs), (512,)) for _ in range(UPDATES)):
        optimizer.zero_grad()
        nn.functional.mse_loss(network(inputs[rows])[:, 0], targets[rows]).backward()  # type: ignore[no-untyped-call]
        optimizer.step()
        schedule.step()
    print(f"mean squared error: {(network(inputs)[:, 0] - targets).square().mean():.3f}")
    weights = hidden.weight / spread
    weights[:, -1] -= weights @ mean
    return torch.cat([weights, output.weight.T], dim=1).detach().numpy()


def main() -> None:
    torch.manual_seed(0)
    with torch_settings(threads=1):
        parts = [examples(hands, seed, options) for seed, (hands, options) in enumerate(HANDS)]
        inputs, targets = (torch.from_numpy(np.concatenate(p)) for p in zip(*parts, strict=True))
        np.save(appraisal.WEIGHTS_FILE, fit(inputs, targets))


if __name__ == "__main__":
    main()
