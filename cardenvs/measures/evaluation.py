"""How well one agent does against others."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Self

from rich.table import Table
from rich.text import Text

from cardenvs import agents
from cardenvs.agents import Agent, AgentLike
from cardenvs.core.errors import InputError, whole_number
from cardenvs.core.files import as_path
from cardenvs.core.records import Array
from cardenvs.envs.aec import CardEnv
from cardenvs.measures.duplicate import play_duplicate
from cardenvs.measures.intervals import Estimate, mean_of, rate_of
from cardenvs.measures.recording import annotated
from cardenvs.seeds import evaluation_seed
from cardenvs.specs import Spec
from cardenvs.view.terminal import Printable, progress_bar

MAX_GAMES = 100_000_000


@dataclass(frozen=True)
class Result:
    against: str
    games: int
    reward: Estimate
    win_rate: Estimate

    @classmethod
    def of(cls, against: str, games: int, rewards: Array, wins: Array) -> Self:
        """From arrays with a row for each deal."""
        return cls(against, games, mean_of(rewards.mean(axis=1)), rate_of(wins.mean(axis=1)))


@dataclass(frozen=True)
class Report(Printable):
    game: str
    options: dict[str, Any]
    agent: str
    seeds: str | int
    results: list[Result]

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
            figures = f"{result.games:,}", f"{result.win_rate:.1%}", f"{result.reward:+.3f}"
            table.add_row(Text(result.against, overflow="fold"), *figures)
        return table


def deals_for(spec: Spec, games: int) -> int:
    """Each deal is played from every seat, and an interval needs two."""
    return max(-(-whole_number("games", games, 1, MAX_GAMES) // spec.num_players), 2)


def evaluate(
    game: str,
    agent: AgentLike,
    against: Iterable[AgentLike] | AgentLike | None = None,
    *,
    games: int = 10_000,
    seeds: str | int = "dev",
    records: str | PathLike[str] | None = None,
    progress: bool = False,
    **options: Any,
) -> Report:
    """Play `agent` in one seat against each opponent in all the others: by default, each baseline.

    Every deal is played from every seat, so `games` is rounded up to whole deals, and two or more.
    `records` is a new folder in which to keep every game.
    """
    spec = Spec(game, options)
    deals, seed = deals_for(spec, games), evaluation_seed(seeds)
    opponents = agents.listed("against", agents.baselines(game) if against is None else against)
    if records is not None and as_path("records", records).exists():
        raise InputError(f"{records} already exists: give a new folder for the records")

    def seated(player: AgentLike, side: int) -> Agent:
        return agents.seat_at(player, game, seed % 2**31 + side, **options)

    # Each pairing has fresh agents, so that its result does not depend on the others.
    pairings = [(seated(agent, 0), seated(opponent, 1)) for opponent in opponents]
    results = []
    with progress_bar(progress, transient=True) as bar:
        for number, pairing in enumerate(pairings):
            names = agents.name_of(agent), agents.name_of(opponents[number])
            task = bar.add_task(f"against {names[1]}", total=deals * spec.num_players, status="")
            keep = None
            if records is not None:
                folder = Path(records, f"opponent-{number + 1}")
                keep = partial(_keep_record, folder, spec, seed, names, pairing)
            advance = partial(bar.advance, task)
            rewards, wins = play_duplicate(spec, *pairing, deals, seed, advance, keep)
            results.append(Result.of(names[1], rewards.size, rewards, wins))
    return Report(
        game,
        spec.options,
        agents.name_of(agent),
        seeds if isinstance(seeds, str) else seed,
        results,
    )


def _keep_record(
    folder: Path,
    spec: Spec,
    seed: int,
    names: tuple[str, str],
    pairing: tuple[Agent, Agent],
    deal: int,
    seat: int,
    actions: list[int],
) -> None:
    env = CardEnv(spec)
    env.reset(seed=seed, options={"deal": deal})
    for action in actions:
        env.step(action)
    sides = [int(other != seat) for other in range(spec.num_players)]
    record = annotated(env.record(), [names[i] for i in sides], [pairing[i] for i in sides])
    folder.mkdir(parents=True, exist_ok=True)
    record.save(folder / f"deal-{deal}-seat-{seat}.json")
