"""The hidden cards by Bayes' rule, from how likely a known policy was to make the moves it made."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from cardenvs.agents.kit import kit
from cardenvs.agents.parts import Holdings, Replay
from cardenvs.agents.search.beliefs import Belief, Draw, resampled
from cardenvs.agents.search.memo import Memo, digests
from cardenvs.agents.search.opinions import Opinions
from cardenvs.core.compiling import loop
from cardenvs.core.game import Game
from cardenvs.core.records import Array, copy_records
from cardenvs.core.sets import count, has
from cardenvs.specs import Spec

MAX_HYPOTHESES = 256
_DRAWS_EACH = 24  # Even draws for each hypothesis found, to find the rest and count them all.
_SLIP = 1e-5  # Added to each likelihood, in case the true hypothesis was never drawn.
_HOPELESS = 1e-4  # A hypothesis is dropped once it has this part of the leader's likelihood.
_ODD = np.uint64(0x9E3779B97F4A7C15)


class Posterior:
    """`policy` plays every seat but those of seat 0's side.

    A hypothesis is one way for the others to hold the hidden cards. Where there are too many to
    play the hand again for each, `fallback` draws the worlds.
    """

    def __init__(self, spec: Spec, policy: Opinions, fallback: Belief) -> None:
        self.spec, self._policy, self._fallback = spec, policy, fallback
        self._rivals = sum(1 << seat for seat, side in enumerate(spec.sides) if side)
        self._likelihoods = Memo(22)  # Each move asks about the last one's hand again.

    def __call__(self, known: Array, needed: Array) -> Draw:
        pool = np.empty(len(known) * MAX_HYPOTHESES, known.dtype)
        weights = np.zeros((len(known), MAX_HYPOTHESES))
        self._loops.hypothesise(known, needed, np.empty(MAX_HYPOTHESES, np.int64), pool, weights)
        weights *= self._likelihood(pool, weights > 0)
        listed = weights.sum(axis=1) > 0
        fallback = self._fallback(known, needed & ~listed)
        return partial(self._draw, pool, weights.cumsum(axis=1), listed, fallback)

    @property
    def _loops(self) -> "_Loops":
        parts = kit(self.spec.name)
        return _loops(self.spec.game, parts.holdings, parts.replay)

    def _likelihood(self, pool: Array, filled: Array) -> Array:
        likelihood = filled.astype(np.float64)
        places = np.flatnonzero(filled & (filled.sum(axis=1, keepdims=True) > 1))
        worlds, thens, flat = (
            copy_records(pool, places),
            copy_records(pool, places),
            likelihood.ravel(),
        )
        live, actions = np.arange(len(places)), np.full(len(places), -1)
        self._loops.rewind(worlds, thens)
        while len(live):
            possible = np.ones(len(live), np.bool_)
            self._loops.play_on(worlds, thens, live, self._rivals, actions, possible)
            flat[places[live[~possible]]] *= _SLIP**2
            live = live[actions[live] >= 0]
            seen, masks = self.spec.view(thens, live, thens["seat"][live].astype(np.int64))
            flat[places[live]] *= self._chances(seen, masks, actions[live]) + _SLIP
            leaders = likelihood.max(axis=1)[places[live] // MAX_HYPOTHESES]
            hopeless = flat[places[live]] < _HOPELESS * leaders
            flat[places[live[hopeless]]] = 0
            live = live[~hopeless]
        return likelihood

    def _chances(self, observations: Array, masks: Array, actions: Array) -> Array:
        def ask(new: Array) -> Array:
            chances = self._policy.ask(observations[new], masks[new])
            return chances[np.arange(len(new)), actions[new]]

        return self._likelihoods(digests(observations) + actions.astype(np.uint64) * _ODD, ask)

    def _draw(
        self, pool: Array, totals: Array, listed: Array, other: Draw, owners: Array, streams: Array
    ) -> tuple[Array, Array]:
        own, rest = np.flatnonzero(listed[owners]), np.flatnonzero(~listed[owners])
        worlds = resampled(pool, totals, owners[own], owners[own], streams)
        self._loops.redeal(worlds)
        others, weights = other(owners[rest], streams)
        order = np.argsort(np.concatenate([own, rest]))
        both = np.concatenate([worlds.view(np.uint8), others.view(np.uint8)]).view(pool.dtype)
        return copy_records(both, order), np.concatenate([np.ones(len(own)), weights])[order]


class _Loops:
    def __init__(self, game: Game, holdings: Holdings, replay: Replay) -> None:
        @loop(game, holdings)
        def hypothesise(
            known: Array, needed: Array, keys: Array, pool: Array, counts: Array
        ) -> None:
            """Put a world of each hypothesis in the pool, and count the even draws that fit it."""
            for i in range(len(known)):
                s, found, draws = known[i], 0, 0
                s.shuffles[0] = 0
                while needed[i] and draws < _DRAWS_EACH * (found + 8):
                    game.imagine(s, s.shuffles)
                    key, place, draws = 0, 0, draws + 1
                    for seat in range(1, s.num_players):
                        key = key * 0x2545F4914F6CDD1D + holdings.hidden(s, seat)
                    while place < found and keys[place] != key:
                        place += 1
                    if place == MAX_HYPOTHESES:
                        counts[i] = 0
                        break
                    if place == found:
                        keys[place], pool[i * MAX_HYPOTHESES + place], found = key, s, found + 1
                    counts[i, place] += 1

        @loop(game, replay)
        def rewind(worlds: Array, thens: Array) -> None:
            for i in range(len(worlds)):
                replay.rewind(worlds[i], thens[i], worlds[i].shuffles)

        @loop(game, holdings, replay)
        def play_on(
            worlds: Array, thens: Array, live: Array, rivals: int, actions: Array, possible: Array
        ) -> None:
            """Make each game's last listed action, and list the next that says something."""
            for i, row in enumerate(live):
                s, then, action = worlds[row], thens[row], actions[row]
                while True:
                    if action >= 0:
                        game.play(then, action)
                    action = replay.next_action(s, then)
                    if action >= 0 and not has(then.legal, action):
                        possible[i], action = False, -1
                    if action < 0 or (
                        has(rivals, then.seat)
                        and count(then.legal) > 1
                        and holdings.hidden(s, then.seat)
                    ):
                        break
                actions[row] = action

        @loop(game, replay)
        def redeal(worlds: Array) -> None:
            for i in range(len(worlds)):
                replay.redeal(worlds[i], worlds[i].shuffles)

        self.hypothesise, self.rewind, self.play_on, self.redeal = (
            hypothesise,
            rewind,
            play_on,
            redeal,
        )


_loops: Callable[..., _Loops] = cache(_Loops)
