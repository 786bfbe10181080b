"""Counting how agents play.

A game may have a `habits` module, with their `NAMES` and the kernel
`note(before, action, after, times, chances)`, which adds one move to two [seat, habit] counts.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from cardenvs.agents.catalogue import game_module
from cardenvs.batch import Batch
from cardenvs.core.compiling import loop
from cardenvs.core.game import Game
from cardenvs.core.records import Array


def habit_names(game: str) -> tuple[str, ...]:
    return getattr(game_module(game, "habits"), "NAMES", ())


def note_habits(batch: Batch, rows: Array, actions: Array, counts: Array) -> None:
    """Before these legal actions are played, add them to [game, times or chances, seat, habit]."""
    if habits := game_module(batch.spec.name, "habits"):
        _counter(batch.spec.game, habits)(batch.tables, rows, actions, batch.spec.tables(1), counts)


@cache
def _counter(game: Game, habits: Any) -> Callable[..., None]:
    @loop(game, habits)
    def count(tables: Array, rows: Array, actions: Array, scratch: Array, counts: Array) -> None:
        for i, row in enumerate(rows):
            scratch[0] = tables[row]
            game.play(scratch[0], actions[i])
            habits.note(tables[row], actions[i], scratch[0], counts[row, 0], counts[row, 1])

    return count
