"""Duplicate play: each deal is played once with the line-up turned to each side of the table."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cardenvs.agents.base import Player
from cardenvs.arena import Arena
from cardenvs.batch import Batch
from cardenvs.core.records import Array
from cardenvs.specs import Spec

TABLES = 1024
COPIES = 256
"""About the most that are made of agents with memories."""


class Finished(NamedTuple):
    """Games that have just ended."""

    rows: Array
    deals: Array
    rotations: Array
    """The side that the first place of the line-up took."""


class Duplicate:
    """`lineups` has the player in [deal, place], clockwise. Only the first `scored` places count.

    A table plays a deal's rotations one after another, so no batch of observations holds a deal
    twice. Each rotation has its own copies of the agents that remember, so none meets a deal twice.
    """

    def __init__(
        self,
        spec: Spec,
        players: Sequence[Player],
        lineups: Array,
        seed: int,
        first_deal: int = 0,
        scored: int = 1,
    ) -> None:
        self.lineups, self._seed, self._first_deal = lineups, seed, first_deal
        deals, sides = lineups.shape
        remembering = np.array([player.remembers for player in players])[lineups[:TABLES]]
        copies = remembering.sum(axis=1).max() * spec.num_players
        batch = Batch(spec, min(deals, max(COPIES // copies, 1) if copies else TABLES))
        batch.reset(0)
        self.arena = Arena(batch, players)
        self.rewards, self.wins = np.zeros((2, deals, sides, scored))
        """[deal, rotation, place]."""
        self._places = (np.array(spec.sides) - np.arange(sides)[:, None]) % sides
        """The place in the line-up of [rotation, seat]."""
        self._followed = (self._places < scored) @ (1 << np.arange(spec.num_players))
        self._seats = np.array([(self._places == place).argmax(axis=1) for place in range(scored)])
        """A seat of [place, rotation]."""

    def play(self) -> None:
        for _ in self:
            pass

    def __iter__(self) -> Iterator[Finished]:
        """Play, pausing whenever games end."""
        arena, (deals, sides) = self.arena, self.lineups.shape
        busy = arena.batch.all
        deal, rotation, dealt = busy.copy(), np.zeros_like(busy), len(busy)
        self._begin(busy, deal, rotation)
        while len(busy):
            running = arena.step(busy)
            if len(running) == len(busy):
                continue
            over = np.delete(busy, busy.searchsorted(running))
            for place, seats in enumerate(self._seats):
                game = deal[over], rotation[over], place
                self.rewards[game], self.wins[game] = arena.results(over, seats[rotation])[:2]
            yield Finished(over, deal[over], rotation[over])
            rotation[over] = (rotation[over] + 1) % sides
            free = over[rotation[over] == 0]
            deal[free] = np.arange(dealt, dealt + len(free))
            dealt += len(free)
            busy, over = busy[deal[busy] < deals], over[deal[over] < deals]
            self._begin(over, deal[over], rotation[over])

    def _begin(self, rows: Array, deals: Array, rotations: Array) -> None:
        self.arena.batch.restart(rows, self._seed, self._first_deal + deals)
        self.arena.followed[rows] = self._followed[rotations]
        self.arena.seat(rows, self.lineups[deals[:, None], self._places[rotations]], rotations)
