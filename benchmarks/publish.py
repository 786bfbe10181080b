"""Tune and train the benchmark's published rows, and write them into the package.

python -m benchmarks.publish [TASK ...]

It goes on from whatever is in runs/publish, and takes about five CPU-hours for all six tasks.
`make docs` then brings the docs' tables up to date.
"""

import sys
import tomllib
from dataclasses import asdict, replace
from itertools import product
from pathlib import Path
from typing import Any

from cardenvs import agents
from cardenvs.configs.training import read_config
from cardenvs.core.files import write_json
from cardenvs.measures.game_tree import game_tree
from cardenvs.specs import Spec
from cardenvs.train import benchmark, evaluate, study
from cardenvs.train.benchmarking.results import FORMAT, PUBLISHED, RECIPE, Row, TaskResults
from cardenvs.train.benchmarking.rows import row_of
from cardenvs.train.benchmarking.tasks import OPPONENT, TASKS, Task
from cardenvs.train.studies.findings import Findings
from cardenvs.train.studies.measures import is_win_rate, sign_of
from cardenvs.train.studies.plan import read_plan
from docs.tables import DOCS

Keys = dict[str, Any]
ALGORITHMS = ("ppo", "mmd", "dqn", "nfsp", "psro")
RUNS = Path("runs/publish")
TUNING_SEED = 100
LONGEST_TRIAL = 5_000_000
_IN_STEPS = ("decay_steps", "response_steps")


def candidates(task: Task, algorithm: str) -> list[Keys]:
    tables = tomllib.loads(Path(__file__).with_name("trials.toml").read_text("utf-8"))
    settings: Keys = {"algorithm": algorithm}
    for table in (tables["shared"], tables.get(task.name, {})):
        settings |= {key: value for key, value in table.items() if key not in ALGORITHMS}
        settings |= table.get(algorithm, {})
    varied = {key: values for key, values in settings.items() if isinstance(values, list)}
    return [settings | dict(zip(varied, each, strict=True)) for each in product(*varied.values())]


def trials(task: Task, algorithm: str) -> list[Keys]:
    """Each is a run in miniature, whose schedules shrink with it, on another seed and deals."""
    steps, tried = min(task.steps // 5, LONGEST_TRIAL), candidates(task, algorithm)
    arms = {
        f"trial-{number}": settings
        | {key: settings[key] * steps // task.steps for key in _IN_STEPS if key in settings}
        for number, settings in enumerate(tried)
    }
    brief = {"steps": steps, "seeds": [TUNING_SEED], "deals": "dev", "checks": 1}
    found = _run(task.study(task.terms(), arms) | brief, RUNS / task.name / f"{algorithm}-trials")
    results = [point.mean for point in found.final if point.measure == task.measure]
    return [
        {"settings": settings, "steps": steps, "result": result}
        for settings, result in zip(tried, results, strict=True)
    ]


def row(task: Task, name: str) -> Row:
    tuning = [] if name == RECIPE else trials(task, name)
    if tuning:
        best = max(tuning, key=lambda trial: sign_of(task.measure) * trial["result"])
        keys = task.study(task.terms(), {name: best["settings"]})
    else:
        recipe = read_config(task.name if task.name == "mini" else task.game)
        keys = task.study(recipe.model_dump(), {name: {}}) | {"common": task.options}
    found = _run(keys, RUNS / task.name / name)
    trained = row_of(task, read_plan(keys, {}), found, name)
    assert trained
    return replace(trained, trials=tuning)


def _run(keys: Keys, folder: Path) -> Findings:
    found = study(keys, folder)
    if found.failures:
        raise SystemExit(str(found))
    return found


def result_of(task: Task, name: str) -> float:
    """That of an agent at one end of the normalised scale, on ten times a check's games."""
    if task.is_exact:
        player = agents.player_for(name, task.game, 0, **task.options)
        return game_tree(Spec(task.game, task.options)).exploitability(player)
    settings = {"games": 10 * task.games, "seeds": "final", "adjust": False, **task.options}
    result = evaluate(task.game, name, OPPONENT, **settings).results[0]
    return (result.win_rate if is_win_rate(task.measure) else result.reward).mean


def publish(task: Task) -> None:
    rows = {name: row(task, name) for name in (*ALGORITHMS, RECIPE)}
    ends = result_of(task, "random"), result_of(task, task.best)
    results = asdict(TaskResults(task.version, task.measure, task.steps, *ends, rows))
    del results["improvement"]
    write_json(PUBLISHED / f"{task.name}.json", {"format": FORMAT, **results})


if __name__ == "__main__":
    for name in sys.argv[1:] or TASKS:
        publish(TASKS[name])
    print(results := benchmark())
    (DOCS / "images/benchmark.png").write_bytes(results.picture())
