"""A game together with its checked options."""

import importlib
from collections.abc import Mapping
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from cardenvs.core.errors import IllegalActionError, InputError, whole_numbers
from cardenvs.core.game import MAX_ACTIONS, MAX_SEATS, Game, Table
from cardenvs.core.members import check_members, lacking, with_defaults
from cardenvs.core.records import Array, Layout, dtype_of
from cardenvs.core.scene import listed
from cardenvs.core.sets import members
from cardenvs.core.single import ONLY_ROW, Viewer, filled
from cardenvs.engine import engine
from cardenvs.registry import GAMES, registered

ENCODINGS = ("raw", "features")
View = tuple[Array, Array]
"""Observations, and their action masks."""
TO_ACT = np.zeros(0, np.int64)
"""For an encoding other than the raw one, in place of a seat for each game: the one to act."""


class Spec:
    """All that is fixed about a game: its options, seats, actions and observation layout.

    Args:
        name: The game.
        options: Those of its options that differ from the defaults.

    Attributes:
        options: All of the game's options.
        encoding: The form of the observations and actions: `raw` or `features`.
        version: That of the encoding. It changes when the observations or actions do.
        layout: Maps each field of an observation to its slice.
        state_layout: The same for the whole truth, which `state()` gives.
        actions: The name of each action.
        events: The name of each kind of event in a history. Kind 0 is padding.
        num_players: The seats at the table.
    """

    encoding = "raw"

    def __init__(self, name: str, options: Mapping[str, Any]) -> None:
        self.name = registered(name)
        self.game = _checked_game(name, _imported(name))
        checked = self.game.Options.check(options, f"{name} option")
        self.options = checked.model_dump()
        self.single_hand: bool = self.options.get("episode", "hand") == "hand"
        self.layout = self.game.OBSERVATION
        self.state_layout = self.game.TRUTH
        self.actions = tuple(self.game.ACTIONS)
        self.version = self.game.VERSION
        kinds = self.game.EVENTS
        self.events: tuple[str, ...] = ("padding", *kinds) if kinds else ()
        table = np.zeros(1, self.game.STATE)
        self.game.set_options(table[0], checked)
        self.num_players = int(table[0].num_players)
        self.sides = tuple(map(int, self.game.sides(checked)))
        """Each seat's side. Without partners, a seat is a side of its own."""
        self.num_sides = len(set(self.sides))
        self.reward_range = self.game.reward_range(checked)
        """The least and the most that a seat can be paid for an episode."""
        self.cards: list[int] = table[0].deck[: table[0].deck_size].tolist()
        self.cards_used = int(table[0].deck_needed)
        """The most that one hand can use."""
        self.blank = table.tobytes()
        self._check_table()

    def _check_table(self) -> None:
        """Compiled code checks no bounds, so it must be able to trust what `set_options` wrote."""
        cards, seats = self.cards, self.num_players
        if not 1 <= seats <= MAX_SEATS:
            fault = f"set_options must set num_players from 1 to {MAX_SEATS}, not {seats}"
        elif not cards or min(cards) < 0 or max(cards) > 51 or len(set(cards)) < len(cards):
            fault = f"set_options must put deck_size different cards, 0 to 51, in deck, not {cards}"
        elif not 1 <= self.cards_used <= len(cards):
            fault = f"set_options must set deck_needed from 1 to deck_size, not {self.cards_used}"
        elif len(self.sides) != seats or set(self.sides) != set(range(self.num_sides)):
            fault = f"sides must give each of {seats} seats a side, from 0 up, not {self.sides}"
        else:
            return
        raise InputError(f"{self.name}'s {fault}")

    def offers(self, *members: str) -> bool:
        """Whether the game has all of these optional members of `Game`, and not their defaults.

        Args:
            *members: Their names, such as `recall`.
        """
        return not lacking(self.game, *members)

    def require(self, service: str, *members: str) -> None:
        """Raise an `InputError` that names those of these optional members that the game lacks.

        Args:
            service: What they are needed for, such as `search`.
            *members: Their names.
        """
        if missing := lacking(self.game, *members):
            raise InputError(f"{self.name} has no {service}: it lacks {listed(missing)}")

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r}, {self.options})"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.name, self.options)

    def __deepcopy__(self, memo: object) -> "Spec":
        return self

    @property
    def raw(self) -> "Spec":
        """The same game and options, in the raw encoding."""
        return self

    def describe(self, observation: ArrayLike) -> str:
        """An observation in a readable form, with a line for each field that is not all zero.

        Args:
            observation: One observation, in this spec's encoding.
        """
        return self.layout.describe(observation)

    def tables(self, number: int) -> Array:
        """Records for games that have their options, but are not yet seeded or dealt.

        Args:
            number: How many games.
        """
        return np.frombuffer(bytearray(self.blank) * number, self.game.STATE)

    def blank_view(self, games: int) -> tuple[Array, Array]:
        """Room for observations and action masks.

        Args:
            games: How many of each.
        """
        return (
            np.empty((games, self.layout.size), np.float32),
            np.empty((games, len(self.actions)), np.int8),
        )

    def view(self, tables: Array, rows: Array, seats: Array, threads: int = 1) -> View:
        """The observations and action masks of one seat in each of some games. Nothing is checked.

        Args:
            tables: The games' records.
            rows: The games to look at, as int64.
            seats: The seat in each of those, as int64.
            threads: How many may share the work.
        """
        view = self.blank_view(len(rows))
        self.show(tables, rows, seats, view, threads)
        return view

    def show(
        self, tables: Array, rows: Array, seats: Array, out: View, threads: int = 1
    ) -> Array | None:
        """`view`, into `out`. In an encoding other than the raw one, it gives `raw_actions`."""
        engine(self.game).observe(tables, rows, seats, *out)
        return None

    def viewer(self, tables: Array, seats: Array) -> Viewer:
        """For a single game, and whichever seat is in `seats` at the time."""
        view = self.blank_view(1)
        look = filled(engine(self.game).observe, tables, ONLY_ROW, seats, *view)
        return Viewer(look, *view, np.arange(len(self.actions)))

    def raw_actions(self, tables: Array, rows: Array, seats: Array | None = None) -> Array:
        """[N, A]: the game's own action for each of one seat's, or -1 for an empty place.

        Args:
            tables: The games' records.
            rows: The games to look at, as int64.
            seats: The seat in each of those, as int64. By default it is the seat to act.
        """
        return np.tile(np.arange(len(self.actions)), (len(rows), 1))

    def decode(self, tables: Array, rows: Array, actions: Array, threads: int = 1) -> Array:
        """The game's own action for one action in each of some games, or an illegal one for none.

        Args:
            tables: The games' records.
            rows: The games to look at, as int64.
            actions: One for each of those, as int64.
            threads: How many share the work.
        """
        return actions

    def legal(self, tables: Array, row: int) -> int:
        """The legal actions of the seat to act, as the bits of an integer.

        Args:
            tables: The games' records.
            row: The game to look at.
        """
        raw, legal = self.raw_actions(tables, np.full(1, row))[0], members(tables[row].legal)
        return sum(1 << action for action, own in enumerate(raw.tolist()) if own in legal)

    def truths(self, tables: Array, seats: Array | None) -> Array:
        """The whole truth about each game, laid out as `state_layout`. Nothing is checked.

        Args:
            tables: The games' records.
            seats: For each game, the seat from whose side it is told. With `None`, seat 0.
        """
        truths = np.empty((len(tables), self.state_layout.size), np.float32)
        if seats is None or not seats.any():
            engine(self.game).reveal(tables, truths)
        else:
            self.require("state from the side of any seat but 0", "reveal_to")
            engine(self.game).reveal_to(tables, seats, truths)
        return truths

    def observation_box(self) -> spaces.Box:
        """The space of an observation."""
        return _box(self.layout)

    def state_box(self) -> spaces.Box:
        """The space of the whole truth."""
        return _box(self.state_layout)

    def check_deck(self, name: str, deck: object) -> list[int]:
        """The deck as a list, or an error unless it holds each of this game's cards once.

        Args:
            name: What the error calls it.
            deck: The cards, top first.
        """
        cards = whole_numbers(name, deck, len(self.cards), 0, 51)
        if missing := sorted(set(self.cards) - set(cards)):
            raise InputError(f"{name} must hold each card of the deck once, but lacks {missing}")
        return cards

    def illegal(self, action: object, legal: int, where: str) -> IllegalActionError:
        """The error for an illegal action, which names the legal ones.

        Args:
            action: What was given.
            legal: The legal actions, as the bits of an integer.
            where: Whose action it was, such as "for player_0".
        """
        choices = ", ".join(f"{choice} ({self.actions[choice]})" for choice in members(legal))
        fault = f"action {action!r} is illegal {where}"
        if isinstance(action, str):
            fault += ", since an action is a number (the AEC env's `parse` gives that of a name)"
        return IllegalActionError(f"{fault}; legal: {choices}")


def _imported(name: str) -> ModuleType:
    try:
        return importlib.import_module(GAMES[name])
    except ImportError as error:
        raise InputError(f"cannot import {GAMES[name]}, the game {name}: {error}") from error


@cache
def _checked_game(name: str, module: ModuleType) -> Game:
    """The game, with a default for each optional member that it leaves out."""
    check_members(module, Game, f"the game {name}")
    game: Game = with_defaults(module, Game)
    if not set(dtype_of(Table).names or ()) <= set(game.STATE.names or ()):
        raise InputError(f"{name}'s STATE must be the dtype_of a subclass of Table")
    named = not isinstance(game.ACTIONS, str) and all(isinstance(a, str) for a in game.ACTIONS)
    if not (named and 1 <= len(game.ACTIONS) <= MAX_ACTIONS):
        raise InputError(f"{name}'s ACTIONS must be the names of 1 to {MAX_ACTIONS} actions")
    return game


def _box(layout: Layout) -> spaces.Box:
    return spaces.Box(layout.low, layout.high, dtype=np.float32)
