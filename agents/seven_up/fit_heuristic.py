"""Tune Seven Up's `heuristic` weights by an evolution strategy from a first guess.

Each kind of table has weights of its own. They play against their earlier versions, and also
against `random`, so that they do not count on a sound opponent.
"""

from collections.abc import Sequence
from typing import Any

from cardenvs.agents.fitting.heuristics import Trial, tune
from cardenvs.agents.fitting.scripts import read_arguments
from cardenvs.agents.seven_up.weights import ROUGH, TABLE_KINDS, WEIGHTS, Weights

HAND = {"episode": "hand"}
TABLES: dict[str, list[dict[str, Any]]] = {
    "partners": [HAND, {}, HAND | {"num_players": 6}],
    "two": [HAND | {"num_players": 2}, {"num_players": 2}],
    "alone": [HAND | {"teams": False}, {"num_players": 3}, HAND | {"num_players": 7}],
}


def declarations(fits: Sequence[Weights]) -> list[str]:
    """The fields of `Weights`, as its file has them, with one fit for each kind of table."""
    rows = zip(Weights._fields, zip(ROUGH, *fits, strict=True), strict=True)
    return [f"    {name}: Annotated[float, {', '.join(map(str, row))}]" for name, row in rows]


if __name__ == "__main__":
    given, fitted = read_arguments(__doc__, generations=250, games=400), []
    for name, shipped in zip(TABLE_KINDS, WEIGHTS, strict=True):
        trials = [Trial("seven_up", options) for options in TABLES[name]]
        trials += [Trial("seven_up", TABLES[name][0], "random")] * 2
        fitted.append(tune(trials, ROUGH, shipped, given))
    print(*declarations(fitted), sep="\n")
