"""A best response by search, which knows its target's probabilities.

It is a local best response (Lisy and Bowling, arXiv 1612.07547), with rollouts against the target.
"""

import numpy as np

from cardenvs.agents.base import Player
from cardenvs.agents.sampling import SamplingAgent
from cardenvs.agents.search.cached_policy import CachedPolicy, Deterministic
from cardenvs.agents.search.endings import distances, exact_actions
from cardenvs.agents.search.guided import GuidedAgent
from cardenvs.agents.search.monte_carlo import SearchAgent
from cardenvs.agents.search.policy_rollouts import PolicyRollouts
from cardenvs.agents.search.posterior import belief_against
from cardenvs.core.records import Array, copy_records
from cardenvs.specs import Spec

NAME = "best response by search"
_ROLE = "exploited by search"


def guided_response(
    spec: Spec, target: Player, guide: Player, seed: int, budget: int | None
) -> GuidedAgent:
    """`guide` gives the prior and the values, and makes the response's own moves in rollouts."""
    own, theirs = CachedPolicy(guide, spec, "a guide"), CachedPolicy(target, spec, _ROLE)
    rollouts = _AgainstTheTarget(spec, own, theirs)
    return GuidedAgent(NAME, seed, rollouts, belief_against(spec, theirs), budget)


class _AgainstTheTarget(PolicyRollouts):
    """Once an ending is solved, it is played out, to find the lines in which the target errs."""

    def solves(self, tables: Array) -> Array:
        return super().solves(tables) & (distances(self.spec, tables) > 0)

    def _ask(self, tables: Array, rows: Array, seats: Array) -> tuple[Array, Array]:
        best = np.full(len(rows), -1)
        best[seats == 0] = exact_actions(self.spec, copy_records(tables, rows[seats == 0]))
        chances, values = np.eye(len(self.spec.actions))[best], np.zeros(len(rows))
        rest = best < 0
        chances[rest], values[rest] = super()._ask(tables, rows[rest], seats[rest])
        return chances, values


class NestedResponse(SamplingAgent):
    """For small games. Its own moves in rollouts are searched too, once for each observation."""

    def __init__(self, spec: Spec, target: Player, seed: int, budget: int | None) -> None:
        super().__init__(NAME, spec, seed)
        theirs = CachedPolicy(target, spec, _ROLE, memo_bits=18)
        itself = Player(None, NAME)
        self._own = CachedPolicy(Player(Deterministic(itself), NAME), spec, "a guide", memo_bits=18)
        itself.agent = SearchAgent(
            spec,
            _AgainstTheTarget(spec, self._own, theirs, to_the_end=True),
            belief_against(spec, theirs),
            budget=512 if budget is None else budget,
            round_size=16,
            caution=0.0,
            seed=seed,
        )

    def _probabilities(self, observations: Array, masks: Array) -> Array:
        return self._own(observations, masks)[0]
