"""Fit ThreeFour War's value baseline by maximum likelihood, to matches of `heuristic` alone."""

import numpy as np
from scipy.optimize import minimize

from cardenvs.agents.fitting import baselines, scripts
from cardenvs.agents.fitting.baselines import Positions
from cardenvs.agents.threefour_war.baseline import CONSTANTS, Constants
from cardenvs.core.records import Array
from cardenvs.specs import Spec

SEATS = (2, 3, 4, 6)
MOVES_PER_SEAT = 100  # Few matches last longer.
FIRST_GUESS = Constants(power=1.0, pot_discount=0.5)


def positions(games: int, rng: np.random.Generator) -> list[Positions]:
    specs = (Spec("threefour_war", {"num_players": seats}) for seats in SEATS)
    return [baselines.positions(s, games, MOVES_PER_SEAT * s.num_players, rng) for s in specs]


def log_losses(played: list[Positions], constants: Constants) -> Array:
    """The negative log-likelihood of each seat's winning or losing its match."""
    losses = []
    for table in played:
        lose, win = table.spec.reward_range
        won, chance = (np.array([table.rewards, table.values(constants)]) - lose) / (win - lose)
        chance = chance.clip(1e-6, 1 - 1e-6)
        losses.append(-won * np.log(chance) - (1 - won) * np.log(1 - chance))
    return np.concatenate(losses)


def fit(played: list[Positions], start: Constants = FIRST_GUESS) -> Constants:
    def loss(vector: Array) -> float:
        return float(log_losses(played, scripts.in_form_of(start, vector)).mean())

    # The values come in single precision, which is too coarse for gradients by differences.
    best = minimize(loss, scripts.flattened(start), method="Nelder-Mead", tol=1e-3).x
    fitted: Constants = scripts.rounded(start, best)
    return fitted


if __name__ == "__main__":
    baselines.main(__doc__, positions, fit, log_losses, CONSTANTS, games=100_000)
