"""One seat against opponents, in many games: the base of evaluation and single-agent envs."""

from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cardenvs.agents import Agent
from cardenvs.agents.scripted import table_player
from cardenvs.batch import Batch
from cardenvs.core.errors import InputError
from cardenvs.core.records import Array
from cardenvs.engine import engine
from cardenvs.specs import Spec


class Results(NamedTuple):
    rewards: Array
    wins: Array
    """The share of the win: 1/k if k share it."""
    ended: Array
    endings: int
    """How many ended."""


class OneSeat:
    """Between calls, each game is at the learner's turn, or the learner's episode has ended.

    Methods work on the games numbered in `rows`: an int64 array in rising order, which is trusted.
    """

    def __init__(self, spec: Spec, num_games: int, illegal_action: str = "raise") -> None:
        self.batch = Batch(spec, num_games, illegal_action=illegal_action)
        self.batch.reset(0)
        self.spec = spec
        self.all = self.batch.all
        self.seats = np.zeros(num_games, np.int64)
        self.opponents: Sequence[Agent] = ()
        self.facing = np.zeros(num_games, np.int64)
        """Which of `opponents` holds all the other seats in each game."""
        self.log: list[list[int]] | None = None
        """If set, each game's actions are appended to its list. Play is the same, but slower."""
        self.stalled = False
        """An opponent raised an error, and so left some games on its own turn."""

    def begin(self, rows: Array, seed: int, deals: Array, seats: Array) -> None:
        self.batch.restart(rows, seed, deals)
        self.seats[rows] = seats
        self._let_opponents_move(rows)

    def play(self, rows: Array, actions: ArrayLike) -> Results:
        if self.stalled:
            raise InputError("an opponent failed in the middle of its turn: call reset()")
        actions = self.batch.checked(rows, actions)
        loops, tables = engine(self.spec.game), self.batch.tables
        loops.play(tables, rows, actions)
        self._note(rows, actions)
        self._let_opponents_move(rows)
        results = np.empty(len(rows)), np.empty(len(rows)), np.empty(len(rows), np.bool_)
        return Results(*results, loops.results(tables, rows, self.seats, *results))

    def view(self, rows: Array) -> tuple[Array, Array]:
        """The learner's observations and action masks."""
        view = self.spec.blank_view(len(rows))
        engine(self.spec.game).observe(self.batch.tables, rows, self.seats[rows], *view)
        return view

    def _let_opponents_move(self, rows: Array) -> None:
        for number, opponent in enumerate(self.opponents):
            games = rows if len(self.opponents) == 1 else rows[self.facing[rows] == number]
            rule_module = getattr(opponent, "rule_module", None)
            if rule_module and self.log is None:
                table_player(self.spec.game, rule_module)(self.batch.tables, games, self.seats)
            else:
                self.stalled = True
                self._ask_until_done(opponent, rule_module, games)
                self.stalled = False

    def _ask_until_done(self, opponent: Agent, rule_module: str | None, rows: Array) -> None:
        tables = self.batch.tables
        turn, playing = tables["seat"], tables["playing"]
        while True:
            seats = self.seats[rows]
            rows = rows[(turn[rows] != seats) & (playing[rows] >> seats & 1 == 1)]
            if not len(rows):
                return
            if rule_module:
                choose = import_module(rule_module).choose
                actions = np.array([choose(tables[row], tables[row].legal) for row in rows])
            else:
                actions = self.batch.ask(opponent, rows)
            engine(self.spec.game).play(tables, rows, actions)
            self._note(rows, actions)

    def _note(self, rows: Array, actions: Iterable[int]) -> None:
        if self.log is not None:
            for row, action in zip(rows, actions, strict=True):
                self.log[row].append(int(action))
