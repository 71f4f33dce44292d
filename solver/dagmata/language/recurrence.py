"""Sums of w(G) / |Aut G| over the graphs of each size, without listing a graph.

The moves of `dagmata.language.frontier` derive a run once for each way to tell apart the edges
that leave a node in one state. Dividing a rule's weight by those ways leaves each graph with its
weight over its number of symmetries, where a symmetry may also permute parallel edges.
"""

from collections.abc import Sequence
from fractions import Fraction
from math import factorial, lcm
from typing import Any

from dagmata.core.limits import Budget
from dagmata.language.frontier import CLOSED, START, Frontiers, require_room
from dagmata.language.polynomial import Expression, Polynomial, bits_of
from dagmata.language.rules import PlainRules

_PRODUCTS_PER_STEP = 10
_PRODUCTS_AT_ONCE = 100
"""Checking the limits for each frontier would take a fifth of the time."""


def whole_shape_weights(
    rules: PlainRules, weights: Sequence[Expression]
) -> tuple[list[Any], int, int]:
    """Return each shape's weight times a common denominator, then the roots' and the others'.

    A single root fires once, so its denominator, which normalising makes long, is kept apart.
    """
    exact = []
    for shape in rules.shapes:
        total = Polynomial.sum(weights[rule] for rule in shape.rules) * Fraction(1, shape.twins)
        is_apart = not (shape.inputs or rules.many_roots)
        exact.append((total if total.degree else total.constant, is_apart))
    scale = lcm(*(weight.denominator for weight, is_apart in exact if not is_apart))
    first = scale if rules.many_roots else lcm(*(w.denominator for w, apart in exact if apart))
    whole = [weight * (first if is_apart else scale) // 1 for weight, is_apart in exact]
    return whole, first, scale


def symmetric_masses(
    frontiers: Frontiers, weights: Sequence[Expression], max_nodes: int, budget: Budget
) -> list[Expression]:
    """Return the sum for each size from 0 to ``max_nodes``, given a weight for each rule."""
    rules = frontiers.rules
    factors, first_scale, scale = whole_shape_weights(rules, weights)
    # Whole numbers are several times faster than fractions; this start keeps them whole.
    divisor = factorial(max_nodes) if rules.many_roots else 1
    level: dict[int, Any] = {START: divisor}
    masses: list[Expression] = [Fraction(0)]
    for left in range(max_nodes, 0, -1):
        budget.spend()
        following: dict[int, Any] = {}
        products = 0
        for frontier, value in level.items():
            moves = frontiers.moves(frontier, left, budget)
            products += 1 + len(moves) * (len(value.terms) if type(value) is Polynomial else 1)
            if products >= _PRODUCTS_AT_ONCE:
                budget.spend(products // _PRODUCTS_PER_STEP)
                require_room(len(following))
                products = 0
            for _, shape, target, _, ways, share in moves:
                if factor := factors[shape]:
                    term = value * (factor * ways)
                    if share > 1:
                        term //= share
                    following[target] = following.get(target, 0) + term
        divisor *= first_scale if left == max_nodes else scale
        closed = following.pop(CLOSED, 0)
        budget.require_bits(max(bits_of(closed), bits_of(divisor)) if closed else 0)
        masses.append(closed * Fraction(1, divisor))
        if not (level := following):
            break
    masses += [Fraction(0)] * (max_nodes + 1 - len(masses))
    return _connected(masses, budget) if rules.many_roots else masses


def _connected(masses: list[Expression], budget: Budget) -> list[Expression]:
    """Go from all graphs to the connected ones by the exponential formula: take the logarithm.

    A lone node is never one of several components, so size 1 is kept out of the series.
    """
    series: list[Expression] = [Fraction(1), Fraction(0), *masses[2:]]
    connected: dict[int, Expression] = {}
    for size in range(2, len(masses)):
        budget.spend()
        total = series[size]
        for part, mass in connected.items():
            if series[size - part]:
                budget.require_bits(bits_of(mass) + bits_of(series[size - part]))
                total += mass * series[size - part] * Fraction(-part, size)
        if total:
            connected[size] = total
    return [*masses[:2], *(connected.get(size, Fraction(0)) for size in range(2, len(masses)))]
