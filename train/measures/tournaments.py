"""Playing every agent against every other."""

import warnings
from collections.abc import Iterable
from os import PathLike
from typing import Any

import numpy as np

from cardenvs import agents
from cardenvs.agents import AgentLike
from cardenvs.agents.profiling import habit_names
from cardenvs.core.errors import InputError
from cardenvs.core.files import as_path
from cardenvs.core.records import Array
from cardenvs.seeds import evaluation_seed
from cardenvs.specs import Spec
from cardenvs.train import run_folder
from cardenvs.train.measures.evaluation import Result, deals_for
from cardenvs.train.measures.league import Entrant, League
from cardenvs.train.measures.lineups import Lineup, Played, cross_play, mixed_tables, play_lineup
from cardenvs.train.measures.ratings import rate
from cardenvs.train.terminal import progress_bar
from cardenvs.train.workers.pools import hire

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
    lineups = crossed + mixed_tables(len(players), seats, seed)
    if len(lineups) * games > MAX_RESULTS:
        raise InputError(f"{len(lineups)} tables may play at most {MAX_RESULTS:,} games in all")
    for player in players:
        agents.seat_at(player, game, 0, **options)  # Any fault or warning comes now, and once.
    if out is not None:
        run_folder.require_unused(as_path("out", out), "choose another --out")

    with hire(workers, ray) as pool, progress_bar(progress, transient=True) as bar:
        task = bar.add_task(game, total=len(lineups) * deals, status="")
        sent, size = [pool.pack(player) for player in players], _GAMES_IN_A_JOB // seats
        jobs = {
            pool.submit(_job, spec, {i: sent[i] for i in lineup}, lineup, seed, part): (table, part)
            for table, lineup in enumerate(lineups)
            for part in (range(deals)[start : start + size] for start in range(0, deals, size))
        }
        rewards, wins = np.empty((2, deals, len(lineups), seats))
        habits = np.zeros((len(players), 2, len(habit_names(game))))
        for job in pool.finishing(jobs):
            (table, part), played = jobs.pop(job), job.result()
            rewards[part, table], wins[part, table] = played.rewards, played.wins
            np.add.at(habits, list(lineups[table]), played.habits.swapaxes(0, 1))
            bar.advance(task, len(part))

    names, tables = _distinct([agents.name_of(player) for player in players]), np.array(lineups)
    ratings, ranked = rate(tables, wins, seed), []
    for number, name in enumerate(names):
        held = tables == number
        alone = held & (held.sum(axis=1, keepdims=True) == 1)
        alone[len(crossed) :] = held[: len(crossed)] = False
        met = [
            _result(names[tables[table, 1 - place]], rewards, wins, ([table], [place]))
            for table, place in np.argwhere(alone)
        ]
        mixed = _result("mixed tables", rewards, wins, held.nonzero()) if seats > 2 else None
        shares = [
            float(times / chances) if chances else None for times, chances in habits[number].T
        ]
        profile = dict(zip(habit_names(game), shares, strict=True))
        ranked.append(Entrant(name, ratings[number], met, mixed, profile))
    ranked.sort(key=lambda entrant: -entrant.rating.mean)
    league = League(game, spec.options, seeds if isinstance(seeds, str) else seed, ranked)
    if out is not None:
        league.save(out)
    return league


def _job(
    spec: Spec, players: dict[int, AgentLike], lineup: Lineup, seed: int, deals: range
) -> Played:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* was not trained for ")
        return play_lineup(spec, players, lineup, seed, deals)


def _result(against: str, rewards: Array, wins: Array, places: tuple[Any, ...]) -> Result:
    games = len(rewards) * len(places[0]) * rewards.shape[2]
    return Result.of(against, games, rewards[:, *places], wins[:, *places])


def _distinct(names: list[str]) -> list[str]:
    return [
        f"{name} ({names[: i + 1].count(name)})" if names.count(name) > 1 else name
        for i, name in enumerate(names)
    ]
