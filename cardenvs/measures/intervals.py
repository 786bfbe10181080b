"""95% intervals for a mean over independent deals."""

import math
from dataclasses import dataclass

from scipy.special import stdtrit

from cardenvs.core.records import Array


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float
    high: float

    def __format__(self, style: str) -> str:
        return f"{self.mean:{style}} ({self.low:{style}} to {self.high:{style}})"


def _critical_value(deals: int) -> float:
    return float(stdtrit(deals - 1, 0.975))


def mean_of(by_deal: Array) -> Estimate:
    """Student's interval."""
    mean = float(by_deal.mean())
    margin = _critical_value(len(by_deal)) * math.sqrt(by_deal.var(ddof=1) / len(by_deal))
    return Estimate(mean, mean - margin, mean + margin)


def rate_of(by_deal: Array) -> Estimate:
    """Wilson's interval, for as many coin tosses as the deals are worth. It stays within 0 to 1."""
    deals, rate, variance = len(by_deal), float(by_deal.mean()), float(by_deal.var(ddof=1))
    tosses = deals * rate * (1 - rate) / variance if variance > 1e-12 else deals
    pull = _critical_value(deals) ** 2 / tosses
    centre = (rate + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    return Estimate(
        rate, max(min(centre - margin, rate), 0.0), min(max(centre + margin, rate), 1.0)
    )
