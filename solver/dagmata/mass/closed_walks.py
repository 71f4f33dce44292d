"""Closed walks through a matrix of intervals. Floating point is used with a bound on its error."""

import math
from collections import defaultdict
from fractions import Fraction
from typing import Any

from dagmata.core.intervals import ANYTHING, ZERO, Interval
from dagmata.core.numbers import rounded
from dagmata.dags.transition import ONE
from dagmata.mass.hanging_trees import States

_MOST_STEPS = 4000

Heading = tuple[int, States]
"""A direction of travel, and the states of edges that a symmetry maps to each other."""

Weights = dict[tuple[Any, ...], Interval]


def contraction(
    level: dict[Heading, int], weights: Weights
) -> tuple[dict[Heading, Fraction], Fraction]:
    """Return a positive vector, and a factor by which one step is sure to shrink it."""
    import numpy

    matrix = numpy.zeros((len(level), len(level)))
    for (here, there), weight in weights.items():
        matrix[level[here], level[there]] = min(weight.high or 0, 10**150)
    radius = max(abs(numpy.linalg.eigvals(matrix)))
    shift = radius + max(min(radius, 1 - radius) / 50, 1e-30 + radius * 1e-9)
    vector = numpy.linalg.solve(numpy.identity(len(level)) - matrix / shift, numpy.ones(len(level)))
    vector = numpy.nan_to_num(vector)
    scale = {heading: Fraction(max(vector[index], 1.0)) for heading, index in level.items()}
    images: dict[Heading, Fraction] = defaultdict(Fraction)
    for (here, there), weight in weights.items():
        images[here] += (weight.high or 0) * scale[there] / scale[here]
    return scale, Fraction(math.ceil(max(images.values()) * 2**30), 2**30)


def step_norms(weights: Weights, scale: dict[Heading, Fraction]) -> list[list[Fraction]]:
    """Return, for each direction, a norm for each kind of step; weights are keyed by shape too."""
    rows: dict[tuple[Any, ...], Fraction] = defaultdict(Fraction)
    for (here, there, shape), weight in weights.items():
        rows[here, there[0], shape] += (weight.high or 0) * scale[there] / scale[here]
    norms: dict[int, dict[object, Fraction]] = defaultdict(lambda: defaultdict(Fraction))
    for ((direction, _), *kind), row in rows.items():
        norms[direction][tuple(kind)] = max(norms[direction][tuple(kind)], rounded(row, True))
    return [list(each.values()) for each in norms.values()]


def longer_rotations(norms: list[list[Fraction]], size: int, first: int) -> Fraction | None:
    """Bound the share of rotations of order ``first`` and up, in necklaces of 2 nodes or more."""
    step = rounded(max(sum((norm**first for norm in each), ZERO) for each in norms), True)
    if step >= 1:
        return None
    return size * step**2 / (4 * (1 - step) * (1 - max(map(max, norms)) ** 2))


def necklaces(
    level: dict[Heading, int],
    weights: Weights,
    scale: dict[Heading, Fraction],
    rate: Fraction,
    size: int,
) -> Interval:
    """Bound the sum over n of 1/n times the walks of n steps that turn and end rotated by one."""
    import numpy

    sizes = {h: math.prod(scale[h[0], (state,)] for state in h[1]) for h in level}
    straight, turning = numpy.zeros((2, 2, len(level), len(level)))
    for (here, there), weight in weights.items():
        # A true entry is below 1 on this scale, so rounding and underflow stay small.
        ends = [
            min(end * sizes[there] / sizes[here], ONE) for end in (weight.low, weight.high or ZERO)
        ]
        floats = list(map(float, ends))
        (straight if here[0] == there[0] else turning)[:, level[here], level[there]] = floats
    rotated = [level[direction, states[1:] + states[:1]] for direction, states in level]
    rate = max(Fraction(math.ceil(rate * 2**30), 2**30), Fraction(1, 2**30))
    steps = min(math.ceil(32 / -math.log(rate)), _MOST_STEPS, 10**9 // (1 + len(level) ** 3) + 2)
    unturned, turned, sums = straight, turning, numpy.zeros(2)
    with numpy.errstate(all="ignore"):
        for length in range(2, steps + 1):
            turned = turned @ (straight + turning) + unturned @ turning
            unturned = unturned @ straight
            sums += turned[:, range(len(level)), rotated].sum(axis=1) / length
    if not numpy.isfinite(sums).all():
        return ANYTHING
    # No subtraction took place, so the relative error is at most one rounding per operation.
    error = Fraction((steps + 2) * (len(level) + 5), 2**52)
    tail = size * rate ** (steps + 1) / (1 - rate) + Fraction(1, 2**200)
    low, high = map(Fraction, sums)
    return Interval(max(ZERO, low * (1 - error) - Fraction(1, 2**200)), high * (1 + error) + tail)
