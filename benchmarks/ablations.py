"""What each part of the recipe is worth: the shipped configs without it, at equal CPU time.

python -m benchmarks.ablations [--seconds 20] [--champion-seconds 180]
"""

import argparse
import time
from typing import Any

from cardenvs.configs.training import read_config
from cardenvs.train import SB3Learner, evaluate
from cardenvs.train.starting import torch_settings
from docs.tables import DOCS, fill, markdown

GAMES = ("california_jack", "threefour_war")
_ADAM = {"optimizer": "adam", "learning_rate": 0.003}
_NO_BASELINE = {"baseline": False, "control_variate": False}
TRIALS: dict[str, dict[str, Any]] = {
    "The whole recipe": {},
    "`encoding=raw`": {"encoding": "raw"},
    "`control_variate=false`": {"control_variate": False},
    "That, and `baseline=false`": _NO_BASELINE,
    "`optimizer=adam`, at `learning_rate=0.003`": _ADAM,
    "All of these: plain PPO": {"encoding": "raw", **_NO_BASELINE, **_ADAM},
    "`averaging=0`": {"averaging": 0},
}
_AS_FOR_PPO = {"rollout": 32, "batch_size": 8192, "entropy": 0.16, "value_weight": 0.3}
CHAMPION_TRIALS: dict[str, dict[str, Any]] = {
    "The whole recipe": {},
    "No `reads_play`": {"reads_play": False},
    "`ppo` for `foresight`": {"algorithm": "ppo", **_AS_FOR_PPO},
}


def trial(name: str, changes: dict[str, Any], seconds: float, games: int) -> str:
    config = read_config(name).changed({"device": "cpu", **changes})
    with torch_settings(threads=1):
        SB3Learner(config).learn(1)  # Compiles, or loads from the cache.
        learner, start = SB3Learner(config), time.process_time()
        while time.process_time() - start < seconds:
            learner.learn(1)
        wins = evaluate(config.game, learner.agent(), "heuristic", games=games).results[0].win_rate
    figure = f"{wins.mean:.1%} ± {50 * (wins.high - wins.low):.1f}"
    print(name, changes, figure, flush=True)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20, help="of training in each trial")
    parser.add_argument("--champion-seconds", type=float, default=180, help="in the champion's")
    arguments, rows = parser.parse_args(), {}
    for label, changes in TRIALS.items():
        rows[label] = [trial(game, changes, arguments.seconds, 4000) for game in GAMES] + [""]
    for label, changes in CHAMPION_TRIALS.items():
        figure = trial("california_jack_champion", changes, arguments.champion_seconds, 10_000)
        rows.setdefault(label, [""] * 3)[-1] = figure
    heading = ["Recipe", "California Jack", "ThreeFour War", "California Jack's champion"]
    table = markdown(heading, [[label, *figures] for label, figures in rows.items()])
    fill(DOCS / "training.md", {"ablations": table})


if __name__ == "__main__":
    main()
