"""Two threads against one, by the clock. It prints JSON, for `python -m benchmarks`.

Short spells on one thread and on two take turns for a minute, so that both meet the same machine.
"""

import json
import time
from collections.abc import Callable
from functools import partial

import numpy as np

import cardenvs
from benchmarks import ours
from benchmarks.timing import Work
from cardenvs.train.starting import torch_settings

SECONDS = 60
_SPELL = 0.25

WORKS: dict[str, Callable[[str, int], Work]] = {
    "`step`, 1,024 games": lambda game, threads: ours.steps_alone(game, 1024, threads),
    "`step`, 16,384 games": lambda game, threads: ours.steps_alone(game, 16_384, threads),
    "The same, with `random`": lambda game, n: ours.batch(game, 16_384, out=True, threads=n),
    "Training": lambda game, _: ours.training(game),
}


def _spell(work: Work, threads: int) -> float:
    with torch_settings(threads):
        units, start = 0, time.perf_counter()
        while (spent := time.perf_counter() - start) < _SPELL:
            units += work()
    return units / spent


def compare(make: Callable[[str, int], Work]) -> list[list[float]]:
    """For each game: the mean rates on one thread and on two, and their ratio's lowest decile."""
    spells = [[partial(_spell, make(game, n), n) for n in (1, 2)] for game in cardenvs.GAMES]

    def each_once() -> list[list[float]]:
        return [[spell() for spell in pair] for pair in spells]

    each_once()  # It compiles.
    rounds, end = [], time.perf_counter() + SECONDS
    while time.perf_counter() < end:
        rounds.append(each_once())
    one, two = np.transpose(rounds)
    figures = one.mean(axis=1), two.mean(axis=1), np.quantile(two / one, 0.1, axis=1)
    return np.column_stack(figures).tolist()  # type: ignore[no-any-return]


if __name__ == "__main__":
    print(json.dumps({label: compare(make) for label, make in WORKS.items()}))
