"""How much of the measured luck to take off, which depends on who is playing."""

import numpy as np

from cardenvs.core.records import Array

FOLDS = 10
_PRIOR = 10.0  # The weight, in deals, of the belief that the luck counts just as it is measured.


def adjusted(rewards: Array, wins: Array, terms: Array) -> tuple[Array, Array]:
    """The rewards and wins of independent deals, less their luck, whose `terms` each average 0.

    The coefficients are cross-fitted. Those for a deal come only from other deals, so that the
    result has no bias at any sample size.
    """
    data = np.column_stack([rewards, wins, terms])
    folds = [slice(first, None, FOLDS) for first in range(min(FOLDS, len(data)))]
    sums, products, taken = data.sum(axis=0), data.T @ data, np.empty((len(data), 2))
    expected = np.eye(terms.shape[1])[0]
    for fold in folds:
        own = data[fold]
        others = sums - own.sum(axis=0)
        scatter = products - own.T @ own - np.outer(others, others) / (len(data) - len(own))
        ridge = _PRIOR * scatter[0, 0] / (len(data) - len(own)) + 1e-6
        slopes = np.linalg.solve(
            scatter[2:, 2:] + ridge * np.eye(len(expected)), scatter[0, 2:] + ridge * expected
        )
        wins_for_a_point = scatter[0, 1] / (scatter[0, 0] + 1e-9)
        taken[fold] = np.outer(own[:, 2:] @ slopes, [1, wins_for_a_point])
    return rewards - taken[:, 0], wins - taken[:, 1]
