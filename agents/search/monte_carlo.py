"""Determinized Monte Carlo search: sample hidden cards, and roll each action out in each world."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from cardenvs.agents import recalling
from cardenvs.agents.base import BaseAgent, refuse
from cardenvs.agents.kit import kit
from cardenvs.agents.parts import Search
from cardenvs.agents.search.race import RACE, Race, add_gain, end_world, start, winner
from cardenvs.core.compiling import inlined, loop
from cardenvs.core.errors import InputError, whole_number
from cardenvs.core.game import Game
from cardenvs.core.records import Array
from cardenvs.core.sets import count, lowest, read_flags
from cardenvs.core.stream import Stream
from cardenvs.specs import Spec

MAX_BUDGET = 100_000_000
STACK = 20
"""Rows of working space for `solve`."""
WORK_PER_CALL = 20_000
"""In rollouts. Compiled code cannot be interrupted, so after this much it returns to Python."""

_WORK_TO_BEGIN = 400  # A move's belief or exact solution counts as so many rollouts.


class SearchAgent(BaseAgent):
    """`budget` is the most rollouts that a move may take. Clear choices take far fewer."""

    def __init__(self, name: str, spec: Spec, seed: int | None, budget: int | None) -> None:
        super().__init__(name, spec, seed)
        default = _search_of(spec).BUDGET
        self.budget = whole_number("budget", default if budget is None else budget, 1, MAX_BUDGET)
        self.simulations = 0
        """Rollouts made so far."""

    def _act(self, observations: Array, masks: Array) -> Array:
        search = _search_of(self.spec)
        go_on, actions = _searcher(self.spec.game, search), np.empty(len(masks), np.int64)
        stack, bounds = self.spec.tables(STACK), np.empty((STACK, 2))
        space = stack, bounds, np.zeros(1, search.BELIEF), np.zeros(1, RACE)
        row = 0
        while row < len(masks):
            row, refused, rollouts = go_on(
                observations, masks, row, self.budget, WORK_PER_CALL, self._stream, *space, actions
            )
            refuse(row if refused else -1, masks)
            self.simulations += rollouts
        return actions


def _search_of(spec: Spec) -> Search:
    if search := kit(spec.name).search:
        return search
    raise InputError(f"search is not offered for {spec.name}")


@cache
def _searcher(game: Game, search: Search) -> Callable[..., tuple[int, bool, int]]:
    recall, num_actions = recalling.checked_recall(game), len(game.ACTIONS)

    @inlined
    def roll_out(stack: Array, action: int) -> float:
        stack[1] = stack[0]
        game.play(stack[1], action)
        return search.rollout(stack[1])

    @inlined
    def run(race: Race, stack: Array, belief: Any, budget: int, pause: int, stream: Stream) -> bool:
        """Try worlds until the race is over, giving True, or has had `pause` rollouts."""
        while race.rivals and race.rollouts + count(race.rivals) < budget:
            if race.rollouts >= pause:
                return False
            weight = search.determinize(stack[0], belief, stream)
            usual, left = roll_out(stack, race.usual), race.rivals
            while left:
                add_gain(race, lowest(left), roll_out(stack, lowest(left)) - usual, weight)
                left &= left - 1
            if end_world(race, weight):
                break
        return True

    @loop(game, search)
    def go_on(
        observations: Array,
        masks: Array,
        first: int,
        budget: int,
        work: int,
        stream: Stream,
        stack: Array,
        bounds: Array,
        beliefs: Array,
        races: Array,
        actions: Array,
    ) -> tuple[int, bool, int]:
        """Give the row to go on from, whether it was refused, and the rollouts made.

        A race with rivals left is that row's, and was paused by the last call.
        """
        s, race, rollouts = stack[0], races[0], 0
        for i in range(first, len(masks)):
            if rollouts >= work:
                return i, False, rollouts
            if not race.rivals:
                legal = read_flags(masks[i, :num_actions])
                if not recall(observations[i], s) or not recalling.may_play(s, legal):
                    return i, True, rollouts
                work -= _WORK_TO_BEGIN
                game.imagine(s, stream)
                actions[i] = search.solve(stack, legal, bounds)
                if actions[i] >= 0:
                    continue
                start(race, search.choose(s, legal), legal)
                stack[1] = s
                search.infer(s, stack[1], beliefs[0])
            before = race.rollouts
            over = run(race, stack, beliefs[0], budget, before + work - rollouts, stream)
            rollouts += race.rollouts - before
            if not over:
                return i, False, rollouts
            actions[i], race.rivals = winner(race), 0
        return len(masks), False, rollouts

    return go_on
