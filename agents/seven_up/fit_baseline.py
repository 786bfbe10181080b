"""Fit Seven Up's chances of the match by least squares, to matches of `heuristic` alone."""

import numpy as np
from scipy.optimize import least_squares

from cardenvs.agents.fitting import baselines, scripts
from cardenvs.agents.fitting.baselines import Positions
from cardenvs.agents.seven_up.baseline import CONSTANTS, Constants
from cardenvs.core.records import Array
from cardenvs.specs import Spec

SEATS = (2, 3, 4, 5)
MOVES_PER_SEAT = 25  # About four hands.
FIRST_GUESS = ((2.0,) * 3, (1.0,) * 3, (0.1,) * 3)


def positions(games: int, rng: np.random.Generator) -> list[Positions]:
    specs = (Spec("seven_up", {"num_players": seats}) for seats in SEATS)
    return [baselines.positions(s, games, MOVES_PER_SEAT * s.num_players, rng) for s in specs]


def _errors(played: list[Positions], constants: Constants) -> Array:
    return np.concatenate([table.values(constants) - table.rewards for table in played])


def squared_errors(played: list[Positions], constants: Constants) -> Array:
    return _errors(played, constants) ** 2


def fit(played: list[Positions]) -> Constants:
    def errors(vector: Array) -> Array:
        return _errors(played, Constants(CONSTANTS.rules, *scripts.in_form_of(FIRST_GUESS, vector)))

    # The values come in single precision, so the differences need long steps.
    best = least_squares(errors, scripts.flattened(FIRST_GUESS), diff_step=0.02, max_nfev=8).x
    return Constants(CONSTANTS.rules, *scripts.rounded(FIRST_GUESS, best))


if __name__ == "__main__":
    baselines.main(__doc__, positions, fit, squared_errors, CONSTANTS, games=30_000)
