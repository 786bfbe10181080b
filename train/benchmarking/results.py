"""The benchmark's results: a row for each algorithm on each task, and a score across tasks."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from rich.console import Group
from rich.table import Column, Table
from rich.text import Text

from cardenvs import configs
from cardenvs.core.files import read_json, unless_open, write_whole
from cardenvs.measures.intervals import Estimate, across_tasks, interquartile_mean
from cardenvs.specs import Spec
from cardenvs.train.benchmarking.tasks import TASKS
from cardenvs.train.studies.measures import chance_of_better, is_win_rate, shown, sign_of
from cardenvs.view.charts import learning_curves
from cardenvs.view.terminal import Printable

FORMAT = 1
PUBLISHED = Path(configs.__file__).parent / "benchmark"
RECIPE = "recipe"
"""The name of the row that has all of our aids."""


@dataclass(frozen=True)
class Score:
    """A result over several seeds.

    Attributes:
        mean: On a task, the mean of `seeds`. Across tasks, the interquartile mean of all runs.
        low: The lower end of its 95% interval, or None with one seed.
        high: The upper end.
        seeds: Each seed's result.
        comparable: Whether it was reached on the benchmark's terms.
    """

    mean: float
    low: float | None
    high: float | None
    seeds: list[float]
    comparable: bool


@dataclass(frozen=True)
class Row(Score):
    """One algorithm's result on one task, and how it was reached.

    Attributes:
        differences: The terms that were changed, if it is not comparable.
        aids: Those of ours that it had, or None if its learner does not say.
        seconds: The CPU time that a run spent learning, on average.
        payoff_games: The games that a run played besides its steps, on average.
        curve: For each check: the steps, and the mean over seeds with its interval.
        curves: For each seed, and each check: the steps and the result.
        config: The settings of its runs.
        versions: Those of the algorithms of ours that it uses.
        trials: The `settings` and `result` of each of its tuning trials.
    """

    differences: list[str]
    aids: list[str] | None
    seconds: float
    payoff_games: int
    curve: list[list[Any]] = field(repr=False)
    curves: list[list[list[float]]] = field(repr=False)
    config: dict[str, Any] = field(repr=False)
    versions: dict[str, str] = field(repr=False)
    trials: list[dict[str, Any]] = field(default_factory=list, repr=False)


@dataclass(frozen=True)
class TaskResults:
    """The rows of one task.

    Attributes:
        version: The task's.
        measure: What the results are.
        steps: The decisions that the task allows each run.
        random: The result of `random`, whose normalised score is 0.
        best: The result of `equilibrium` or `champion_v0`, whose normalised score is 1.
        rows: By the algorithm's name.
        improvement: If a row was just trained: for each other row, the probability that a run of
            the new one ends better, with its interval.
    """

    version: int
    measure: str
    steps: int
    random: float
    best: float
    rows: dict[str, Row]
    improvement: dict[str, Estimate] = field(default_factory=dict)

    def with_row(self, name: str, row: Row) -> Self:
        improvement = {
            other: chance_of_better(self.measure, row.seeds, each.seeds)
            for other, each in self.rows.items()
        }
        return replace(self, rows=self.rows | {name: row}, improvement=improvement)

    def normalised(self, name: str) -> list[float]:
        return [(each - self.random) / (self.best - self.random) for each in self.rows[name].seeds]


def published(task: str) -> TaskResults:
    stored = read_json(PUBLISHED / f"{task}.json", "a task's results", FORMAT)
    del stored["format"]
    stored["rows"] = {name: Row(**row) for name, row in stored["rows"].items()}
    return TaskResults(**stored)


@dataclass(frozen=True)
class Results(Printable):
    """What `benchmark` found.

    Attributes:
        tasks: Each task's results, by its name.
        overall: For each algorithm that has a row on all of those tasks, its normalised score.
        failures: What went wrong in each run that failed.
        notes: Anything else that bears on the new rows.
        folder: Where the results are saved, if they are.
    """

    tasks: dict[str, TaskResults]
    overall: dict[str, Score]
    failures: list[str]
    notes: list[str]
    folder: str | None

    def save(self) -> None:
        if self.folder is not None:
            write_whole(Path(self.folder, "results.json"), f"{self.to_json()}\n".encode())
            with unless_open():
                write_whole(Path(self.folder, "curves.png"), self.picture())

    def picture(self) -> bytes:
        """Every task's learning curves, as one PNG."""
        panels, even_shares = {}, {}
        for name, task in self.tasks.items():
            lines = {_label(algorithm, row): row.curve for algorithm, row in task.rows.items()}
            panels[title := f"{name}: {task.measure}"] = lines
            if is_win_rate(task.measure):
                even_shares[title] = 1 / Spec(TASKS[name].game, TASKS[name].options).num_sides
        return learning_curves("Means over seeds", "decisions trained on", panels, even_shares)

    def __rich__(self) -> Group:
        title = f"Across {len(self.tasks)} of the {len(TASKS)} tasks: random is 0, expert is 1"
        table = Table("algorithm", "interquartile mean (95% interval)", title=title, min_width=60)
        for name, score in self.overall.items():
            table.add_row(Text(_label(name, score)), shown("", score.mean, score.low, score.high))
        saved = [f"The results and curves.png are in {self.folder}"] * (self.folder is not None)
        lines = *self._caveats(), *self.notes, *(f"failed: {f}" for f in self.failures), *saved
        by_task = (each for name, task in self.tasks.items() for each in _tables(name, task))
        return Group(*by_task, *[table] * (len(self.tasks) > 1), *map(Text, lines))

    def _caveats(self) -> Iterator[str]:
        yield f"{RECIPE} is our whole recipe, with its aids. The other published rows have none."
        yield "Games beside the steps are those in which a learner estimated its payoffs."
        for name, task in self.tasks.items():
            for algorithm, row in task.rows.items():
                if algorithm != RECIPE and not row.comparable:
                    changed = ", ".join(row.differences)
                    yield f"{algorithm} is not comparable on {name}, as it differs in: {changed}."


def overall(tasks: Mapping[str, TaskResults]) -> dict[str, Score]:
    scores = {}
    for name in next(iter(tasks.values())).rows:
        if all(name in task.rows for task in tasks.values()):
            runs = [task.normalised(name) for task in tasks.values()]
            found = across_tasks(runs)
            low, high = (found.low, found.high) if min(map(len, runs)) > 1 else (None, None)
            seeds = interquartile_mean(np.array([*zip(*runs, strict=False)])).tolist()
            comparable = all(task.rows[name].comparable for task in tasks.values())
            scores[name] = Score(found.mean, low, high, seeds, comparable)
    return scores


def _label(name: str, score: Score) -> str:
    if name == RECIPE:
        return f"{name} (with our aids)"
    return name if score.comparable else f"{name} (not comparable)"


def _tables(name: str, task: TaskResults) -> Iterator[Table]:
    better = "lower" if sign_of(task.measure) < 0 else "higher"
    random, best = (shown(task.measure, end, None, None) for end in (task.random, task.best))
    table = Table(
        "algorithm",
        "steps",
        Column("mean (95% interval)", no_wrap=True),
        title=f"{name}-v{task.version}: {task.measure} ({better} is better)",
        caption=f"random has {random}, and {TASKS[name].best} has {best}",
    )
    for algorithm, row in task.rows.items():
        steps = f"{row.curve[-1][0] / 1e6:.3g}M"
        steps += f" + {row.payoff_games / 1e6:.2g}M games" * bool(row.payoff_games)
        result = shown(task.measure, row.mean, row.low, row.high)
        table.add_row(Text(_label(algorithm, row), overflow="fold"), steps, result)
    yield table
    if task.improvement:
        table = Table("against", "chance that your run ends better (95% interval)")
        for other, chance in task.improvement.items():
            table.add_row(other, f"{chance:.0%}")
        yield table
