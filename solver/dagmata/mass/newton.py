"""Newton's method for the least solution of x = F(x), where F has positive coefficients.

Each unknown depends on all the others, and has a term in earlier ones alone. Bounds are confirmed
exactly, or with a bound on the rounding error. The reasons are in the theorems, under "Bounds on
the mass".
"""

import math
from contextlib import suppress
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import Any

from dagmata.core.elimination import eliminate
from dagmata.core.intervals import ZERO
from dagmata.core.limits import Budget
from dagmata.core.numbers import log_of, rounded

RightSide = tuple[tuple[Fraction, tuple[int, ...]], ...]
Equations = tuple[RightSide, ...]
Point = list[Fraction]

_MOST_EXACT = 80
_MOST_DENSE = 500
_MOST_SWEEPS = 20
_SERIES_TERMS = 2000
_TINY = 1e-250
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
    high = None
    if bracket := _float_newton(equations, budget):
        low, high = bracket
    else:
        for index, terms in enumerate(equations):
            low[index] = rounded(_value(terms, low), False)
        climbed = _exact_newton(equations, low, budget) if small else low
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


def _value(terms: RightSide, point: Point) -> Fraction:
    return sum((math.prod((point[i] for i in unknowns), start=c) for c, unknowns in terms), ZERO)


def _apply(equations: Equations, point: Point) -> Point:
    return [_value(terms, point) for terms in equations]


def _jacobian(equations: Equations, point: Point) -> list[dict[int, Fraction]]:
    rows: list[dict[int, Fraction]] = []
    for terms in equations:
        rows.append({})
        for factor, unknowns in terms:
            for place, unknown in enumerate(unknowns):
                others = unknowns[:place] + unknowns[place + 1 :]
                slope = math.prod((point[i] for i in others), start=factor)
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


def _solve_roughly(entries: Any, lines: Any, columns: Any, constants: Any) -> Any:
    """Return roughly the x with x = Mx + c; for a large M, from the first terms of its series."""
    import numpy

    size = len(constants)
    if size <= _MOST_DENSE:
        matrix = numpy.identity(size)
        numpy.subtract.at(matrix, (lines, columns), entries)
        return numpy.linalg.solve(matrix, constants)
    from scipy.sparse import coo_array

    sparse = coo_array((entries, (lines, columns)), shape=(size, size)).tocsr()
    total = term = constants
    enough = 1e-4 * abs(constants / constants[:, 1:]).max(axis=0) * constants[:, 1:]
    for number in range(_SERIES_TERMS):
        term = sparse @ term
        total = total + term
        if number % 8 == 0 and ((abs(term) <= enough).all() or not abs(term).max() < 1e100):
            break
    return total


def _low_logs(equations: Equations) -> list[float]:
    """Iterate from 0, in logarithms, until no unknown gains much.

    An unknown's first terms may be a tiny share of it, and on that scale a Newton step is noise.
    """
    logs = [-math.inf] * len(equations)
    sides = [[(log_of(c), unknowns) for c, unknowns in terms] for terms in equations]
    for _ in range(_MOST_SWEEPS):
        before = logs.copy()
        for index, terms in enumerate(sides):
            parts = [sum(map(logs.__getitem__, unknowns), log) for log, unknowns in terms]
            top = max(parts)
            logs[index] = top + math.log(sum([math.exp(part - top) for part in parts]))
        if not any(new > old + 1 for new, old in zip(logs, before, strict=True)):
            break
    return logs


def _shifted(number: Fraction, shift: int) -> float:
    """Return the number times 2 ** shift, rounded once unless it underflows."""
    top, bottom = number.as_integer_ratio()
    size = top.bit_length() - bottom.bit_length()
    return math.ldexp((top << max(-size, 0)) / (bottom << max(size, 0)), size + shift)


class _FloatEquations:
    """The equations in floats, with each unknown measured in a power of 2 below its value.

    So unknowns far outside the range of floats come out near 1, and none lies below it.
    """

    def __init__(self, equations: Equations) -> None:
        import numpy

        self.shifts = shifts = [math.floor(x / math.log(2) - 1e-6) for x in _low_logs(equations)]
        factors, degree = [], max(len(unknowns) for terms in equations for _, unknowns in terms)
        places = []
        for terms, own in zip(equations, shifts, strict=True):
            for c, unknowns in terms:
                factors.append(_shifted(c, sum(map(shifts.__getitem__, unknowns)) - own))
                places.append(unknowns + (_CONSTANT,) * (degree - len(unknowns)))
        self.factors, self.places = numpy.array(factors), numpy.array(places, dtype=int)
        self.spans = list(pairwise(accumulate(map(len, equations), initial=0)))
        owners = numpy.repeat(range(len(equations)), list(map(len, equations)))
        self.terms, slots = numpy.nonzero(self.places != _CONSTANT)
        self.lines, self.columns = owners[self.terms], self.places[self.terms, slots]
        # Each product and each `fsum` is rounded once, and so are the factors and the comparison.
        self.error = (degree + 6) * 2.0**-53

    def apply(self, point: Any, factors: Any) -> tuple[Any, Any]:
        """Return the value of each term, and of each right side."""
        import numpy

        values = numpy.append(point, 1.0)[self.places].prod(axis=1) * factors
        listed = values.tolist()
        return values, numpy.array([math.fsum(listed[start:end]) for start, end in self.spans])

    def brackets(self, low: Any, high: Any) -> bool:
        """Return whether l <= F(l), F(u) < u and l <= u, in spite of rounding and underflow."""
        least = self.apply(low, self.factors * (self.factors > _TINY))[1] * (1 - self.error)
        most = self.apply(high, self.factors.clip(min=_TINY))[1] * (1 + self.error)
        return bool(((low > 0.999) & (low <= least) & (least < 1e300) & (most < high)).all())

    def exact(self, point: Any) -> Point:
        return [Fraction(x) * Fraction(2) ** n for x, n in zip(point, self.shifts, strict=True)]


def _float_newton(equations: Equations, budget: Budget) -> tuple[Point, Point] | None:
    """Find l <= F(l) and F(u) < u with l <= u, between which the least solution must lie."""
    import numpy

    size = sum(map(len, equations))
    budget.spend(size)
    with suppress(OverflowError, ValueError), numpy.errstate(all="ignore"):
        floats, point = _FloatEquations(equations), numpy.ones(len(equations))
        for _ in range(60):
            budget.spend(5 + size // 10)
            values, image = floats.apply(point, floats.factors)
            slopes = values[floats.terms] / point[floats.columns]
            sides = numpy.array([image - point, point]).T
            step, direction = _solve_roughly(slopes, floats.lines, floats.columns, sides).T
            if not ((direction > 0) & (direction < 1e100) & (abs(step) < 1e100)).all():
                return None
            point = point + step
            if (abs(step) <= 1e-15 * direction).all():
                break
        for margin in (4e-15, 2e-14, 1e-13, 1e-11, 1e-9):
            low, high = point - margin * direction, point + margin * direction
            if floats.brackets(low, high):
                return floats.exact(low), floats.exact(high)
    return None
