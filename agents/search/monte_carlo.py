"""Determinized Monte Carlo search: draw the hidden cards, and value each action in each world.

It is also called perfect information Monte Carlo (Long et al., AAAI 2010).
"""

from collections.abc import Callable
from inspect import signature
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from cardenvs.agents.base import BaseAgent
from cardenvs.agents.determinization import recalled
from cardenvs.agents.search.beliefs import Belief, Even, require_table
from cardenvs.agents.search.race import RACE, plan, start, tally
from cardenvs.batch import Batch, holding
from cardenvs.core.errors import InputError, whole_number
from cardenvs.core.records import Array
from cardenvs.core.stream import split_into
from cardenvs.specs import Spec

MAX_BUDGET = 100_000_000
_AT_ONCE = 64  # Moves searched side by side: enough to fill a network's batches.


class Evaluator(Protocol):
    def __call__(self, worlds: Batch, rows: Array, actions: Array, /) -> ArrayLike:
        """What each action is worth to seat 0, which is to act, in the world of the same row."""


Prior = Callable[[Array, Array], ArrayLike]
"""From observations and masks, a logit for each action, or minus infinity to rule it out."""


class SearchAgent(BaseAgent):
    """Tries every action in the same worlds, and drops those that fall clearly behind.

    It plays the action with the best mean value plus `(anchor + caution * error) * logit`, where
    `error` is the standard error of its gain over the prior's favourite.

    Args:
        spec: The game, in the raw encoding.
        evaluator: Called as `evaluator(worlds, rows, actions)`, with a batch in which seat 0 is to
            act. It gives what each action is worth to seat 0 in the world of the same row.
        belief: Draws the worlds: one from `belief_of`. By default, hidden cards are drawn evenly.
        prior: Called as `prior(observations, masks)`, for logits in the shape of the masks. Minus
            infinity rules an action out. By default, all legal actions are alike.
        budget: The most evaluations that a move may take. Clear choices take far fewer.
        round_size: How many worlds are drawn before each chance to drop the worse actions.
        anchor: How much reward an action must gain for each unit by which its logit is lower.
        caution: How many standard errors it must gain besides, for each such unit.
        seed: For the worlds. By default they differ every time.
        name: What reports call it.
    """

    slow = True
    any_table = False
    """Whether its parts can do without the number of seats in `spec`."""
    curtailed = False
    """Whether a move ends as soon as the rest of its budget is unlikely to change it."""
    takes_records = False
    """Whether its evaluator is so quick that it takes bare records, to save making a batch."""

    def __init__(
        self,
        spec: Spec,
        evaluator: Evaluator,
        belief: Belief | None = None,
        prior: Prior | None = None,
        *,
        budget: int = 1000,
        round_size: int = 24,
        anchor: float = 0.0,
        caution: float = 0.5,
        seed: int | None = None,
        name: str = "search",
    ) -> None:
        if not isinstance(spec, Spec) or spec.encoding != "raw":
            raise InputError(
                f"a search needs cardenvs.spec(game) in the raw encoding, not {spec!r}"
            )
        if not (0 <= anchor < np.inf and 0 <= caution < np.inf):
            raise InputError(f"anchor and caution must be 0 or more, not {anchor} and {caution}")
        if not (callable(evaluator) and (prior is None or callable(prior))):
            raise InputError("a search's evaluator and prior must be functions")
        if belief is not None and not (callable(belief) and len(signature(belief).parameters) == 2):
            raise InputError(f"give a search its belief as belief_of(spec, {belief!r})")
        spec.require("search", "recall", "imagine")
        super().__init__(name, spec, seed)
        self.evaluator, self.belief, self.prior = evaluator, belief or Even(spec), prior
        self.budget = whole_number("budget", budget, 1, MAX_BUDGET)
        self.round_size = whole_number("round_size", round_size, 1, 4096)
        self.anchor, self.caution = float(anchor), float(caution)
        self.simulations = 0
        """Evaluations made so far."""
        self._like = Batch(spec, 1)

    def _act(self, observations: Array, masks: Array) -> Array:
        known, actions = recalled(self.spec, observations, masks), np.empty(len(masks), np.int64)
        if not self.any_table:
            require_table(self.spec, known, "num_players")
        for first in range(0, len(masks), _AT_ONCE):
            some = slice(first, first + _AT_ONCE)
            actions[some] = self._search(known[some], observations[some], masks[some])
        return actions

    def _search(self, known: Array, observations: Array, masks: Array) -> Array:
        # A stream for each move, so that none depends on those searched beside it.
        races, streams = np.zeros(len(masks), RACE), split_into(self.stream, len(masks))
        start(races, self._priors(known, observations, masks), *self._terms(known, observations))
        lists, draw = np.empty((3, self.round_size * np.count_nonzero(masks)), np.int64), None
        while (planned := plan(races, self.round_size, lists))[0]:
            owners = lists[0, : planned[0]]
            rows, actions = lists[1, : planned[1]], lists[2, : planned[1]]
            draw = draw or self.belief(known, races["rivals"] != 0)
            worlds, weights = draw(owners, streams)
            games: Any = worlds if self.takes_records else holding(self._like, worlds)
            values = np.ascontiguousarray(self.evaluator(games, rows, actions), np.float64)
            fits = values.shape == rows.shape
            if not (fits and tally(races, owners, weights, values, self.caution, self.curtailed)):
                raise InputError(f"an evaluator must give {len(rows)} finite numbers, one a row")
            self.simulations += len(rows)
        return races["action"]

    def _terms(self, known: Array, observations: Array) -> tuple[Array, Array]:
        """Each move's budget and anchor."""
        return np.full(len(known), self.budget), np.full(len(known), self.anchor)

    def _priors(self, known: Array, observations: Array, masks: Array) -> Array:
        given = self.prior(observations, masks) if self.prior else np.zeros(masks.shape)
        if np.shape(given) == masks.shape:
            logits = np.where(masks, given, -np.inf).astype(np.float64, copy=False)
            if np.isfinite(logits.max(axis=1)).all():
                return logits
        raise InputError(
            f"a prior must give logits of shape {masks.shape}, and a finite one for a legal action"
        )
