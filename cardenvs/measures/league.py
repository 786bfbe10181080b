"""A tournament's results, as tables, JSON and a heat map."""

from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
from rich.console import Group
from rich.table import Table
from rich.text import Text

from cardenvs.core.files import as_path, write_whole
from cardenvs.measures.evaluation import Result
from cardenvs.measures.intervals import Estimate
from cardenvs.specs import Spec
from cardenvs.view.terminal import Printable


@dataclass(frozen=True)
class Entrant:
    agent: str
    rating: Estimate
    results: list[Result]
    """Alone against each other agent."""
    mixed: Result | None
    """For each seat that it held at mixed tables, if the game has more than two seats."""
    profile: dict[str, float | None]
    """How often it did each thing, of the times that it could."""


@dataclass(frozen=True)
class League(Printable):
    game: str
    options: dict[str, Any]
    seeds: str | int
    entrants: list[Entrant]
    """Best rating first."""

    def win_rates(self) -> list[list[float]]:
        """For each entrant, against each. NaN against itself."""
        rates = [{r.against: r.win_rate.mean for r in e.results} for e in self.entrants]
        return [[own.get(other.agent, np.nan) for other in self.entrants] for own in rates]

    def save(self, out: str | PathLike[str]) -> None:
        """Write `results.json` and `heat_map.png` in a folder."""
        from cardenvs.view.charts import heat_map

        folder = as_path("out", out)
        folder.mkdir(parents=True, exist_ok=True)
        write_whole(folder / "results.json", f"{self.to_json()}\n".encode())
        names, even = [entrant.agent for entrant in self.entrants], self._even_share()
        write_whole(folder / "heat_map.png", heat_map(self.game, names, self.win_rates(), even))

    def _even_share(self) -> float:
        return 1 / Spec(self.game, self.options).num_sides

    def __rich__(self) -> Group:
        first = self.entrants[0]
        ratings = Table("", "agent", "rating (95% interval)", title=f"Ratings at {self.game}")
        if first.mixed:
            ratings.add_column("wins at mixed tables")
        crossed = Table(
            "",
            "agent",
            *(f"v {rank + 1}" for rank in range(len(self.entrants))),
            title="Wins, alone against each",
            caption=f"{first.results[0].games:,} games each; seeds: {self.seeds};"
            f" an even share is {self._even_share():.1%}",
        )
        habits = Table("", "agent", *first.profile, title="How they play")
        for rank, (entrant, rates) in enumerate(zip(self.entrants, self.win_rates(), strict=True)):
            label = str(rank + 1), Text(entrant.agent, overflow="fold")
            mixed = [f"{entrant.mixed.win_rate:.1%}"] if entrant.mixed else []
            ratings.add_row(*label, f"{entrant.rating:+.0f}", *mixed)
            crossed.add_row(*label, *("" if np.isnan(rate) else f"{rate:.1%}" for rate in rates))
            shares = entrant.profile.values()
            habits.add_row(*label, *("" if share is None else f"{share:.1%}" for share in shares))
        return Group(ratings, crossed, *[habits] * bool(first.profile))
