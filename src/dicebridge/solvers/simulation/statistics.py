"""Quantiles, and the tools of the method of batch means."""

from functools import lru_cache
from math import sqrt
from statistics import NormalDist

import numpy as np

from dicebridge.solvers.engine.jit import Floats

RESOLUTION = 1e-9  # A relative difference below this is rounding.


def normal_quantile(confidence: float) -> float:
    """For a two-sided interval at a level in percent."""
    return NormalDist().inv_cdf(0.5 + confidence / 200)


@lru_cache(maxsize=256)
def student_quantile(confidence: float, freedom: int) -> float:
    """Fisher's expansion (Abramowitz and Stegun 26.7.5), which spares a run the import of SciPy."""
    z = normal_quantile(confidence)
    corrections = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return z + sum(correction / freedom**power for power, correction in enumerate(corrections, 1))


def half_widths(residuals: Floats, confidence: float, freedom: int) -> Floats:
    """Of the interval for the sum of each column, whose rows are independent.

    Student's quantile is widened by Johnson's term for skewness. A run that has met too few of the rare
    large values shows too little variance as well, and would otherwise stop early with too low an estimate.
    """
    count, squares = len(residuals), np.square(residuals)
    variances = squares.sum(axis=0)
    quantile = student_quantile(confidence, freedom)
    skew = np.abs((squares * residuals).sum(axis=0)) / (variances + RESOLUTION**2)
    widths: Floats = (
        quantile * np.sqrt(variances * count / max(count - 1, 1)) + skew * (2 * quantile**2 + 1) / 6
    )
    return widths


def serial_correlations(series: Floats) -> Floats:
    """Between each row and the next, for each column of values about zero. A trend counts as correlation."""
    squares = np.square(series).sum(axis=0) + RESOLUTION**2
    correlations: Floats = (series[1:] * series[:-1]).sum(axis=0) / squares
    return correlations


def merge(observations: Floats, batches: int) -> Floats:
    """Sum neighbours into at most so many rows."""
    count = len(observations)
    if count <= batches:
        return observations
    return np.add.reduceat(observations, np.arange(batches) * count // batches)


def quantile_ranks(count: int, percent: float, confidence: float) -> tuple[int, int, int]:
    """Where a percentile and its bounds lie among sorted samples. Too few put a bound out of range.

    The bounds hold for any distribution: they are the binomial ones, by a skew-corrected normal formula.
    """
    share, z = percent / 100, normal_quantile(confidence)
    centre = count * share + (1 - 2 * share) * (z * z - 1) / 6
    spread = z * sqrt(count * share * (1 - share))
    middle = min(max(int(np.ceil(count * share)) - 1, 0), count - 1)
    return int(np.floor(centre - spread - 0.5)), middle, int(np.ceil(centre + spread - 0.5))
