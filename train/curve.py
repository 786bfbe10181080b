"""A run's learning curve, as a table and a picture."""

import csv
import io
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from cardenvs.core.files import write_whole


class Point(NamedTuple):
    steps: int
    seconds: float
    win_rate: float
    low: float
    high: float
    reward: float


def save_curve(folder: Path, curve: list[Point], title: str, even_share: float) -> None:
    table = io.StringIO()
    csv.writer(table).writerows([Point._fields, *curve])
    write_whole(folder / "curve.csv", table.getvalue().encode())

    steps, _, win_rate, low, high, _ = zip(*curve, strict=True)
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    axes.fill_between(steps, low, high, alpha=0.25, label="95% interval")
    axes.plot(steps, win_rate, marker=".")
    axes.axhline(even_share, color="grey", linestyle="--", label="an even share")
    axes.set(title=title, xlabel="decisions trained on", ylabel="games won")
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.legend(loc="lower right")
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=110)
    write_whole(folder / "curve.png", picture.getvalue())
