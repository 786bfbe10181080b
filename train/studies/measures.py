"""A study's measures, by their names: `exploitability`, `reward v X` and `win rate v X`."""

from collections.abc import Sequence

from cardenvs.measures.intervals import Estimate, probability_of_improvement


def is_win_rate(measure: str) -> bool:
    return measure.startswith("win rate")


def sign_of(measure: str) -> int:
    """1 if more is better, and else -1."""
    return -1 if measure == "exploitability" else 1


def chance_of_better(measure: str, own: Sequence[float], other: Sequence[float]) -> Estimate:
    """The chance that a run like `own` ends better by this measure than one like `other`."""
    if sign_of(measure) < 0:
        own, other = other, own
    return probability_of_improvement(own, other)


def shown(measure: str, mean: float, low: float | None, high: float | None) -> str:
    """A result in the measure's own units, with its interval if it has one."""
    style = ".1%" if is_win_rate(measure) else "+.3f"
    style = ".4f" if measure == "exploitability" else style
    return format(mean if low is None or high is None else Estimate(mean, low, high), style)
