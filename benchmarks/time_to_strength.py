"""CPU time until a policy wins an even share of 2,000 matches against `heuristic`, twice running.

    python -m benchmarks.time_to_strength {cardenvs,tutorial} GAME

Only training is timed, on one thread. Ours is the median of five seeds. The result is kept for
`python -m benchmarks` to print.
"""

import argparse
import json
import time
from operator import itemgetter
from pathlib import Path
from typing import Any

import cardenvs
from benchmarks.tutorial import Tutorial
from cardenvs.configs.training import read_config
from cardenvs.train import SB3Learner, evaluate
from cardenvs.train.starting import torch_settings

RESULTS = Path(__file__).parent / "results"
SEEDS = range(5)
LIMIT = 30 * 60
CHECK_GROWTH = 1.1  # Strength is checked each time the CPU time has grown by this factor.


def result_path(trainer: str, game: str) -> Path:
    return RESULTS / f"strength-{trainer}-{game}.json"


def time_to_strength(learner: SB3Learner | Tutorial, game: str) -> dict[str, Any]:
    even_share = 1 / cardenvs.spec(game).num_sides
    seconds, best, passes = 0.0, 0.0, 0
    while passes < 2 and seconds < LIMIT:
        next_check = min(max(seconds * CHECK_GROWTH, 1.0), LIMIT)
        start = time.process_time() - seconds
        while seconds < next_check:
            learner.learn(1)
            seconds = time.process_time() - start
        agent = learner.agent().frozen() if isinstance(learner, SB3Learner) else learner.agent()
        report = evaluate(game, agent, "heuristic", games=2000, adjust=False)
        wins = report.results[0].win_rate.mean
        best, passes = max(best, wins), passes + 1 if wins >= even_share else 0
        print(f"{seconds:7.1f} s {learner.steps:12,} steps {wins:6.1%}", flush=True)
    return {"reached": passes == 2, "seconds": seconds, "steps": learner.steps, "best": best}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trainer", choices=["cardenvs", "tutorial"])
    parser.add_argument("game", choices=cardenvs.GAMES)
    arguments = parser.parse_args()
    game = arguments.game
    with torch_settings(threads=1):  # These settings speed up the tutorial's model too.
        if arguments.trainer == "tutorial":
            result = time_to_strength(Tutorial(cardenvs.make(game)), game)
        else:
            config = read_config(game).changed({"device": "cpu"})
            SB3Learner(config).learn(1)  # Compiles, or loads from the cache.
            runs = [time_to_strength(SB3Learner(config.changed({"seed": n})), game) for n in SEEDS]
            result = sorted(runs, key=itemgetter("seconds"))[len(runs) // 2]
            result["by_seed"] = [round(run["seconds"], 1) for run in runs]
    result_path(arguments.trainer, game).write_text(json.dumps(result, indent=1) + "\n")


if __name__ == "__main__":
    main()
