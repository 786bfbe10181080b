"""The fixed evaluation seeds.

A seed gives an endless list of deals. Training's seeds are all below `TRAINING_SEEDS`, and the
named ones are above it, so no run can train on their deals.
"""

import tomllib
from importlib.resources import files

from cardenvs.core.errors import one_of, whole_number

TRAINING_SEEDS = 1 << 32
NAMES = ("dev", "final")


def evaluation_seed(seeds: str | int) -> int:
    """The seed of `dev` or `final`, or a number as it is."""
    if not isinstance(seeds, str):
        return whole_number("seeds", seeds, 0, 2**63 - 1)
    one_of("seeds", seeds, (*NAMES, "a whole number"))
    seed: int = tomllib.loads((files(__name__) / f"{seeds}.toml").read_text("utf-8"))["seed"]
    return seed
