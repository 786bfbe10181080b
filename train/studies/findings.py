"""What a study found: curves and a final table, with intervals across seeds."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Group
from rich.table import Table
from rich.text import Text

from cardenvs.core.files import write_csv, write_whole
from cardenvs.measures.intervals import Estimate, across_runs
from cardenvs.specs import Spec
from cardenvs.train.studies.plan import Plan
from cardenvs.train.studies.segments import Check
from cardenvs.view.charts import learning_curves
from cardenvs.view.terminal import Printable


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
        style = ".1%" if self.measure.startswith("win rate") else "+.3f"
        style = ".4f" if self.measure == "exploitability" else style
        if self.low is None or self.high is None:
            return format(self.mean, style)
        return format(Estimate(self.mean, self.low, self.high), style)


@dataclass(frozen=True)
class Findings(Printable):
    game: str
    options: dict[str, Any]
    folder: str
    budget: str
    """`steps` or `minutes`."""
    final: list[Summary]
    curves: list[Summary]
    failures: list[Failure]
    readings: list[Reading] = field(repr=False)

    def save(self) -> None:
        folder = Path(self.folder)
        for name, kind, rows in (
            ("runs", Reading, self.readings),
            ("curves", Summary, self.curves),
            ("final", Summary, self.final),
        ):
            write_csv(folder / f"{name}.csv", [[f.name for f in fields(kind)], *map(astuple, rows)])
        write_whole(folder / "results.json", f"{self.to_json()}\n".encode())
        if self.curves:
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
        return learning_curves(f"{self.game}: means over seeds", x_label, panels, even_share)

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
        failed = (Text(f"failed: {f.arm}, seed {f.seed}: {f.error}") for f in self.failures)
        return Group(table, *failed)


def find(
    plan: Plan,
    spec: Spec,
    folder: Path,
    runs: Mapping[tuple[str, int], list[Check]],
    failures: list[Failure],
) -> Findings:
    readings = [
        Reading(arm, seed, number, check.steps, check.seconds, measure, value)
        for arm in plan.arms
        for seed in plan.seeds
        for number, check in enumerate(runs[arm, seed], 1)
        for measure, value in check.measures.items()
    ]
    groups: dict[tuple[str, int, str], list[Reading]] = {}
    for reading in readings:
        if len(runs[reading.arm, reading.seed]) == plan.checks:
            groups.setdefault((reading.arm, reading.check, reading.measure), []).append(reading)
    curves = [_summary(group, runs, spec) for group in groups.values()]
    final = [point for point in curves if point.check == plan.checks]
    budget = "minutes" if plan.minutes else "steps"
    return Findings(spec.name, spec.options, str(folder), budget, final, curves, failures, readings)


def _summary(
    group: list[Reading], runs: Mapping[tuple[str, int], list[Check]], spec: Spec
) -> Summary:
    first = group[0]
    steps, seconds, values = np.array([(r.steps, r.seconds, r.value) for r in group]).T
    spread = {"mean": first.value, "low": None, "high": None}
    if len(group) > 1:
        checks = [runs[r.arm, r.seed][r.check - 1] for r in group]
        ends = [c.intervals.get(first.measure, (v, v)) for c, v in zip(checks, values, strict=True)]
        possible = (0, 1) if first.measure.startswith("win rate") else spec.reward_range
        possible = (0, possible[1]) if first.measure == "exploitability" else possible
        each = [Estimate(v, *own) for v, own in zip(values, ends, strict=True)]
        spread = asdict(across_runs(each, possible))
    where = first.arm, len(group), first.check, float(steps.mean()), float(seconds.mean())
    return Summary(*where, first.measure, **spread)  # type: ignore[arg-type]
