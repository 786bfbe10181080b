"""What a study found: curves and a final table, with intervals across seeds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, field, fields
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Group
from rich.table import Table
from rich.text import Text

from cardenvs.core.files import unless_open, write_csv, write_whole
from cardenvs.measures.intervals import Estimate, across_runs
from cardenvs.specs import Spec
from cardenvs.train.studies.measures import chance_of_better, is_win_rate, shown, sign_of
from cardenvs.train.studies.plan import Plan
from cardenvs.train.studies.segments import Check
from cardenvs.view.charts import learning_curves
from cardenvs.view.terminal import Printable

_SHOWN = 8


@dataclass(frozen=True)
class Failure:
    arm: str
    seed: int
    error: str


@dataclass(frozen=True)
class Reading:
    """One measure of one run, at one check."""

    arm: str
    seed: int
    check: int
    steps: int
    seconds: float
    measure: str
    value: float
    payoff_games: int
    """Games that its learner has played besides its steps, as `psro` does to estimate payoffs."""


@dataclass(frozen=True)
class Summary:
    """One measure of one arm at one check, over the seeds that finished. One has no interval."""

    arm: str
    seeds: int
    check: int
    steps: float
    seconds: float
    measure: str
    mean: float
    low: float | None
    high: float | None

    def __str__(self) -> str:
        return shown(self.measure, self.mean, self.low, self.high)


@dataclass(frozen=True)
class Comparison:
    """The probability that a run of `arm` ends better than a run of `other`, by one measure.

    It is the share of all pairs of their seeds, with ties as halves (Agarwal et al., 2021).
    `low` and `high` are the ends of its 95% interval.
    """

    arm: str
    other: str
    measure: str
    probability: float
    pairs: int
    low: float
    high: float

    def __str__(self) -> str:
        return format(Estimate(self.probability, self.low, self.high), ".0%")


@dataclass(frozen=True)
class Findings(Printable):
    """What `study` found.

    Attributes:
        game: The game.
        options: Those of the table at which every arm was measured.
        folder: Where the results are saved.
        budget: `steps` or `minutes`.
        aids: For each arm, those of our aids that it had, or None if its learner does not say.
        final: The mean and interval of each arm and measure, at the last check.
        comparisons: For each two arms and each measure, the probability that the first is better,
            with its interval.
        curves: As `final`, for every check.
        failures: The runs that failed, each with its error.
        notes: Why an arm lacks a measure, and which arms mix runs from before and after a change.
        readings: Every measure of every run at every check.
    """

    game: str
    options: dict[str, Any]
    folder: str
    budget: str
    aids: dict[str, list[str] | None]
    final: list[Summary]
    comparisons: list[Comparison]
    curves: list[Summary]
    failures: list[Failure]
    notes: list[str]
    readings: list[Reading] = field(repr=False)

    def save(self) -> None:
        folder = Path(self.folder)
        for name, kind, rows in (
            ("runs", Reading, self.readings),
            ("curves", Summary, self.curves),
            ("final", Summary, self.final),
            ("comparisons", Comparison, self.comparisons),
        ):
            heading = [each.name for each in fields(kind)]
            with unless_open():
                write_csv(folder / f"{name}.csv", [heading, *map(astuple, rows)])
        write_whole(folder / "results.json", f"{self.to_json()}\n".encode())
        if self.curves:
            with unless_open():
                write_whole(folder / "curves.png", self.picture())

    def picture(self, measures: Sequence[str] | None = None) -> bytes:
        """The learning curves, as a PNG: by default, of every measure."""
        panels: dict[str, dict[str, list[Any]]] = {}
        for point in self.curves:
            if measures is None or point.measure in measures:
                x = point.steps if self.budget == "steps" else point.seconds
                line = panels.setdefault(point.measure, {}).setdefault(point.arm, [])
                line.append((x, point.mean, point.low, point.high))
        x_label = "decisions trained on" if self.budget == "steps" else "CPU-seconds"
        even_share = 1 / Spec(self.game, self.options).num_sides
        even_shares = dict.fromkeys(filter(is_win_rate, panels), even_share)
        return learning_curves(f"{self.game}: means over seeds", x_label, panels, even_shares)

    def __rich__(self) -> Group:
        table = Table(
            "measure",
            "arm",
            "seeds",
            "steps",
            "mean (95% interval)",
            title=f"Final results at {self.game}",
            caption=Text(f"Curves and CSV files are in {self.folder}"),
        )
        for measure in dict.fromkeys(row.measure for row in self.final):
            for i, row in enumerate(row for row in self.final if row.measure == measure):
                label = Text("" if i else measure, overflow="fold")
                table.add_row(label, Text(row.arm), str(row.seeds), f"{row.steps:,.0f}", str(row))
            table.add_section()
        aids = Table("arm", "aids")
        for arm, own in self.aids.items():
            aids.add_row(Text(arm), Text("not stated" if own is None else ", ".join(own) or "none"))
        failed = (Text(f"failed: {f.arm}, seed {f.seed}: {f.error}") for f in self.failures)
        return Group(table, *self._comparison_table(), aids, *map(Text, self.notes), *failed)

    def _comparison_table(self) -> list[Table]:
        """For the last measure, and the best arms if there are many."""
        if not self.comparisons:
            return []
        measure = self.final[-1].measure
        rows = [row for row in self.final if row.measure == measure]
        arms = [row.arm for row in sorted(rows, key=lambda r: -sign_of(measure) * r.mean)[:_SHOWN]]
        chances = {(c.arm, c.other): c for c in self.comparisons if c.measure == measure}
        title = Text(f"Chance that a row's run beats a column's (95% interval), by {measure}")
        table = Table("arm", *(str(n) for n in range(1, len(arms) + 1)), title=title, min_width=60)
        for number, arm in enumerate(arms, 1):
            cells = (str(chances[arm, other]) if other != arm else "" for other in arms)
            table.add_row(Text(f"{number}. {arm}"), *cells)
        return [table]


def find(
    plan: Plan,
    folder: Path,
    runs: Mapping[tuple[str, int], Mapping[int, Check]],
    aids: dict[str, list[str] | None],
    failures: list[Failure],
    notes: list[str],
) -> Findings:
    """From the checks of each arm and seed, by their numbers."""
    spec = plan.shared().spec()
    readings = [
        Reading(arm, seed, number, check.steps, check.seconds, measure, value, check.payoff_games)
        for arm in aids
        for seed in plan.seeds
        for number, check in runs[arm, seed].items()
        for measure, value in check.measures.items()
    ]
    groups: dict[tuple[str, int, str], list[Reading]] = {}
    for reading in readings:
        if plan.checks in runs[reading.arm, reading.seed]:
            groups.setdefault((reading.arm, reading.check, reading.measure), []).append(reading)
    order = sorted(groups, key=lambda key: (list(aids).index(key[0]), key[1]))
    curves = [_summary(groups[key], runs, spec) for key in order]
    final = [point for point in curves if point.check == plan.checks]
    ends = {(p.arm, p.measure): [r.value for r in groups[p.arm, p.check, p.measure]] for p in final}
    where = spec.name, spec.options, str(folder), "minutes" if plan.minutes else "steps"
    comparisons = list(_comparisons(ends))
    return Findings(*where, aids, final, comparisons, curves, failures, notes, readings)


def _comparisons(ends: Mapping[tuple[str, str], list[float]]) -> Iterator[Comparison]:
    for ((arm, measure), own), ((other, same), theirs) in permutations(ends.items(), 2):
        if measure == same:
            chance, low, high = astuple(chance_of_better(measure, own, theirs))
            yield Comparison(arm, other, measure, chance, len(own) * len(theirs), low, high)


def _summary(
    group: list[Reading], runs: Mapping[tuple[str, int], Mapping[int, Check]], spec: Spec
) -> Summary:
    first = group[0]
    steps, seconds, values = np.array([(r.steps, r.seconds, r.value) for r in group]).T
    spread = {"mean": first.value, "low": None, "high": None}
    if len(group) > 1:
        checks = [runs[r.arm, r.seed][r.check] for r in group]
        ends = [c.intervals.get(first.measure, (v, v)) for c, v in zip(checks, values, strict=True)]
        possible = (0, 1) if is_win_rate(first.measure) else spec.reward_range
        possible = (0, possible[1]) if first.measure == "exploitability" else possible
        each = [Estimate(v, *own) for v, own in zip(values, ends, strict=True)]
        spread = asdict(across_runs(each, possible))
    where = first.arm, len(group), first.check, float(steps.mean()), float(seconds.mean())
    return Summary(*where, first.measure, **spread)  # type: ignore[arg-type]
