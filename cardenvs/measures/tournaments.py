"""Playing every agent against every other."""

import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import nullcontext
from os import PathLike
from typing import Any

import numpy as np

from cardenvs import agents
from cardenvs.agents import AgentLike
from cardenvs.agents.profiling import habit_names
from cardenvs.core import folders
from cardenvs.core.errors import InputError, UntrainedRulesWarning
from cardenvs.core.files import as_path
from cardenvs.core.records import Array
from cardenvs.measures.evaluation import Result, deals_for
from cardenvs.measures.league import Entrant, League
from cardenvs.measures.lineups import Played, cross_play, mixed_tables, play_lineups
from cardenvs.measures.ratings import rate
from cardenvs.seeds import evaluation_seed
from cardenvs.specs import Spec
from cardenvs.view.terminal import progress_bar
from cardenvs.workers.pools import Pool, make_pool

MAX_ENTRANTS = 64
MAX_RESULTS = 200_000_000
_GAMES_IN_A_JOB = 1000


def tournament(
    game: str,
    entrants: Iterable[AgentLike],
    *,
    games: int = 2000,
    seeds: str | int = "dev",
    out: str | PathLike[str] | None = None,
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = False,
    **options: Any,
) -> League:
    """Every table plays `games` games, on the same deals. `out` is a new folder for the results.

    The work goes to `workers` processes (by default one for each core), or to the Ray cluster at
    the address `ray`. The results are the same either way.
    """
    spec, seed = Spec(game, options), evaluation_seed(seeds)
    players = agents.listed("entrants", entrants)
    if not 2 <= len(players) <= MAX_ENTRANTS:
        raise InputError(f"a tournament needs 2 to {MAX_ENTRANTS} agents, not {len(players)}")
    seats, deals = spec.num_players, deals_for(spec, games)
    crossed = cross_play(len(players), seats)
    tables = len(crossed) + len(players) * (seats > 2)
    if tables * games > MAX_RESULTS:
        raise InputError(f"{tables} tables may play at most {MAX_RESULTS:,} games in all")
    for player in players:
        agents.seat_at(player, game, 0, **options)  # Any fault or warning comes now, and once.
    lineups = np.empty((deals, tables, seats), np.int8)
    lineups[:, : len(crossed)] = crossed
    if seats > 2:
        lineups[:, len(crossed) :] = mixed_tables(len(players), seats, deals, seed)

    folder = None if out is None else as_path("out", out)
    with make_pool(workers, ray) as pool, folders.begun(folder) if folder else nullcontext():
        played = _play(spec, players, lineups, seed, pool, progress)
        names = _distinct([agents.name_of(player) for player in players])
        ranked = sorted(
            _entrants(game, names, lineups, len(crossed), played, seed),
            key=lambda e: -e.rating.mean,
        )
        league = League(game, spec.options, seeds if isinstance(seeds, str) else seed, ranked)
        if folder:
            league.save(folder)
    return league


def _play(
    spec: Spec, players: list[AgentLike], lineups: Array, seed: int, pool: Pool, progress: bool
) -> Played:
    """With rewards and wins for [deal, table, place]."""
    deals, tables, seats = lineups.shape
    rewards, wins = np.empty((2, *lineups.shape))
    played = Played(rewards, wins, dict.fromkeys(range(len(players)), np.zeros((2, 1))))
    sent, size = [pool.pack(player) for player in players], _GAMES_IN_A_JOB // seats
    parts = [
        (slice(start, start + size), table)
        for table in range(tables)
        for start in range(0, deals, size)
    ]

    def submit(part: tuple[slice, int]) -> Future[Played]:
        present = {number: sent[number] for number in np.unique(lineups[part]).tolist()}
        return pool.submit(_job, spec, present, lineups[part], seed, part[0].start, part[1])

    with progress_bar(progress, transient=True) as bar:
        task = bar.add_task(spec.name, total=len(parts), status="")
        for part, job in pool.work_through(parts, submit):
            rewards[part], wins[part], habits = job.result()
            for number, counts in habits.items():
                played.habits[number] = played.habits[number] + counts
            bar.advance(task)
    return played


def _job(
    spec: Spec,
    players: dict[int, AgentLike],
    lineups: Array,
    seed: int,
    first_deal: int,
    table: int,
) -> Played:
    # An agent's draws are its own in each job, wherever and whenever that is done.
    seeds = np.random.default_rng([first_deal, table, seed]).integers(2**31, size=MAX_ENTRANTS)
    with warnings.catch_warnings(action="ignore", category=UntrainedRulesWarning):
        seated = {
            number: agents.seat_at(player, spec.name, int(seeds[number]), **spec.options)
            for number, player in players.items()
        }
    return play_lineups(spec, seated, lineups, seed, first_deal)


def _entrants(
    game: str, names: list[str], lineups: Array, crossed: int, played: Played, seed: int
) -> Iterator[Entrant]:
    """The first `crossed` tables are the cross-play."""
    deals, tables, seats = lineups.shape
    pairs = lineups[0, :crossed]

    def result(against: str, places: Any) -> Result:
        rewards, wins = (figures[places].reshape(deals, -1) for figures in played[:2])
        return Result.of(against, rewards.size * seats, rewards, wins)

    for number, rating in enumerate(rate(pairs, played.wins[:, :crossed], seed)):
        alone = (pairs == number) & ((pairs == number).sum(axis=1, keepdims=True) == 1)
        met = [result(names[pairs[t, 1 - p]], np.s_[:, t, p]) for t, p in np.argwhere(alone)]
        mixing = (lineups == number) & (np.arange(tables) >= crossed)[:, None]
        mixed = result("mixed tables", mixing) if tables > crossed else None
        profile = {
            habit: float(times / chances) if chances else None
            for habit, times, chances in zip(habit_names(game), *played.habits[number], strict=True)
        }
        yield Entrant(names[number], rating, met, mixed, profile)


def _distinct(names: list[str]) -> list[str]:
    return [
        f"{name} ({names[: i + 1].count(name)})" if names.count(name) > 1 else name
        for i, name in enumerate(names)
    ]
