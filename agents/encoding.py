"""From observations to a network's input.

A game's features are a module with `VERSION`, the widths `SITUATION` and `MOVE`, and two kernels
for seat 0 to act: `describe(s, row)` and `describe_move(s, action, row)`. A game without such a
module shows its networks the observation itself.

A game may also have a `reading` module, with further features that are drawn from the order of play
and cost more. Its `read` fills a record of dtype `NOTES`, which its two kernels then take.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from cardenvs.agents import recalling
from cardenvs.agents.base import refuse
from cardenvs.agents.catalogue import game_module
from cardenvs.core.compiling import loop
from cardenvs.core.errors import InputError
from cardenvs.core.game import Game
from cardenvs.core.records import Array
from cardenvs.core.sets import lowest
from cardenvs.specs import Spec


class Encoded(NamedTuple):
    situations: Array
    """[N, SITUATION]."""
    moves: Array
    """[M, MOVE], for every legal move of every row."""
    rows: Array
    """[M], the row of each move."""
    actions: Array
    """[M], the action of each move."""


class Encoder:
    def __init__(self, spec: Spec, reads_play: bool = False) -> None:
        self.spec, self.reads_play = spec, reads_play
        features = game_module(spec.name, "features")
        self.version: int | None = features.VERSION if features else None
        self.situation_size: int = features.SITUATION if features else spec.layout.size
        self.move_size: int = features.MOVE if features else 0
        if reads_play:
            if not (reading := game_module(spec.name, "reading")):
                raise InputError(f"reads_play is not offered for {spec.name}")
            self.situation_size += reading.SITUATION
            self.move_size += reading.MOVE

    def __call__(self, observations: Array) -> Encoded:
        most = len(observations) * len(self.spec.actions) if self.move_size else 0
        moves = np.empty((most, self.move_size), np.float32)
        rows, actions = np.empty((2, most), np.int64)
        if self.version is None:
            return Encoded(observations, moves, rows, actions)
        situations = np.empty((len(observations), self.situation_size), np.float32)
        features = game_module(self.spec.name, "features")
        encode = _encoder(self.spec.game, features)
        refused, used = encode(observations, self.spec.tables(1), situations, moves, rows, actions)
        refuse(refused)
        if self.reads_play:
            reading = game_module(self.spec.name, "reading")
            read, notes = _reader(self.spec.game, features, reading), np.zeros(1, reading.NOTES)
            read(observations, self.spec.tables(2), notes, situations, moves)
        return Encoded(situations, moves[:used], rows[:used], actions[:used])


@cache
def _encoder(game: Game, features: Any) -> Callable[..., tuple[int, int]]:
    recall = recalling.checked_recall(game)

    @loop(game, features, recalling)
    def encode(
        observations: Array,
        scratch: Array,
        situations: Array,
        moves: Array,
        rows: Array,
        actions: Array,
    ) -> tuple[int, int]:
        s, used = scratch[0], 0
        for i in range(len(observations)):
            if not recall(observations[i], s) or s.seat != 0:
                return i, used
            features.describe(s, situations[i])
            legal = s.legal if features.MOVE else 0
            while legal:
                rows[used], actions[used] = i, lowest(legal)
                features.describe_move(s, lowest(legal), moves[used])
                legal &= legal - 1
                used += 1
        return -1, used

    return encode


@cache
def _reader(game: Game, features: Any, reading: Any) -> Callable[..., None]:
    @loop(game, features, reading)
    def read(
        observations: Array, scratch: Array, notes: Array, situations: Array, moves: Array
    ) -> None:
        """Fill the ends of the rows that `encode` has checked and begun."""
        s, used = scratch[0], 0
        for i in range(len(observations)):
            game.recall(observations[i], s)
            scratch[1] = s
            reading.read(s, scratch[1], notes[0])
            reading.describe(s, notes[0], situations[i, features.SITUATION :])
            legal = s.legal
            while legal:
                reading.describe_move(s, lowest(legal), notes[0], moves[used, features.MOVE :])
                legal &= legal - 1
                used += 1

    return read
