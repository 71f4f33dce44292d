"""Closed walks through a matrix of intervals. Floating point is used with a bound on its error."""

import math
from collections import Counter, defaultdict
from fractions import Fraction

from dagmata.core.intervals import ANYTHING, ZERO, Interval
from dagmata.core.limits import Budget
from dagmata.dags.transition import ONE
from dagmata.mass.hanging_trees import States

_MOST_STEPS = 4000

Heading = tuple[int, States]
"""A direction of travel, and the states of edges that a symmetry maps to each other."""

StepWeights = dict[tuple[Heading, Heading], Interval]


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
    return scale, Fraction(max(math.ceil(max(images.values()) * 2**30), 1), 2**30)


def closed_walks(
    level: dict[Heading, int],
    weights: StepWeights,
    scale: dict[Heading, Fraction],
    rate: Fraction,
    budget: Budget,
) -> tuple[Interval, Fraction | None]:
    """Bound the weight of the cycles that a rotation of order d maps to themselves.

    Such a cycle is d copies of a path. So the path is followed with all d runs at once, and must
    end with them shifted by one place. It must turn, and one of n steps is met at n starts. The
    series is cut off with the help of ``scale`` and ``rate``, from `contraction`.

    Second comes a bound on that weight for all higher orders together. Their first d runs also
    end shifted, but for the last, and each further run weighs at most ``rate`` for each step.
    """
    import numpy

    sizes = {
        (way, states): math.prod(scale[way, (q,)] ** n for q, n in Counter(states).items())
        for way, states in level
    }
    straight, turning = numpy.zeros((2, 2, len(level), len(level)))
    for (here, there), weight in weights.items():
        # A true entry is below 1 on this scale, so rounding and underflow stay small.
        ends = [
            min(end * sizes[there] / sizes[here], ONE) for end in (weight.low, weight.high or ZERO)
        ]
        floats = list(map(float, ends))
        (straight if here[0] == there[0] else turning)[:, level[here], level[there]] = floats
    turns = ((i, level.get((way, states[1:] + states[:1]))) for (way, states), i in level.items())
    closing, rotated = numpy.array([(i, j) for i, j in turns if j is not None]).T
    by_prefix = defaultdict(list)
    for (direction, states), index in level.items():
        by_prefix[direction, states[:-1]].append(index)
    starts, shifted = numpy.array(
        [(i, j) for (way, states), i in level.items() for j in by_prefix[way, states[1:]]]
    ).T
    _, some_states = next(iter(level))
    joint = Fraction(math.ceil(rate ** len(some_states) * 2**30), 2**30)
    steps = min(math.ceil(32 / -math.log(joint)), _MOST_STEPS, 10**9 // (1 + len(level) ** 3) + 2)
    budget.spend(steps * (2 + len(level) ** 3 // 50_000))
    # Each column picks the walks of one sum: the lower bound, the upper, and the higher orders.
    picks = numpy.zeros((*straight.shape, 3))
    picks[0, closing, rotated, 0] = picks[1, closing, rotated, 1] = picks[1, starts, shifted, 2] = 1
    picks = picks.reshape(-1, 3)
    unturned, turned, either = straight, turning, straight + turning
    lengths, by_length = numpy.arange(2, steps + 1), numpy.zeros((max(steps - 1, 0), 3))
    with numpy.errstate(all="ignore"):
        for row in by_length:
            turned = turned @ either + unturned @ turning
            unturned = unturned @ straight
            row[:] = turned.ravel() @ picks
        further = float(rate) ** lengths
        by_length[:, 2] *= further / (1 - further)
        sums = (by_length / lengths[:, None]).sum(axis=0)
    if not numpy.isfinite(sums).all():
        return ANYTHING, None
    # No subtraction took place, so the relative error is at most one rounding per operation.
    error = Fraction((steps + 2) * (len(level) + 5), 2**52)
    tail = len(scale) * joint ** (steps + 1) / (1 - joint) + Fraction(1, 2**200)
    low, high, higher = map(Fraction, sums)
    own = Interval(max(ZERO, low * (1 - error) - Fraction(1, 2**200)), high * (1 + error) + tail)
    # The one subtraction, from 1, leaves at least 2^-30, and so loses far less than a hundredth.
    return own, higher * Fraction(101, 100) + tail / (1 - rate)
