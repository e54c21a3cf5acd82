"""The statistics of the overhead benchmark."""
import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

CONFIDENCE = 0.95


class Interval(NamedTuple):
    middle: float
    low: float
    high: float


def percentile(values: Sequence[float], share: float) -> float:
    """The least of the values that this share of them does not exceed."""
    return sorted(values)[max(math.ceil(round(share * len(values), 9)), 1) - 1]


def student_t(freedom: int) -> float:
    """The half-width of the interval, in standard errors."""
    # With t = sqrt(freedom) tan(angle), the angle's density goes as cos(angle) ^ (freedom - 1).
    steps = 20000
    angles = [(step + 0.5) * math.pi / 2 / steps for step in range(steps)]
    weights = [math.cos(angle) ** (freedom - 1) for angle in angles]
    left = CONFIDENCE * sum(weights)
    for angle, weight in zip(angles, weights):
        if (left := left - weight) <= 0:
            break
    return math.sqrt(freedom) * math.tan(angle)


def paired_ratio(times: Sequence[float], bare_times: Sequence[float]) -> Interval:
    """The geometric mean of two or more pairs' ratios, with its confidence interval."""
    logs = [math.log(time / bare) for time, bare in zip(times, bare_times, strict=True)]
    middle = statistics.fmean(logs)
    margin = student_t(len(logs) - 1) * statistics.stdev(logs) / math.sqrt(len(logs))
    return Interval(math.exp(middle), math.exp(middle - margin), math.exp(middle + margin))
