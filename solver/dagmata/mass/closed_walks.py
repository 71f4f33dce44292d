"""Closed walks through a matrix of intervals. Floating point is used with a bound on its error."""

import math
from collections import defaultdict
from fractions import Fraction
from typing import Any

from dagmata.core.intervals import ANYTHING, ZERO, Interval
from dagmata.core.limits import Budget
from dagmata.core.numbers import rounded
from dagmata.dags.transition import ONE
from dagmata.mass.hanging_trees import DOWN, UP, States

_MOST_STEPS = 4000

Heading = tuple[int, States]
"""A direction of travel, and the states of edges that a symmetry maps to each other."""

StepWeights = dict[tuple[Any, ...], Interval]
"""The weight of a step, by its two headings and perhaps by how its node looks."""


def contraction(
    level: dict[Heading, int], weights: StepWeights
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


def longer_rotations(weights: StepWeights, rate: Fraction, first: int) -> Fraction:
    """Bound, for each heading, what the rotations of order ``first`` and up add to the mass.

    A rotation of order d repeats each node d times, so a step weighs at most the d-th power of
    ``rate``, or the sum of the d-th powers of the row norms for each kind of node.
    """
    rows: dict[tuple[Any, ...], Fraction] = defaultdict(Fraction)
    for (here, there, shape), weight in weights.items():
        rows[here, (there[0], shape)] += weight.high or 0
    by_direction: dict[int, dict[object, Fraction]] = {UP: {}, DOWN: {}}
    for ((direction, _), kind), row in rows.items():
        norms = by_direction[direction]
        norms[kind] = max(norms.get(kind, ZERO), rounded(row, True))
    tails = []
    for sides in ([list(norms.values()) for norms in by_direction.values()], [[rate]]):
        step = max(sum((norm**first for norm in side), ZERO) for side in sides)
        if step < 1:
            # These are geometric series, in the length from 2 and in the order from ``first``.
            tails.append(step**2 / (4 * (1 - step) * (1 - max(map(max, sides)) ** 2)))
    return rounded(min(tails), True)


def closed_walks(
    level: dict[Heading, int],
    weights: StepWeights,
    scale: dict[Heading, Fraction],
    rate: Fraction,
    budget: Budget,
) -> Interval:
    """Bound the weight of the cycles that a rotation of order d maps to themselves.

    Such a cycle is d copies of a path. So the path is followed with all d runs at once, and must
    end with them shifted by one place. It must turn, and one of n steps is met at n starts. The
    series is cut off with the help of ``scale`` and ``rate``, from `contraction`.
    """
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
    budget.spend(steps * (2 + len(level) ** 3 // 50_000))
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
    tail = len(scale) * rate ** (steps + 1) / (1 - rate) + Fraction(1, 2**200)
    low, high = map(Fraction, sums)
    return Interval(max(ZERO, low * (1 - error) - Fraction(1, 2**200)), high * (1 + error) + tail)
