"""Brent's method for a root. SciPy's takes longer to load than most searches for weights take."""

import math
import sys
from collections.abc import Callable

_PRECISION = 2 * sys.float_info.epsilon


def find_root(function: Callable[[float], float], low: float, high: float, tries: int) -> float:
    """Return the best guess at a root between two points at which the signs differ.

    Interpolation proposes each step, and bisection replaces one that makes too little progress.
    The function is called several times at a point, so it should keep its results.

    >>> round(find_root(lambda x: x * x - 2, 0, 2, 40), 12)
    1.414213562373
    """
    last, best, opposite = low, high, low
    step = step_before = high - low
    for _ in range(tries):
        if function(last) * function(best) < 0:
            opposite, step, step_before = last, best - last, best - last
        if abs(function(opposite)) < abs(function(best)):
            last, best, opposite = best, opposite, best
        least, half = _PRECISION * abs(best), (opposite - best) / 2
        if not function(best) or abs(half) <= least:
            break
        proposed = math.inf
        if abs(step_before) > least and abs(function(best)) < abs(function(last)):
            proposed = _interpolated(function, last, best, opposite)
        if 2 * abs(proposed) < min(abs(step_before), 3 * abs(half) - least):
            step_before, step = step, proposed
        else:
            step_before = step = half
        last, best = best, best + (step if abs(step) > least else math.copysign(least, half))
        function(best)
    return best


def _interpolated(
    function: Callable[[float], float], last: float, best: float, opposite: float
) -> float:
    """Return the step from the best point to the root of a secant, or of a curve through three."""
    at_last, at_best, at_opposite = map(function, (last, best, opposite))
    if last == opposite:
        return -at_best * (best - last) / (at_best - at_last)
    to_last = (at_last - at_best) / (last - best)
    to_opposite = (at_opposite - at_best) / (opposite - best)
    divisor = to_opposite * to_last * (at_opposite - at_last)
    if not divisor:
        return math.inf
    return -at_best * (at_opposite * to_opposite - at_last * to_last) / divisor
