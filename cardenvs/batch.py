"""Many games that step together."""

import threading
from functools import wraps
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from cardenvs.core.compiling import F
from cardenvs.core.errors import InputError, one_of, whole_number
from cardenvs.core.memory import require_memory
from cardenvs.core.records import Array, as_array, copy_records
from cardenvs.core.stream import check_seed
from cardenvs.core.threads import share_out
from cardenvs.engine import engine
from cardenvs.specs import Spec

MAX_GAMES = 1 << 24
MAX_THREADS = 256
ILLEGAL_ACTION = ("raise", "random")


class Step(NamedTuple):
    observation: Array
    """float32 [N, D], of the seat to act."""
    action_mask: Array
    """int8 [N, A]."""
    seat: Array
    """[N], the seat to act."""
    rewards: Array
    """float32 [N, players], paid by this step."""
    terminated: Array
    """bool [N, players], the seats whose episode ended with this step."""
    done: Array
    """bool [N]. Such a game has already been dealt again."""


class Outcome(NamedTuple):
    """A `Step` without observations, for only the games that moved."""

    seat: Array
    rewards: Array
    terminated: Array
    done: Array


def _exclusive(method: F) -> F:
    """Threads take turns. Kernels release the GIL, and can loop for ever on a half-made move."""

    @wraps(method)
    def locked(self: "Batch", *arguments: Any, **named: Any) -> Any:
        with self._lock:
            return method(self, *arguments, **named)

    return cast(F, locked)


class Batch:
    """Games with the same options. Every array that it returns is new."""

    def __init__(
        self, spec: Spec, num_games: int, threads: int = 1, illegal_action: str = "raise"
    ) -> None:
        self.spec = spec
        self.layout = spec.layout
        self.num_players = spec.num_players
        self.num_games = whole_number("num_games", num_games, 1, MAX_GAMES)
        self.threads = whole_number("threads", threads, 1, MAX_THREADS)
        self.illegal_action = one_of("illegal_action", illegal_action, ILLEGAL_ACTION)
        require_memory(f"a batch of {self.num_games:,} games", self.num_games * _bytes_each(spec))
        self.illegal_actions = np.zeros(self.num_games, np.int64)
        """How many actions have been replaced in each game, under `illegal_action="random"`."""
        self._engine = engine(spec.game)
        self.all = np.arange(self.num_games)
        """Every game's row."""
        self._all_active = np.ones(self.num_games, np.bool_)
        self._dealt: Array | None = None
        self._lock = threading.RLock()

    @_exclusive
    def __getstate__(self) -> dict[str, Any]:
        dealt = None if self._dealt is None else copy_records(self._dealt).view(np.uint8)
        return vars(self) | {"_engine": None, "_lock": None, "layout": None, "_dealt": dealt}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _engine=engine(state["spec"].game), layout=state["spec"].layout)
        self._lock = threading.RLock()
        if self._dealt is not None:
            self._dealt = self._dealt.view(self.spec.game.STATE)

    @property
    def tables(self) -> Array:
        """The games' own records, for compiled code. They hold every hidden card."""
        if self._dealt is None:
            raise InputError("call reset() before using the batch")
        return self._dealt

    @property
    def seat(self) -> Array:
        """The seat to act in each game."""
        return self.tables["seat"].astype(np.int64)

    @_exclusive
    def reset(self, seed: int | None = None) -> Step:
        """Begin a new episode in every game. Without a seed, the last one's streams go on."""
        if seed is None and self._dealt is not None:
            seed = int(self._dealt["shuffles"][0, 0])
        word = check_seed(seed)
        self._dealt = self.spec.tables(self.num_games)
        self.restart(self.all, int(word), self.all)
        self.illegal_actions = np.zeros_like(self.illegal_actions)
        return self._step(self.all, ~self._all_active)

    def step(self, actions: ArrayLike, active: ArrayLike | None = None) -> Step:
        """Play one action in each game, or in those that `active` marks."""
        if active is None:
            with self._lock:  # Cheaper than `_exclusive`, for the smallest batches.
                return self._step(self._checked(self.all, actions), self._all_active)
        chosen = integers("actions", actions, self.num_games)
        moving = as_array("active", active).copy()
        if moving.dtype != np.bool_ or moving.shape != (self.num_games,):
            raise InputError(_wanted("active", "booleans", self.num_games, moving))
        with self._lock:
            self._checked(np.flatnonzero(moving), chosen[moving])
            return self._step(chosen, moving)

    def observe(self, seats: ArrayLike) -> Array:
        """What one seat sees in each game, on or off turn. Give one seat, or one for each game."""
        seats = as_array("seats", seats)
        seats = np.full(self.num_games, seats) if seats.ndim == 0 else seats
        return self.view(self.all, seats)[0]

    @_exclusive
    def state(self) -> Array:
        """The whole truth about each game, laid out as `spec.state_layout`."""
        truths = np.empty((self.num_games, self.spec.state_layout.size), np.float32)
        self._engine.reveal(self.tables, truths)
        return truths

    @_exclusive
    def play_at_random(self) -> tuple[Array, int]:
        """Finish each game's episode with random moves. Gives its rewards, and the moves made."""
        rewards = np.zeros((self.num_games, self.num_players), np.float32)
        return rewards, self._engine.play_at_random(self.tables, rewards)

    # The rest work on the games numbered in `rows`, at a cost that depends on those alone.

    @_exclusive
    def view(self, rows: ArrayLike, seats: ArrayLike) -> tuple[Array, Array]:
        """The observations and action masks of `seats`."""
        rows = self._rows(rows)
        seats = integers("seats", seats, len(rows), below=self.num_players)
        view = self.spec.blank_view(len(rows))
        self._engine.observe(self.tables, rows, seats, *view)
        return view

    @_exclusive
    def move(self, rows: ArrayLike, actions: ArrayLike) -> Outcome:
        """Play one action in each of these games. One that ends is not dealt again."""
        rows = self._rows(rows)
        if (rows[1:] <= rows[:-1]).any():
            raise InputError("rows must be in rising order, with none repeated")
        actions = self._checked(rows, actions)
        outcome = self._blank_outcome(len(rows))
        self._engine.move(self.tables, rows, actions, *outcome)
        return Outcome(*outcome)

    @_exclusive
    def restart(
        self, rows: ArrayLike, seed: int, deals: ArrayLike, spec: Spec | None = None
    ) -> None:
        """Begin these games afresh.

        Deal `i` of a seed is game `i` of a batch that was reset with it. With `spec`, which may not
        have more seats, these games play by its options from now on.
        """
        spec = self.spec if spec is None else spec
        if getattr(spec, "game", None) is not self.spec.game or spec.num_players > self.num_players:
            raise InputError(f"{spec} does not fit in a batch of {self.spec}")
        rows = self._rows(rows)
        deals = integers("deals", deals, len(rows))
        self._engine.restart(self.tables, rows, spec.tables(1), check_seed(seed), deals)

    @_exclusive
    def deal_again(self, rows: ArrayLike) -> None:
        """Give up these games' episodes, and begin their next."""
        self._engine.deal_again(self.tables, self._rows(rows))

    def ask(self, agent: Any, rows: ArrayLike) -> Array:
        """An agent's actions for the seats to act. `illegal_action` never forgives these."""
        actions = agent.act(*self.view(rows, self.tables["seat"][self._rows(rows)]))
        return self.checked(rows, actions, f"the agent {getattr(agent, 'name', agent)}")

    @_exclusive
    def checked(self, rows: ArrayLike, actions: ArrayLike, culprit: str | None = None) -> Array:
        """The actions as integers. Raises for an illegal one, or counts it, by `illegal_action`."""
        return self._checked(self.all if rows is self.all else self._rows(rows), actions, culprit)

    def _checked(self, rows: Array, actions: ArrayLike, culprit: str | None = None) -> Array:
        actions, illegal = integers("actions", actions, len(rows)), np.empty(len(rows), np.bool_)
        first = self._engine.first_illegal(self.tables, rows, actions, illegal)
        if first < 0:
            return actions
        if culprit or self.illegal_action == "raise":
            table = self.tables[rows[first]]
            culprit = culprit or f"seat {table.seat} in game {rows[first]}"
            raise self.spec.illegal(int(actions[first]), table.legal, f"for {culprit}")
        self.illegal_actions = self.illegal_actions + np.bincount(
            rows[illegal], minlength=self.num_games
        )
        return actions

    def _rows(self, rows: ArrayLike) -> Array:
        return integers("rows", rows, as_array("rows", rows).size, below=self.num_games)

    def _blank_outcome(self, games: int) -> tuple[Array, Array, Array, Array]:
        return (
            np.empty(games, np.int64),
            np.zeros((games, self.num_players), np.float32),
            np.zeros((games, self.num_players), np.bool_),
            np.zeros(games, np.bool_),
        )

    def _step(self, actions: Array, active: Array) -> Step:
        games = self.num_games
        step = Step(*self.spec.blank_view(games), *self._blank_outcome(games))
        if self.threads == 1:
            self._engine.step(self._dealt, actions, active, *step, 0, games)
        else:
            share_out(self._engine.step, (self._dealt, actions, active, *step), games, self.threads)
        return step


def _bytes_each(spec: Spec) -> int:
    """A game's record, its counts, and its part of two steps: the caller's last, and the next."""
    step = 4 * spec.layout.size + len(spec.actions) + 5 * spec.num_players + 9
    return spec.game.STATE.itemsize + 32 + 2 * step


def integers(name: str, given: ArrayLike, length: int, below: int | None = None) -> Array:
    array = as_array(name, given)
    if array.dtype.kind not in "iu" or array.shape != (length,):
        raise InputError(_wanted(name, "integers", length, array))
    array = np.ascontiguousarray(array, np.int64)
    # As unsigned numbers, negative ones are huge: one pass checks both ends.
    if below is not None and length and array.view(np.uint64).max() >= below:
        raise InputError(
            f"{name} must be from 0 to {below - 1}, not {array.min()} to {array.max()}"
        )
    return array


def _wanted(name: str, kind: str, length: int, given: Array) -> str:
    return f"{name} must be {kind} of shape ({length},), not {given.dtype} of shape {given.shape}"
