"""How well one agent does against others."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from rich.table import Table
from rich.text import Text

from cardenvs import agents
from cardenvs.agents import AgentLike
from cardenvs.agents.base import Player
from cardenvs.core.errors import InputError, whole_number
from cardenvs.core.files import as_path
from cardenvs.core.records import Array
from cardenvs.measures.duplicate import Duplicate, Finished
from cardenvs.measures.intervals import Estimate, mean_of
from cardenvs.measures.recording import keep_records
from cardenvs.seeds import evaluation_seed
from cardenvs.specs import Spec
from cardenvs.view.terminal import Printable, progress_bar

MAX_GAMES = 100_000_000


@dataclass(frozen=True)
class Result:
    """How an agent did against one opponent or line-up.

    Attributes:
        against: The opponent's name, or those of the line-up.
        games: The episodes played.
        reward: The agent's, for each episode.
        win_rate: Its share of the wins. A win shared by k sides counts 1/k.
    """

    against: str
    games: int
    reward: Estimate
    win_rate: Estimate

    @classmethod
    def of(
        cls, spec: Spec, against: str, games: int, rewards: Array, wins: Array, mirror: bool = False
    ) -> Self:
        """From each deal's means. In a `mirror` match, the same agent takes every side."""
        reward = mean_of(rewards, spec.reward_range, mirror)
        return cls(against, games, reward, mean_of(wins, (0, 1), mirror))


@dataclass(frozen=True)
class Report(Printable):
    """What `evaluate` found.

    Attributes:
        game: The game.
        options: All of its options.
        agent: The name of the agent that was measured.
        seeds: The deals that were played.
        results: One for each opponent.
    """

    game: str
    options: dict[str, Any]
    agent: str
    seeds: str | int
    results: list[Result]

    def __rich__(self) -> Table:
        sides = Spec(self.game, self.options).num_sides
        table = Table(
            "against",
            "games",
            "win rate (95% interval)",
            "reward (95% interval)",
            title=Text(f"{self.agent} at {self.game}"),
            caption=f"seeds: {self.seeds}; an even share of wins is {1 / sides:.1%}",
        )
        for result in self.results:
            figures = f"{result.games:,}", f"{result.win_rate:.1%}", f"{result.reward:+.3f}"
            table.add_row(Text(result.against, overflow="fold"), *figures)
        return table


def deals_for(spec: Spec, games: int) -> int:
    """Each deal is played from every side, and an interval needs two."""
    return max(-(-whole_number("games", games, 1, MAX_GAMES) // spec.num_sides), 2)


def is_same(agent: AgentLike, other: AgentLike) -> bool:
    return agent is other or (isinstance(agent, str) and isinstance(other, str) and agent == other)


def evaluate(
    game: str,
    agent: AgentLike,
    against: Iterable[AgentLike] | AgentLike | None = None,
    *,
    lineup: Iterable[AgentLike] | None = None,
    games: int = 10_000,
    seeds: str | int = "dev",
    records: str | PathLike[str] | None = None,
    progress: bool = False,
    **options: Any,
) -> Report:
    """Measure an agent's reward and win rate, playing every deal from every side.

    Args:
        game: The game to play.
        agent: The agent to measure. It takes one side.
        against: Opponents, each of which in turn takes all the other sides. Without this or
            `lineup`, they are the game's scripted baselines.
        lineup: An agent for each of the other sides, clockwise from the agent.
        games: The episodes against each opponent, rounded up to two or more whole deals.
        seeds: The deals: `dev`, `final` or a number.
        records: A new folder in which to keep every game.
        progress: Whether to show a progress bar.
        **options: The game's options.
    """
    spec = Spec(game, options)
    deals, seed = deals_for(spec, games), evaluation_seed(seeds)
    tables = _tables(spec, against, lineup)
    if records is not None and as_path("records", records).exists():
        raise InputError(f"{records} already exists: give a new folder for the records")

    # Each table has fresh players, so that its result does not depend on the others.
    seatings = [_seat(spec, agent, others, seed, options) for _, others in tables]
    results = []
    with progress_bar(progress, transient=True) as bar:
        for number, ((label, others), (players, places)) in enumerate(
            zip(tables, seatings, strict=True), 1
        ):
            task = bar.add_task(f"against {label}", total=deals * spec.num_sides, status="")
            play = Duplicate(spec, players, np.broadcast_to(places, (deals, len(places))), seed)
            finished: Iterator[Finished] = iter(play)
            if records is not None:
                finished = keep_records(play, seed, Path(records, f"opponent-{number}"))
            for each in finished:
                bar.advance(task, len(each.rows))
            rewards, wins = play.rewards.mean(axis=(1, 2)), play.wins.mean(axis=(1, 2))
            mirror = all(is_same(agent, other) for other in others)
            results.append(Result.of(spec, label, play.wins.size, rewards, wins, mirror))
    named = seeds if isinstance(seeds, str) else seed
    return Report(game, spec.options, agents.name_of(agent), named, results)


def _tables(
    spec: Spec, against: Iterable[AgentLike] | AgentLike | None, lineup: Iterable[AgentLike] | None
) -> list[tuple[str, list[AgentLike]]]:
    """For each result, its label and the agents on the other sides."""
    others = spec.num_sides - 1
    if against is None and lineup is None:
        against = agents.baselines(spec.name)
    opponents = [] if against is None else agents.listed("against", against)
    tables = [(agents.name_of(opponent), [opponent] * others) for opponent in opponents]
    if lineup is not None:
        lineup = agents.listed("lineup", lineup)
        if len(lineup) != others:
            raise InputError(
                f"lineup must name {others} agent{'s' * (others > 1)}, one for each other side,"
                f" not {len(lineup)}"
            )
        tables.append((", ".join(map(agents.name_of, lineup)), lineup))
    return tables


def _seat(
    spec: Spec, agent: AgentLike, others: Sequence[AgentLike], seed: int, options: dict[str, Any]
) -> tuple[list[Player], list[int]]:
    """The players, and the one in each place. An opponent in several places is loaded once."""
    distinct = [o for i, o in enumerate(others) if not any(is_same(o, e) for e in others[:i])]
    places = [1 + [is_same(other, each) for each in distinct].index(True) for other in others]
    players = [
        agents.player_for(each, spec.name, seed % 2**31 + number, **options)
        for number, each in enumerate([agent, *distinct])
    ]
    return players, [0, *places]
