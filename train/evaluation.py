"""How well one agent does against others."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import partial
from os import PathLike
from typing import Any

from rich.table import Table
from rich.text import Text

from cardenvs import agents
from cardenvs.agents import AgentLike
from cardenvs.core.errors import InputError, whole_number
from cardenvs.seeds import evaluation_seed
from cardenvs.specs import Spec
from cardenvs.train.duplicate import play_duplicate
from cardenvs.train.intervals import Estimate, mean_of, rate_of
from cardenvs.train.terminal import as_text, progress_bar

FORMAT = 1
MAX_GAMES = 100_000_000


@dataclass(frozen=True)
class Result:
    against: str
    games: int
    reward: Estimate
    win_rate: Estimate


@dataclass(frozen=True)
class Report:
    game: str
    options: dict[str, Any]
    agent: str
    seeds: str | int
    results: list[Result]

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)}, indent=2)

    def __rich__(self) -> Table:
        seats = Spec(self.game, self.options).num_players
        table = Table(
            "against",
            "games",
            "win rate (95% interval)",
            "reward (95% interval)",
            title=Text(f"{self.agent} at {self.game}"),
            caption=f"seeds: {self.seeds}; an even share of wins is {1 / seats:.1%}",
        )
        for result in self.results:
            wins, reward = result.win_rate, result.reward
            table.add_row(
                Text(result.against),
                f"{result.games:,}",
                f"{wins.mean:.1%} ({wins.low:.1%} to {wins.high:.1%})",
                f"{reward.mean:+.3f} ({reward.low:+.3f} to {reward.high:+.3f})",
            )
        return table

    def __str__(self) -> str:
        return as_text(self)


def evaluate(
    game: str,
    agent: AgentLike,
    against: Iterable[AgentLike] | AgentLike | None = None,
    *,
    games: int = 10_000,
    seeds: str | int = "dev",
    progress: bool = False,
    **options: Any,
) -> Report:
    """Play `agent` in one seat against each opponent in all the others: by default, each baseline.

    Every deal is played from every seat, so `games` is rounded up to whole deals, and two or more.
    """
    spec = Spec(game, options)
    deals = max(-(-whole_number("games", games, 1, MAX_GAMES) // spec.num_players), 2)
    seed = evaluation_seed(seeds)
    if against is None:
        against = agents.baselines(game)
    single = isinstance(against, str | PathLike) or not isinstance(against, Iterable)
    opponents: list[Any] = [against] if single else list(against)  # type: ignore[arg-type]
    if not opponents:
        raise InputError("against must name at least one opponent")
    # Each pairing loads its agents afresh, so that its result does not depend on the others.
    seat = partial(agents.seat_at, game=game, **options)
    pairings = [(seat(agent, seed=seed % 2**31), seat(o, seed=seed % 2**31 + 1)) for o in opponents]

    results = []
    with progress_bar(progress, transient=True) as bar:
        for name, pairing in zip(map(agents.name_of, opponents), pairings, strict=True):
            task = bar.add_task(f"against {name}", total=deals * spec.num_players, status="")
            rewards, wins = play_duplicate(spec, *pairing, deals, seed, partial(bar.advance, task))
            estimates = mean_of(rewards.mean(axis=1)), rate_of(wins.mean(axis=1))
            results.append(Result(name, rewards.size, *estimates))
    return Report(game, spec.options, agents.name_of(agent), seeds, results)
