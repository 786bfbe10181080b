"""The `search` agent: imagine the hidden cards many times, and play each choice out in each world.

A game's `lookahead` module gives the default `BUDGET`, a dtype of `NOTES`, and these kernels for
seat 0 to act:

- `read(s, copy, notes)`: note what the others' choices say about their cards;
- `suppose(s, notes, stream)`: draw the hidden cards afresh, and give the weight of that world;
- `play_out(s)`: play on for a while, and say how good the result is;
- `solve(stack, legal, bounds)`: the provably best action in `stack[0]`, or -1 if out of reach.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from cardenvs.agents import recalling
from cardenvs.agents.base import BaseAgent, refuse
from cardenvs.agents.catalogue import game_module
from cardenvs.core.compiling import inlined, kernel, loop
from cardenvs.core.errors import whole_number
from cardenvs.core.game import Game
from cardenvs.core.records import Array
from cardenvs.core.sets import count, has, lowest, read_flags
from cardenvs.core.stream import Stream
from cardenvs.specs import Spec

MAX_BUDGET = 100_000_000
STACK = 20
"""Rows of working space for `solve`."""

_ROUND = 24  # Worlds between looks at which choices are still in the running.
_GAIN, _SQUARES = range(2)


class SearchAgent(BaseAgent):
    """`budget` is the most play-outs that a move may take. Clear choices take far fewer."""

    def __init__(self, name: str, spec: Spec, seed: int | None, budget: int | None) -> None:
        super().__init__(name, spec, seed)
        lookahead = game_module(spec.name, "lookahead")
        budget = lookahead.BUDGET if budget is None else budget
        self._notes_dtype = lookahead.NOTES
        self.budget = whole_number("budget", budget, 1, MAX_BUDGET)
        self.simulations = 0
        """Play-outs made so far."""

    def _act(self, observations: Array, masks: Array) -> Array:
        actions = np.empty(len(masks), np.int64)
        search = _searcher(self.spec.game, self.spec.name)
        space = self.spec.tables(STACK), np.empty((STACK, 2)), np.empty((2, masks.shape[1]))
        notes = np.zeros(1, self._notes_dtype)
        refused, simulations = search(
            observations, masks, self.budget, self._stream, *space, notes, actions
        )
        refuse(refused, masks)
        self.simulations += simulations
        return actions


@inlined
def _bound(tally: Array, action: int, weight: float, worlds: int, errors: float) -> float:
    """An action's mean gain over the rule of thumb's, plus so many standard errors."""
    mean = tally[_GAIN, action] / weight
    variance = max(tally[_SQUARES, action] / weight - mean * mean, 0.0)
    bound: float = mean + errors * math.sqrt(variance / worlds)
    return bound


@kernel
def _leader(
    tally: Array, rivals: int, weight: float, worlds: int, errors: float
) -> tuple[int, float]:
    """The rival with the highest bound above 0, and that bound. Otherwise -1 and 0."""
    leader, best = -1, 0.0
    for action in range(tally.shape[1]):
        if has(rivals, action) and _bound(tally, action, weight, worlds, errors) > best:
            leader, best = action, _bound(tally, action, weight, worlds, errors)
    return leader, best


@kernel
def _still_running(tally: Array, rivals: int, weight: float, worlds: int) -> int:
    best = _leader(tally, rivals, weight, worlds, 0.0)[1]
    # A few worlds can miss a rare event altogether, so early dismissals need more evidence.
    errors = 2.0 + 100 / worlds
    for action in range(tally.shape[1]):
        if has(rivals, action) and _bound(tally, action, weight, worlds, errors) <= best - 1e-12:
            rivals ^= 1 << action
    return rivals


@cache
def _searcher(game: Game, name: str) -> Callable[..., tuple[int, int]]:
    lookahead: Any = game_module(name, "lookahead")
    rule: Any = game_module(name, "heuristic")
    recall, num_actions = recalling.checked_recall(game), len(game.ACTIONS)

    @inlined
    def try_out(stack: Array, action: int) -> float:
        stack[1] = stack[0]
        game.play(stack[1], action)
        value: float = lookahead.play_out(stack[1])
        return value

    @inlined
    def best_action(
        stack: Array, legal: int, budget: int, stream: Stream, tally: Array, notes: Array
    ) -> tuple[int, int]:
        usual = rule.choose(stack[0], legal)
        rivals, weight, worlds, spent = legal ^ 1 << usual, 0.0, 0, 0
        tally[:] = 0.0
        stack[1] = stack[0]
        lookahead.read(stack[0], stack[1], notes[0])
        while rivals and spent + count(rivals) < budget:
            plausibility = lookahead.suppose(stack[0], notes[0], stream)
            baseline, left = try_out(stack, usual), rivals
            while left:
                gain = try_out(stack, lowest(left)) - baseline
                tally[_GAIN, lowest(left)] += plausibility * gain
                tally[_SQUARES, lowest(left)] += plausibility * gain * gain
                left &= left - 1
            weight, worlds, spent = weight + plausibility, worlds + 1, spent + 1 + count(rivals)
            if worlds % _ROUND == 0:
                rivals = _still_running(tally, rivals, weight, worlds)
                if count(rivals) == 1 and _leader(tally, rivals, weight, worlds, -4.0)[0] >= 0:
                    break
        leader = _leader(tally, rivals, weight, worlds, -0.5)[0] if worlds else -1
        return (usual if leader < 0 else leader), spent

    @loop(game, lookahead, recalling)
    def search(
        observations: Array,
        masks: Array,
        budget: int,
        stream: Stream,
        stack: Array,
        bounds: Array,
        tally: Array,
        notes: Array,
        actions: Array,
    ) -> tuple[int, int]:
        simulations = 0
        for i in range(len(masks)):
            legal = read_flags(masks[i, :num_actions])
            if not recall(observations[i], stack[0]) or not recalling.may_play(stack[0], legal):
                return i, simulations
            game.imagine(stack[0], stream)
            actions[i] = lookahead.solve(stack, legal, bounds)
            if actions[i] < 0:
                actions[i], spent = best_action(stack, legal, budget, stream, tally, notes)
                simulations += spent
        return -1, simulations

    return search
