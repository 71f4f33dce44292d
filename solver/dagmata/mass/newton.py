"""Newton's method for the least solution of x = F(x), where F has positive coefficients.

Each unknown depends on all the others, and has a term in earlier ones alone. Floating point only
proposes bounds; they are all confirmed in exact arithmetic. The reasons are in the theorems, under
"Bounds on the mass".
"""

from collections.abc import Sequence
from fractions import Fraction
from math import prod
from typing import Any, TypeVar

from dagmata.core.elimination import eliminate
from dagmata.core.intervals import ZERO
from dagmata.core.limits import Budget
from dagmata.core.numbers import rounded

Coefficient = TypeVar("Coefficient", Fraction, float)
RightSide = tuple[tuple[Coefficient, tuple[int, ...]], ...]
Equations = tuple[RightSide[Fraction], ...]
Point = list[Fraction]

_MOST_EXACT = 80
_MOST_DENSE = 500
_SERIES_TERMS = 2000
_CONSTANT = -1


def newton_bounds(equations: Equations, budget: Budget) -> tuple[Point | None, Point | None]:
    """Return a lower bound, None if the solution is infinite, and an upper one if one is found."""
    constant, unknowns = equations[0][0]
    if not unknowns and len(equations) == len(equations[0]) == 1:
        return [constant], [constant]
    small = len(equations) <= _MOST_EXACT
    low = [ZERO] * len(equations)
    if small and all(len(unknowns) < 2 for terms in equations for _, unknowns in terms):
        _, solution = _solve_exactly(_jacobian(equations, low), _apply(equations, low), budget)
        return solution, solution
    for index, terms in enumerate(equations):
        low[index] = rounded(_value(terms, low), False)
    high = None
    if bracket := _float_newton(equations, low, budget):
        low, high = bracket
    elif small:
        climbed = _exact_newton(equations, low, budget)
        if climbed is None:
            return None, None
        low = climbed
    if small:
        # A solution is the least one if the derivative there does not expand.
        guess = [value.limit_denominator(10**6) for value in low]
        solves = all(guess) and _apply(equations, guess) == guess
        if solves and _solve_exactly(_jacobian(equations, guess), guess, budget)[0] >= 0:
            return guess, guess
    return low, high


def _value(terms: RightSide[Coefficient], point: Sequence[Coefficient]) -> Coefficient:
    products = [prod((point[i] for i in unknowns), start=factor) for factor, unknowns in terms]
    return sum(products[1:], products[0])


def _apply(
    equations: Sequence[RightSide[Coefficient]], point: Sequence[Coefficient]
) -> list[Coefficient]:
    return [_value(terms, point) for terms in equations]


def _jacobian(
    equations: Sequence[RightSide[Coefficient]], point: Sequence[Coefficient]
) -> list[dict[int, Coefficient]]:
    rows: list[dict[int, Coefficient]] = []
    for terms in equations:
        rows.append({})
        for factor, unknowns in terms:
            for place, unknown in enumerate(unknowns):
                others = unknowns[:place] + unknowns[place + 1 :]
                slope = prod((point[i] for i in others), start=factor)
                rows[-1][unknown] = rows[-1].get(unknown, 0) + slope
    return rows


def _solve_exactly(
    matrix: list[dict[int, Fraction]], constants: Point, budget: Budget
) -> tuple[int, Point | None]:
    """Return the sign of 1 less the spectral radius and, if positive, x with x = Mx + c."""
    rows = {i: {**row, _CONSTANT: constants[i]} for i, row in enumerate(matrix)}
    sign, solved = eliminate(rows, budget)
    return sign, [row[_CONSTANT] for row in solved.values()] or None


def _exact_newton(equations: Equations, low: Point, budget: Budget) -> Point | None:
    """Take Newton steps, which never pass the least solution; None if it is infinite."""
    for _ in range(70):
        budget.spend(4 * sum(map(len, equations)))
        gaps = [new - old for new, old in zip(_apply(equations, low), low, strict=True)]
        sign, steps = _solve_exactly(_jacobian(equations, low), gaps, budget)
        if steps is None:
            # At a finite least solution, and so below it, the derivative does not expand.
            return low if sign == 0 else None
        low = [max(x, rounded(x + step, False, 100)) for x, step in zip(low, steps, strict=True)]
        if all(abs(step) * 10**16 < x for x, step in zip(low, steps, strict=True)):
            break
    return low


def _solve_roughly(rows: list[dict[int, float]], constants: Any) -> Any:
    """Return roughly the x with x = Mx + c; for a large M, from the first terms of its series."""
    import numpy

    size = len(rows)
    if size <= _MOST_DENSE:
        matrix = numpy.identity(size)
        for index, row in enumerate(rows):
            matrix[index, list(row)] -= list(row.values())
        return numpy.linalg.solve(matrix, constants)
    from scipy.sparse import coo_array

    lines, columns, entries = zip(
        *((i, j, entry) for i, row in enumerate(rows) for j, entry in row.items()), strict=True
    )
    sparse = coo_array((entries, (lines, columns)), shape=(size, size)).tocsr()
    total = term = constants
    for _ in range(_SERIES_TERMS):
        term = sparse @ term
        total = total + term
        if not 1e-17 < abs(term).max() < 1e100:
            break
    return total


def _float_newton(equations: Equations, unit: Point, budget: Budget) -> tuple[Point, Point] | None:
    """Find l <= F(l) and F(u) < u with l <= u, between which the least solution must lie."""
    import numpy

    size = sum(map(len, equations))
    budget.spend(2 * size)
    try:
        # Measured in a lower bound, unknowns far outside the range of floats come out near 1.
        scaled = [
            tuple((float(_value(((c, unknowns),), unit) / own), unknowns) for c, unknowns in terms)
            for terms, own in zip(equations, unit, strict=True)
        ]
        point = numpy.ones(len(equations))
        for _ in range(60):
            budget.spend(5 + size // 2)
            sides = numpy.array([_apply(scaled, point.tolist()) - point, point])
            step, direction = _solve_roughly(_jacobian(scaled, point.tolist()), sides.T).T
            if not ((direction > 0) & (direction < 1e100) & (abs(step) < 1e100)).all():
                return None
            point = point + step
            if (abs(step) <= 1e-15 * direction).all():
                break
    except (OverflowError, numpy.linalg.LinAlgError):
        return None
    for margin in (4e-15, 1e-13, 1e-11, 1e-9):
        budget.spend(3 * size)
        low, high = (
            [Fraction(x) * own for x, own in zip(point + shift * direction, unit, strict=True)]
            for shift in (-margin, margin)
        )
        sides_of = zip(low, _apply(equations, low), _apply(equations, high), high, strict=True)
        if all(0 <= x <= min(at_x, y) and at_y < y for x, at_x, at_y, y in sides_of):
            return low, high
    return None
