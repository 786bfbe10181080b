"""A best response by search, which knows its target's probabilities.

It is a local best response (Lisy and Bowling, arXiv 1612.07547), with rollouts against the target.
"""

import numpy as np

from cardenvs.agents.base import Player, PolicyAgent
from cardenvs.agents.kit import kit
from cardenvs.agents.search.beliefs import Belief, kit_belief
from cardenvs.agents.search.guided import GuidedAgent
from cardenvs.agents.search.monte_carlo import SearchAgent
from cardenvs.agents.search.opinions import Certain, Opinions
from cardenvs.agents.search.policy_rollouts import FOR_EVER, PolicyRollouts, distances
from cardenvs.agents.search.posterior import Posterior
from cardenvs.agents.search.rules_of_thumb import RulesOfThumb
from cardenvs.core.records import Array
from cardenvs.specs import Spec

NAME = "best response by search"
_ROLE = "exploited by search"


def guided_response(
    spec: Spec, target: Player, guide: Player, seed: int, budget: int | None
) -> GuidedAgent:
    """`guide` gives the prior and the values, and makes the response's own moves in rollouts."""
    guidance, theirs = kit(spec.name).guidance, Opinions(target, spec, _ROLE)
    own = Opinions(guide, spec, "a guide")
    rollouts = _AgainstTheTarget(spec, own, theirs, guidance.depth, guidance.reach)
    return GuidedAgent(NAME, seed, rollouts, _inferred(spec, theirs), budget)


def _inferred(spec: Spec, target: Opinions) -> Belief:
    parts = kit(spec.name)
    return Posterior(spec, target) if parts.holdings and parts.replay else kit_belief(spec)


class _AgainstTheTarget(PolicyRollouts):
    """Once an ending is solved, it is played out, to find the lines in which the target errs."""

    def solves(self, tables: Array) -> Array:
        return super().solves(tables) & (distances(self.spec, tables) > 0)

    def _opinions(self, tables: Array, rows: Array, seats: Array) -> tuple[Array, Array]:
        chances, values = np.zeros((len(rows), len(self.spec.actions))), np.zeros(len(rows))
        rest, own = np.ones(len(rows), np.bool_), np.flatnonzero(seats == 0)
        if kit(self.spec.name).endgame and kit(self.spec.name).search:
            logits = RulesOfThumb(self.spec).prior(*self.spec.view(tables, rows[own], seats[own]))
            proved = np.isinf(logits).any(axis=1)
            chances[own[proved]], rest[own[proved]] = logits[proved] == 0, False
        chances[rest], values[rest] = super()._opinions(tables, rows[rest], seats[rest])
        return chances, values


class NestedResponse(PolicyAgent):
    """For small games. Its own moves in rollouts are searched too, once for each observation."""

    def __init__(self, spec: Spec, target: Player, seed: int, budget: int | None) -> None:
        super().__init__(NAME, spec, seed)
        theirs = Opinions(target, spec, _ROLE, memo_bits=18)
        itself = Player(None, NAME)
        self._own = Opinions(Player(Certain(itself), NAME), spec, "a guide", memo_bits=18)
        itself.agent = SearchAgent(
            spec,
            _AgainstTheTarget(spec, self._own, theirs, FOR_EVER, 0, solving=False),
            _inferred(spec, theirs),
            budget=512 if budget is None else budget,
            round_size=16,
            caution=0.0,
            seed=seed,
        )

    def _probabilities(self, observations: Array, masks: Array) -> Array:
        return self._own(observations, masks)[0]

    def _act(self, observations: Array, masks: Array) -> Array:
        return np.asarray(self._probabilities(observations, masks).argmax(axis=1))
