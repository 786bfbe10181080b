"""What each part of the recipe is worth: the shipped configs without it, at equal CPU time.

python -m benchmarks.ablations [--seconds 20] [--champion-seconds 180]
"""

import argparse
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from typing import Any
from unittest.mock import patch

import numpy as np
import torch

from cardenvs.agents.kit import kit
from cardenvs.train import evaluate
from cardenvs.train.config import read_config
from cardenvs.train.learner import Learner, torch_settings
from docs.tables import DOCS, fill, markdown

GAMES = ("california_jack", "threefour_war")


@contextmanager
def _no_luck() -> Iterator[None]:
    def none(batch: Any, rows: Any, *_: Any) -> Any:
        return np.zeros((len(rows), batch.num_players), np.float32)

    with (
        patch("cardenvs.train.self_play.control_variates", none),
        patch("cardenvs.train.algorithms.ppo.control_variates", none),
    ):
        yield


def _adam(network: torch.nn.Module, rate: float, decay: float) -> torch.optim.Optimizer:
    return torch.optim.AdamW(network.parameters(), rate, (0.9, 0.99), 1e-6, decay, fused=True)


def _without(user: str, role: str) -> Callable[[], AbstractContextManager[Any]]:
    return lambda: patch(f"cardenvs.agents.{user}.kit", lambda g: replace(kit(g), **{role: None}))  # type: ignore[arg-type]


TRIALS: list[tuple[str, Callable[[], AbstractContextManager[Any]], dict[str, Any]]] = [
    ("The whole recipe", nullcontext, {}),
    ("Raw observations, with no weights shared", _without("encoding", "features"), {}),
    ("No luck taken off the rewards", _no_luck, {}),
    ("No appraisal at all", _without("value_baseline", "baseline"), {}),
    (
        "Adam for Muon",
        lambda: patch("cardenvs.train.algorithms.policy.Muon", _adam),
        {"learning_rate": 0.003},
    ),
    ("The latest weights, not their average", nullcontext, {"averaging": 0}),
]
_AS_FOR_PPO = {"rollout": 32, "batch_size": 8192, "entropy": 0.16, "value_weight": 0.3}
CHAMPION_TRIALS: dict[str, dict[str, Any]] = {
    "The whole recipe": {},
    "No `reads_play`": {"reads_play": False},
    "`ppo` for `foresight`": {"algorithm": "ppo", **_AS_FOR_PPO},
}


def trial(name: str, changes: dict[str, Any], seconds: float, games: int) -> str:
    config = read_config(name).changed({"device": "cpu", **changes})
    with torch_settings(threads=1):
        Learner(config).improve()  # Compiles, or loads from the cache.
        learner, start = Learner(config), time.process_time()
        while time.process_time() - start < seconds:
            learner.improve()
        wins = evaluate(config.game, learner.agent(), "heuristic", games=games).results[0].win_rate
    figure = f"{wins.mean:.1%} ± {50 * (wins.high - wins.low):.1f}"
    print(name, changes, figure, flush=True)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20, help="of training in each trial")
    parser.add_argument("--champion-seconds", type=float, default=180, help="in the champion's")
    arguments, rows = parser.parse_args(), {}
    for label, patched, changes in TRIALS:
        with patched():
            rows[label] = [trial(game, changes, arguments.seconds, 4000) for game in GAMES] + [""]
    for label, changes in CHAMPION_TRIALS.items():
        figure = trial("california_jack_champion", changes, arguments.champion_seconds, 10_000)
        rows.setdefault(label, [""] * 3)[-1] = figure
    heading = ["Recipe", "California Jack", "ThreeFour War", "California Jack's champion"]
    table = markdown(heading, [[label, *figures] for label, figures in rows.items()])
    fill(DOCS / "training.md", {"ablations": table})


if __name__ == "__main__":
    main()
