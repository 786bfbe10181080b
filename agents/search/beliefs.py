"""Beliefs about the hidden cards, as ways to draw worlds."""

from collections.abc import Callable
from functools import cache, lru_cache
from os import PathLike
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from cardenvs.agents.base import as_rows
from cardenvs.agents.determinization import Opening, imagined, recalled, seed_world
from cardenvs.agents.kit import kit
from cardenvs.agents.kit.parts import Hidden
from cardenvs.agents.search.belief_network import BeliefNetwork
from cardenvs.batch import MAX_GAMES, Batch, holding, require_room
from cardenvs.core.compiling import loop
from cardenvs.core.errors import InputError, whole_number
from cardenvs.core.game import NOBODY, Game
from cardenvs.core.intrinsics import local_copy
from cardenvs.core.records import Array, as_array, copy_records
from cardenvs.core.sets import members
from cardenvs.core.stream import fraction, new_stream, split_into
from cardenvs.specs import Spec

Draw = Callable[[Array, Array], tuple[Array, Array]]
"""Given observers' numbers, and a stream for every observer: a world for each, and its weight."""


class Belief(Protocol):
    def __call__(self, known: Array, needed: Array, /) -> Draw:
        """From records of what observers know. Worlds are drawn only where they are `needed`."""


BeliefLike = str | PathLike[str] | Callable[[Batch], ArrayLike] | None


def belief_of(spec: Spec, belief: BeliefLike = None, tries: int = 32) -> Belief:
    """A belief for a `SearchAgent`.

    Args:
        spec: The game.
        belief: As for `cardenvs.determinize`.
        tries: How many even draws each world is chosen from.
    """
    whole_number("tries", tries, 1, 4096)
    if belief is None:
        return Even(spec)
    if callable(belief):
        return Weighted(spec, belief, tries)
    if not isinstance(belief, str | PathLike):
        raise InputError(f"a belief must be learnt, a file or a function, not {belief!r}")
    if not (path := _own_network(spec) if belief == "learnt" else Path(belief)):
        raise InputError(f"{spec.name} has no learnt belief")
    return Learnt(spec, BeliefNetwork.load(path, spec), tries)


def kit_belief(spec: Spec, tries: int | None = None) -> Belief:
    """The best that the game has."""
    return belief_of(spec, _own_network(spec), tries or kit(spec.name).guidance.tries)


def _own_network(spec: Spec) -> Path | None:
    return getattr(kit(spec.name).hidden, "LEARNT_BELIEF", None)


def draw_batch(
    spec: Spec,
    observations: ArrayLike,
    each: int,
    seed: int | None,
    belief: BeliefLike,
    position: object,
) -> Batch:
    """For `cardenvs.determinize`."""
    known = checked_knowledge(spec, observations, position)
    each = whole_number("worlds", each, 1, MAX_GAMES // len(known))
    require_room(spec, len(known) * each)
    streams = split_into(new_stream(seed, "worlds"), len(known))
    # The weights that would make up for too few tries are lost here, so there are more.
    draw = belief_of(spec.raw, belief, 128)(known, np.ones(len(known), np.bool_))
    return holding(_one_game(spec), draw(np.arange(len(known)).repeat(each), streams)[0])


@lru_cache
def _one_game(spec: Spec) -> Batch:
    return Batch(spec, 1)


def checked_knowledge(spec: Spec, observations: ArrayLike, position: object) -> Array:
    """Records of what a user's observers know, if they are in unfinished games of this kind."""
    seen = as_rows("observations", observations, spec.raw.layout.size, np.float32)
    if not len(seen):
        raise InputError("give at least one observation")
    known = recalled(spec, seen)
    if NOBODY in (seats := known["seat"].tolist()):
        raise InputError(f"observation {seats.index(NOBODY)} is of a game that is over")
    require_table(spec, known, *_rule_fields(spec))
    spec.game.recall_position(known, *Opening.given(position))
    return known


@lru_cache
def _rule_fields(spec: Spec) -> list[str]:
    """The flags and counts that the options set. An observation may round sums of money."""
    blank, other = spec.tables(1), spec.tables(1)
    other.view(np.uint8)[:] ^= 1
    spec.game.set_options(other[0], spec.game.Options.check(spec.options, "option"))
    small = (name for name in blank.dtype.names or () if blank.dtype[name].itemsize == 1)
    return [name for name in small if other[name] == blank[name] and name != "deck_needed"]


def require_table(spec: Spec, known: Array, *fields: str) -> None:
    """Refuse observations that differ from the spec's options in these fields of the record."""
    blank = spec.tables(1)
    for name in fields:
        wanted, given = blank[name].item(), known[name].tolist()
        if given.count(wanted) < len(given):
            odd = next(row for row, own in enumerate(given) if own != wanted)
            raise InputError(
                f"observation {odd} is of a game with {name}={given[odd]},"
                f" not {wanted}: give that game's options"
            )


class Even:
    """Every world that the rules allow is as likely as any other."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec

    def __call__(self, known: Array, needed: Array) -> Draw:
        def draw(owners: Array, streams: Array) -> tuple[Array, Array]:
            worlds = imagined(self.spec, copy_records(known, owners), owners, streams)
            return worlds, np.ones(len(owners))

        return draw


class Weighted:
    """Sampling importance resampling of even draws, by a user's function of a batch of them."""

    def __init__(self, spec: Spec, weigh: Callable[[Batch], ArrayLike], tries: int) -> None:
        self._like, self._weigh, self._tries = Batch(spec, 1), weigh, tries

    def __call__(self, known: Array, needed: Array) -> Draw:
        def draw(owners: Array, streams: Array) -> tuple[Array, Array]:
            # Each observer's worlds share one pool, so that a rare world need be found only once.
            observers, places, each = np.unique(owners, return_inverse=True, return_counts=True)
            size = max(int(each.max()) * self._tries // 8, 32 * self._tries)
            pool = Even(self._like.spec)(known, needed)(observers.repeat(size), streams)[0]
            worlds = np.empty(len(owners), pool.dtype)
            _resample(pool, self._totals(pool, size), places, owners, streams, worlds)
            return worlds, np.ones(len(owners))

        return draw

    def _totals(self, pool: Array, size: int) -> Array:
        """For each observer, the running total of its worlds' weights."""
        weights = as_array("weights", self._weigh(holding(self._like, copy_records(pool))))
        if weights.shape != pool.shape or weights.dtype.kind not in "biuf":
            raise InputError(f"a belief must give {len(pool)} weights, one for each of its games")
        totals = weights.reshape(-1, size).cumsum(axis=1, dtype=np.float64)
        if not ((weights >= 0).all() and np.isfinite(totals).all() and totals[:, -1].all()):
            raise InputError(
                "a belief's weights must be finite, not negative, and not all 0 for an observation"
            )
        return totals


@loop()
def _resample(
    pool: Array, totals: Array, places: Array, owners: Array, streams: Array, worlds: Array
) -> None:
    for i, place in enumerate(places):
        drawn = fraction(streams[owners[i]]) * totals[place, -1]
        worlds[i] = pool[place * totals.shape[1] + np.searchsorted(totals[place], drawn, "right")]
        seed_world(worlds[i], streams[owners[i]])


class Learnt:
    """The same, by a belief network's logits for each draw's hidden cards."""

    def __init__(self, spec: Spec, network: BeliefNetwork, tries: int) -> None:
        self.spec, self.network, self._tries = spec, network, tries

    def __call__(self, known: Array, needed: Array) -> Draw:
        logits = self.network.logits(self.spec, known, needed)
        resample = _learnt_loop(self.spec.game, kit(self.spec.name).hidden)

        def draw(owners: Array, streams: Array) -> tuple[Array, Array]:
            worlds, weights = copy_records(known, owners), np.empty(len(owners))
            resample(known, logits, self._tries, owners, streams, worlds, weights)
            return worlds, weights

        return draw


@cache
def _learnt_loop(
    game: Game, hidden: Hidden
) -> Callable[[Array, Array, int, Array, Array, Array, Array], None]:
    @loop(game, hidden)
    def resample(
        known: Array,
        logits: Array,
        tries: int,
        owners: Array,
        streams: Array,
        worlds: Array,
        weights: Array,
    ) -> None:
        for i, owner in enumerate(owners):
            s, stream, total = local_copy(known[owner]), streams[owner], 0.0
            for _ in range(tries):
                game.imagine(s, stream)
                logit, held = 0.0, 0
                for seat in range(1, s.num_players):
                    cards = hidden.holding(s, seat)
                    held |= cards
                    for card in members(cards):
                        logit += logits[owner, seat, card]
                weight = np.exp(min(max(logit, -300.0), 300.0))
                total += weight
                if fraction(stream) * total < weight:
                    worlds[i] = s
                if not held:
                    break
            weights[i] = total
            seed_world(worlds[i], stream)

    return resample
