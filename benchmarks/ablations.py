"""What each part of the recipe is worth: the shipped configs without it, at equal CPU time.

python -m benchmarks.ablations [--seconds 20]
"""

import argparse
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any
from unittest.mock import patch

import numpy as np
import torch

from cardenvs.agents.catalogue import game_module
from cardenvs.train import evaluate
from cardenvs.train.config import read_config
from cardenvs.train.learner import Learner, torch_settings
from docs.tables import DOCS, fill, markdown

GAMES = ("california_jack", "threefour_war")


@contextmanager
def _no_luck() -> Iterator[None]:
    def none(batch: Any, rows: Any, actions: Any) -> Any:
        return np.zeros((len(rows), batch.num_players), np.float32)

    with (
        patch("cardenvs.train.self_play.luck", none),
        patch("cardenvs.train.algorithms.ppo.luck", none),
    ):
        yield


def _adam(network: torch.nn.Module, rate: float, decay: float) -> torch.optim.Optimizer:
    return torch.optim.AdamW(network.parameters(), rate, (0.9, 0.99), 1e-6, decay, fused=True)


def _without(user: str, role: str) -> Callable[[], AbstractContextManager[Any]]:
    def others(game: str, asked: str) -> Any:
        return None if asked == role else game_module(game, asked)

    return lambda: patch(f"cardenvs.agents.{user}.game_module", others)


TRIALS: list[tuple[str, Callable[[], AbstractContextManager[Any]], dict[str, Any]]] = [
    ("The whole recipe", nullcontext, {}),
    ("Raw observations, with no weights shared", _without("encoding", "features"), {}),
    (
        "No luck taken off the rewards",
        _no_luck,
        {},
    ),
    ("No appraisal at all", _without("appraising", "appraisal"), {}),
    (
        "Adam for Muon",
        lambda: patch("cardenvs.train.algorithms.policy.Muon", _adam),
        {"learning_rate": 0.003},
    ),
    ("The latest weights, not their average", nullcontext, {"averaging": 0}),
]


def trial(game: str, changes: dict[str, Any], seconds: float) -> str:
    config = read_config(game).changed({"device": "cpu", **changes})
    Learner(config).improve()  # Compiles, or loads from the cache.
    learner, start = Learner(config), time.process_time()
    while time.process_time() - start < seconds:
        learner.improve()
    wins = evaluate(game, learner.agent(), "heuristic", games=4000).results[0].win_rate
    return f"{wins.mean:.1%} ± {50 * (wins.high - wins.low):.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20, help="of training in each trial")
    seconds, rows = parser.parse_args().seconds, []
    for label, patched, changes in TRIALS:
        with torch_settings(threads=1), patched():
            rows.append([label, *(trial(game, changes, seconds) for game in GAMES)])
        print(*rows[-1], flush=True)
    table = markdown(["Recipe", "California Jack", "ThreeFour War"], rows)
    fill(DOCS / "training.md", {"ablations": table})


if __name__ == "__main__":
    main()
