"""A run's learning curve, as a table and a picture."""

from pathlib import Path
from typing import NamedTuple

from cardenvs.core.files import unless_open, write_csv, write_whole
from cardenvs.view.charts import learning_curves


class Point(NamedTuple):
    steps: int
    seconds: float
    win_rate: float
    low: float
    high: float
    reward: float


def save_curve(folder: Path, curve: list[Point], title: str, even_share: float) -> None:
    with unless_open():
        write_csv(folder / "curve.csv", [Point._fields, *curve])
    if len(curve) == 1:  # There is no line yet, and drawing takes longer than a short run.
        return
    line = [(point.steps, point.win_rate, point.low, point.high) for point in curve]
    panels, even_shares = {"win rate": {"": line}}, {"win rate": even_share}
    picture = learning_curves(title, "decisions trained on", panels, even_shares)
    with unless_open():
        write_whole(folder / "curve.png", picture)
