"""Rough values of positions, which take most of the noise out of self-play's rewards.

A game may have an `appraisal` module with these kernels:

- `standing(s, seat)`: a forecast of the seat's reward from the whole table, and how far a hand's
  play can swing it. Networks learn values relative to the first, in units of the second;
- `brings_luck(before, after)`: whether that move turned up cards that change the standings;
- `redeal(s, stream)`: draw again the cards that nobody has seen, as far as one move can reach.

Without one, forecasts and luck are 0 and swings are 1.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from cardenvs.agents.catalogue import game_module
from cardenvs.agents.recalling import imagined
from cardenvs.batch import Batch
from cardenvs.core.compiling import inlined, loop
from cardenvs.core.game import NOBODY, Game, Table
from cardenvs.core.records import Array
from cardenvs.core.sets import has
from cardenvs.core.stream import seed_stream, shuffle
from cardenvs.specs import Spec

REDEALS = 8
WORLDS = 32


def standings(spec: Spec, tables: Array, rows: Array) -> tuple[Array, Array]:
    """The forecast and the swing of the seat to act, in each of these games."""
    forecasts, swings = np.zeros(len(rows), np.float32), np.ones(len(rows), np.float32)
    if appraisal := game_module(spec.name, "appraisal"):
        _appraiser(spec.game, appraisal)(tables, rows, forecasts, swings)
    return forecasts, swings


def observed_standings(spec: Spec, observations: Array) -> tuple[Array, Array]:
    """`standings`, averaged over the hidden cards that each observer may be facing."""
    worlds = imagined(spec, observations, WORLDS, seed=0)  # The same question gets the same answer.
    forecasts, swings = standings(spec, worlds, np.arange(len(worlds)))
    return forecasts.reshape(-1, WORLDS).mean(axis=1), swings.reshape(-1, WORLDS).mean(axis=1)


def luck(batch: Batch, rows: Array, actions: Array) -> Array:
    """For [row, seat]: how much better than usual the cards will fall after these legal actions.

    It averages 0 whatever anyone does, so taking it off the rewards changes no policy's value.
    """
    lucks = np.zeros((len(rows), batch.num_players), np.float32)
    if appraisal := game_module(batch.spec.name, "appraisal"):
        measure = _luck_meter(batch.spec.game, appraisal)
        measure(batch.tables, rows, actions, batch.spec.tables(1), lucks)
    return lucks


@cache
def _appraiser(game: Game, appraisal: Any) -> Callable[..., None]:
    @loop(game, appraisal)
    def appraise(tables: Array, rows: Array, forecasts: Array, swings: Array) -> None:
        for i, row in enumerate(rows):
            forecasts[i], swings[i] = appraisal.standing(tables[row], tables[row].seat)

    return appraise


@cache
def _luck_meter(game: Game, appraisal: Any) -> Callable[..., None]:
    @inlined
    def add_worth(s: Table, seats: int, weight: float, totals: Array) -> None:
        if s.seat == NOBODY and s.playing:
            shuffle(s.shuffles, s.deck[: s.deck_size], s.deck_needed)
            game.deal(s)
        for seat in range(s.num_players):
            if has(s.playing, seat):
                totals[seat] += weight * appraisal.standing(s, seat)[0]
            elif has(seats, seat):
                totals[seat] += weight * game.payoff(s, seat)

    @loop(game, appraisal)
    def measure(tables: Array, rows: Array, actions: Array, scratch: Array, lucks: Array) -> None:
        for i, row in enumerate(rows):
            s, trial = tables[row], scratch[0]
            scratch[0] = s
            game.play(trial, actions[i])
            if not appraisal.brings_luck(s, trial):
                continue
            add_worth(trial, s.playing, 1.0, lucks[i])
            for redeal in range(REDEALS):
                scratch[0] = s
                appraisal.redeal(trial, s.action_stream)
                seed_stream(trial.shuffles, s.action_stream[0], redeal)
                game.play(trial, actions[i])
                add_worth(trial, s.playing, -1 / REDEALS, lucks[i])

    return measure
