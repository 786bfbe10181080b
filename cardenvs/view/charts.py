"""Charts, as the bytes of PNG files."""

import io
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import ParamSpec

import matplotlib
import numpy as np
from matplotlib.colors import TwoSlopeNorm
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, PercentFormatter

P = ParamSpec("P")
Line = Sequence[Sequence[float]]
"""Points of x, y, and the ends of y's interval."""


def _png(draw: Callable[P, Figure]) -> Callable[P, bytes]:
    @wraps(draw)
    def drawn(*args: P.args, **kwargs: P.kwargs) -> bytes:
        picture = io.BytesIO()
        with matplotlib.rc_context({"text.parse_math": False}):  # A `$` in a name is only text.
            draw(*args, **kwargs).savefig(picture, format="png", dpi=110)
        return picture.getvalue()

    return drawn


@_png
def heat_map(
    game: str, names: Sequence[str], even_share: float, rates: Line, columns: str
) -> Figure:
    size = 0.7 * len(names) + 0.06 * max(map(len, names))
    figure = Figure(figsize=(size + 3, size + 1.8), layout="constrained")
    axes = figure.subplots()
    image = axes.imshow(np.array(rates), cmap="RdBu", norm=TwoSlopeNorm(even_share, 0, 1))
    for (row, column), rate in np.ndenumerate(rates):
        if not np.isnan(rate):
            colour = "black" if 0.4 * even_share < rate < 0.6 + 0.4 * even_share else "white"
            axes.text(column, row, f"{rate:.0%}", ha="center", va="center", color=colour)
    axes.set_xticks(range(len(names)), names, rotation=30, ha="right")
    axes.set_yticks(range(len(names)), names)
    axes.set(title=game, xlabel=columns)
    figure.colorbar(image, label="games won", format=PercentFormatter(1, decimals=0))
    return figure


@_png
def learning_curves(
    title: str,
    x_label: str,
    panels: Mapping[str, Mapping[str, Line]],
    even_shares: Mapping[str, float],
) -> Figure:
    """A panel for each measure, with a line for each name. Win rates are in `even_shares`."""
    across = min(len(panels), 3) if len(panels) != 4 else 2
    down = -(-len(panels) // across)
    names = list(dict.fromkeys(name for lines in panels.values() for name in lines))
    height = 0.6 + 3.2 * down + 0.25 * (len(names) // across)  # With room for the legend.
    figure, drawn = Figure(figsize=(2.5 + 3.5 * across, height), layout="constrained"), {}
    figure.suptitle(f"{title}, with 95% intervals")
    for place, (measure, lines) in enumerate(panels.items()):
        axes = figure.add_subplot(down, across, place + 1)
        for name, line in lines.items():
            (x, y, low, high), colour = np.array(line, float).T, f"C{names.index(name)}"
            (drawn[name],) = axes.plot(x, y, marker=".", color=colour)
            axes.fill_between(x, low, high, alpha=0.2, color=colour)
        axes.set(title=measure, xlabel=x_label)
        axes.xaxis.set_major_formatter(EngFormatter())
        axes.locator_params("x", nbins=5)
        if measure in even_shares:
            axes.axhline(even_shares[measure], color="grey", linestyle="--")
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        if measure.endswith("exploitability"):
            axes.set_yscale("log")
            axes.yaxis.set_major_formatter("{x:g}")  # The usual one needs math text, which is off.
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axes.yaxis.set_minor_formatter("")
            least = min(point[1] for line in lines.values() for point in line)
            axes.set_ylim(bottom=max(least / 2, 1e-4))
    if len(names) > 1:
        figure.legend(drawn.values(), drawn, loc="outside lower center", ncols=across)
    return figure
