"""A game together with its checked options."""

import importlib
import math
from collections.abc import Mapping
from typing import Any, cast

import numpy as np
from gymnasium import spaces

from cardenvs.core.errors import IllegalActionError, InputError, one_of, whole_numbers
from cardenvs.core.game import Game
from cardenvs.core.records import Array, Layout
from cardenvs.core.sets import members
from cardenvs.registry import GAMES


class Spec:
    """All that is fixed about a game: its options, seats, actions and observation layout."""

    def __init__(self, name: str, options: Mapping[str, Any]) -> None:
        self.name = one_of("game", name, GAMES)
        self.game = cast(Game, importlib.import_module(GAMES[name]))
        checked = self.game.Options.check(options, f"{name} option")
        self.options = checked.model_dump()
        self.single_hand: bool = self.options.get("episode", "hand") == "hand"
        self.layout = self.game.OBSERVATION
        self.state_layout = self.game.TRUTH
        self.actions = self.game.ACTIONS
        table = np.zeros(1, self.game.STATE)
        self.game.set_options(table[0], checked)
        self.num_players = int(table[0].num_players)
        sides = getattr(self.game, "sides", lambda _: range(self.num_players))(checked)
        self.sides: tuple[int, ...] = tuple(sides)
        """Each seat's side. Without partners, a seat is a side of its own."""
        self.num_sides = max(self.sides) + 1
        rewards = getattr(self.game, "reward_range", lambda _: (-math.inf, math.inf))(checked)
        self.reward_range: tuple[float, float] = rewards
        """The least and the most that a seat can be paid for an episode."""
        self.cards: list[int] = table[0].deck[: table[0].deck_size].tolist()
        self.cards_used = int(table[0].deck_needed)
        """The most that one hand can use."""
        self.blank = table.tobytes()

    def __repr__(self) -> str:
        return f"Spec({self.name!r}, {self.options})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Spec, (self.name, self.options)

    def __deepcopy__(self, memo: object) -> "Spec":
        return self

    def tables(self, number: int) -> Array:
        """Records for `number` games that have their options, but are not yet seeded or dealt."""
        return np.frombuffer(bytearray(self.blank) * number, self.game.STATE)

    def blank_view(self, games: int) -> tuple[Array, Array]:
        """Room for so many observations and action masks."""
        return (
            np.empty((games, self.layout.size), np.float32),
            np.empty((games, len(self.actions)), np.int8),
        )

    def observation_box(self) -> spaces.Box:
        return _box(self.layout)

    def state_box(self) -> spaces.Box:
        return _box(self.state_layout)

    def check_deck(self, name: str, deck: object) -> list[int]:
        cards = whole_numbers(name, deck, len(self.cards), 0, 51)
        if missing := sorted(set(self.cards) - set(cards)):
            raise InputError(f"{name} must hold each card of the deck once, but lacks {missing}")
        return cards

    def illegal(self, action: object, legal: int, where: str) -> IllegalActionError:
        choices = ", ".join(f"{choice} ({self.actions[choice]})" for choice in members(legal))
        return IllegalActionError(f"action {action!r} is illegal {where}; legal: {choices}")


def _box(layout: Layout) -> spaces.Box:
    return spaces.Box(np.zeros_like(layout.high), layout.high, dtype=np.float32)
