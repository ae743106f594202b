"""95% intervals for accuracies."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean
from typing import NamedTuple

Z = NormalDist().inv_cdf(0.975)


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def proportion(successes: float, total: int) -> Estimate:
    """A share with Wilson's (1927) score interval, which keeps a width at 0 and at 1."""
    share = successes / total
    centre = (successes + Z**2 / 2) / (total + Z**2)
    radius = Z * math.sqrt(total * share * (1 - share) + Z**2 / 4) / (total + Z**2)
    return Estimate(share, min(share, max(0.0, centre - radius)), max(share, min(1.0, centre + radius)))


def unweighted_mean(estimates: Sequence[Estimate]) -> Estimate:
    """The mean of independent estimates. Their distances to each bound add in squares (the MOVER method)."""
    mean = fmean(estimate.value for estimate in estimates)
    below = math.hypot(*(value - low for value, low, _ in estimates)) / len(estimates)
    above = math.hypot(*(high - value for value, _, high in estimates)) / len(estimates)
    return Estimate(mean, mean - below, mean + above)
