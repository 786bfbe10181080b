"""Duplicate play for any table of agents. A lineup keeps its order, and turns through the seats."""

from collections.abc import Mapping
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np

from cardenvs.agents import Agent
from cardenvs.agents.profiling import habit_names, note_habits
from cardenvs.batch import Batch
from cardenvs.core.records import Array
from cardenvs.engine import engine
from cardenvs.specs import Spec


class Played(NamedTuple):
    rewards: Array
    """[deal, place], as the mean over the seats."""
    wins: Array
    habits: dict[int, Array]
    """For each entrant, [times or chances, habit]."""


def cross_play(entrants: int, seats: int) -> Array:
    """The entrant in [table, place]: each alone against each other one, in all the other seats."""
    pairs = (combinations if seats == 2 else permutations)(range(entrants), 2)
    return np.array([[alone, *[other] * (seats - 1)] for alone, other in pairs])


def mixed_tables(entrants: int, seats: int, deals: int, seed: int) -> Array:
    """The entrant in [deal, table, place]. Each deal draws new company, and seats all as often."""
    draws, everyone = np.random.default_rng(seed), np.arange(entrants, dtype=np.int8)
    circles = draws.permuted(np.tile(everyone, (deals, 1)), axis=1)
    return draws.permuted(circles[:, (everyone[:, None] + np.arange(seats)) % entrants], axis=2)


def play_lineups(
    spec: Spec, players: Mapping[int, Agent], lineups: Array, seed: int, first_deal: int
) -> Played:
    """`lineups` has the entrant in [deal, place]."""
    seats = spec.num_players
    deal, turn = np.divmod(np.arange(lineups.size), seats)
    seated = lineups[deal[:, None], (np.arange(seats) - turn[:, None]) % seats]  # [game, seat]
    batch = Batch(spec, len(deal))
    batch.reset(0)
    batch.restart(batch.all, seed, first_deal + deal)
    habits = np.zeros((len(deal), 2, seats, len(habit_names(spec.name))), np.int64)
    loops, rows = engine(spec.game), batch.all
    while len(rows):
        movers, actions = seated[rows, batch.tables["seat"][rows]], np.empty_like(rows)
        for number, player in players.items():
            if (own := movers == number).any():
                actions[own] = batch.ask(player, rows[own])
        note_habits(batch, rows, actions, habits)
        loops.play(batch.tables, rows, actions)
        rows = rows[batch.tables["playing"][rows] != 0]

    results = np.empty((2, seats, len(deal)))
    for place in range(seats):
        seat = (place + turn) % seats
        loops.results(batch.tables, batch.all, seat, *results[:, place], np.empty(len(deal), "?"))
    rewards, wins = results.reshape(2, seats, -1, seats).mean(axis=3)
    counts = {number: habits.swapaxes(1, 2)[seated == number].sum(axis=0) for number in players}
    return Played(rewards.T, wins.T, counts)
