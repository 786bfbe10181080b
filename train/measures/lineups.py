"""Duplicate play for any table of agents. A lineup keeps its order, and turns through the seats."""

from collections.abc import Mapping, Sequence
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np

from cardenvs import agents
from cardenvs.agents import AgentLike
from cardenvs.agents.profiling import habit_names, note_habits
from cardenvs.batch import Batch
from cardenvs.core.records import Array
from cardenvs.engine import engine
from cardenvs.specs import Spec

Lineup = tuple[int, ...]
"""The entrant in each place."""


class Played(NamedTuple):
    rewards: Array
    """[deal, place], as the mean over the seats."""
    wins: Array
    habits: Array
    """[times or chances, place, habit]."""


def cross_play(entrants: int, seats: int) -> list[Lineup]:
    """Each entrant alone against each other one, which holds all the other seats."""
    pairs = (combinations if seats == 2 else permutations)(range(entrants), 2)
    return [(alone, *[other] * (seats - 1)) for alone, other in pairs]


def mixed_tables(entrants: int, seats: int, seed: int) -> list[Lineup]:
    """Tables as mixed as they can be, in random order, with equally many places for everyone."""
    if seats == 2:
        return []
    draws, tables = np.random.default_rng(seed), []
    for _ in range(2):
        order = draws.permutation(entrants)
        for first in range(entrants):
            table = order[(first + np.arange(seats)) % entrants]
            tables.append(tuple(draws.permutation(table).tolist()))
    return tables


def play_lineup(
    spec: Spec, entrants: Mapping[int, AgentLike], lineup: Lineup, seed: int, deals: range
) -> Played:
    seats = spec.num_players
    deal, turn = np.divmod(np.arange(len(deals) * seats), seats)
    places = (np.arange(seats) - turn[:, None]) % seats  # For [game, seat].
    seated = np.array(lineup)[places]
    players = {
        number: agents.seat_at(agent, spec.name, _seed(seed, deals, lineup, number), **spec.options)
        for number, agent in entrants.items()
    }
    batch, everywhere = Batch(spec, len(deal)), np.arange(len(deal))
    batch.reset(0)
    batch.restart(everywhere, seed, deals.start + deal)
    habits = np.zeros((len(deal), 2, seats, len(habit_names(spec.name))), np.int64)
    loops, rows = engine(spec.game), everywhere
    while len(rows):
        movers, actions = seated[rows, batch.tables["seat"][rows]], np.empty_like(rows)
        for number, player in players.items():
            if (own := movers == number).any():
                actions[own] = batch.ask(player, rows[own])
        note_habits(batch, rows, actions, habits)
        loops.play(batch.tables, rows, actions)
        rows = rows[batch.tables["playing"][rows] != 0]

    results, counts = np.empty((2, seats, len(deal))), np.empty((2, *habits.shape[2:]), np.int64)
    for place in range(seats):
        seat = (place + turn) % seats
        loops.results(batch.tables, everywhere, seat, *results[:, place], np.empty(len(deal), "?"))
        counts[:, place] = habits[everywhere, :, seat].sum(axis=0)
    rewards, wins = results.reshape(2, seats, len(deals), seats).mean(axis=3)
    return Played(rewards.T, wins.T, counts)


def _seed(seed: int, deals: range, lineup: Sequence[int], entrant: int) -> int:
    """An agent's draws are its own in each piece of work, wherever and whenever that is done."""
    return int(
        np.random.SeedSequence([deals.start, entrant, *lineup, seed]).generate_state(1)[0] >> 1
    )
