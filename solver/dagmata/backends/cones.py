"""Integer points of rational cones: by z3, or for large ones by HiGHS with an exact recheck.

A point that is returned always lies in the cone. That there is none, or no better one, is certain
only with ``exact``: HiGHS rounds.
"""

import math
import threading
from collections.abc import Sequence
from contextlib import nullcontext
from fractions import Fraction
from typing import Any

from dagmata.backends.quiet import stdout_discarded
from dagmata.backends.smt import SmtSolver
from dagmata.core.limits import Budget
from dagmata_encodings.cones import Row, cone, decode_point, positive

LARGE = 250
"""The number of rows from which HiGHS repays the time that it takes to load."""

_INFEASIBLE = 2
_SMALL_POINT = 20
_MOST_WHOLE = 500
_WHOLE_SECONDS = 0.5


def value_of(row: Row, point: Sequence[int]) -> int:
    """Return the value of a row at a point."""
    return sum(factor * point[variable] for variable, factor in row.items())


def widest_point(
    variables: int,
    rows: Sequence[Row],
    wanted: Sequence[Row],
    budget: Budget,
    exact: bool = False,
) -> list[int]:
    """Return a point at which no row is negative and as many ``wanted`` as can be are positive."""
    everything = [*rows, *wanted]
    if not exact and wanted and len(everything) >= LARGE:
        # Each wanted row is at least a slack of its own, which counts up to 1.
        slackened = [{**row, variables + index: -1} for index, row in enumerate(wanted)]
        bounds = [(None, None)] * variables + [(0, 1)] * len(wanted)
        costs = [0.0] * variables + [-1.0] * len(wanted)
        outcome = _highs([*rows, *slackened], [], costs, bounds, budget)
        if outcome.x is not None:
            if outcome.fun > -0.5:
                return [0] * variables
            point = _rounded(outcome.x[:variables])
            if all(value_of(row, point) >= 0 for row in everything):
                return point
    budget.spend()
    solver = SmtSolver(cone(variables, everything))
    point = [0] * variables
    while missing := [row for row in wanted if value_of(row, point) == 0]:
        with solver.scope():
            solver.add(positive(missing))
            if not solver.check(budget):
                break
            found = _integers(decode_point(variables, solver.values()))
        point = [old + new for old, new in zip(point, found, strict=True)]
    return point


def cheap_point(
    costs: Sequence[float],
    rows: Sequence[Row],
    strict: Sequence[Row],
    budget: Budget,
    exact: bool = False,
) -> list[int] | None:
    """Return a sparse point without negative coordinates or rows, and with ``strict`` positive."""
    variables = len(costs)

    def checked(point: list[int]) -> list[int] | None:
        inside = min(point) >= 0 and all(value_of(row, point) >= 0 for row in rows)
        return point if inside and all(value_of(row, point) > 0 for row in strict) else None

    point, small = None, _SMALL_POINT * 5
    is_large = variables + len(rows) >= LARGE
    if is_large and not exact:
        outcome = _highs(rows, strict, costs, [(0, None)] * variables, budget)
        if outcome.status == _INFEASIBLE:
            return None
        point, small = None if outcome.x is None else checked(_rounded(outcome.x)), _SMALL_POINT
    if point is None:
        budget.spend()
        script = cone(variables, [*({i: 1} for i in range(variables)), *rows])
        # Under this logic z3 eliminates the equations first, which pays once they are many.
        solver = SmtSolver(script, "LRA" if is_large else None)
        solver.add("".join(positive([row]) for row in strict))
        if not solver.check(budget):
            return None
        point = _integers(decode_point(variables, solver.values()))
    if not exact and sum(point) > small:
        # Clearing denominators has made it large, so look briefly for a whole point.
        dear = sorted(costs)[:_MOST_WHOLE][-1]
        few = [(0, None if cost <= dear or x else 0) for cost, x in zip(costs, point, strict=True)]
        whole = _highs(rows, strict, costs, few, budget, whole=True).x
        if whole is not None:
            return min(point, checked(list(map(round, whole))) or point, key=sum)
    return point


def _highs(
    rows: Sequence[Row],
    strict: Sequence[Row],
    costs: Sequence[float],
    bounds: Sequence[tuple[int | None, int | None]],
    budget: Budget,
    whole: bool = False,
) -> Any:
    budget.spend()
    from scipy.optimize import linprog
    from scipy.sparse import coo_array

    numbered = enumerate(budget.each([*rows, *strict]))
    cells = [(i, j, -float(a)) for i, row in numbered for j, a in row.items()]
    lines, columns, factors = zip(*cells, (0, 0, 0.0), strict=True)
    matrix = coo_array((factors, (lines, columns)), shape=(len(rows) + len(strict), len(costs)))
    limits = [0] * len(rows) + [-1] * len(strict)
    options = {"time_limit": min(budget.seconds_left, _WHOLE_SECONDS if whole else 1e9)}
    kind = {"integrality": 1} if whole else {"method": "highs-ds"}
    if whole:
        options["mip_rel_gap"] = 0.6
    # HiGHS can print whatever its options say, as its brief search for whole points does. A linear
    # program can take long, and other threads must not lose their output for all that time.
    with stdout_discarded() if whole or threading.active_count() == 1 else nullcontext():
        return linprog(costs, matrix, limits, bounds=bounds, options=options, **kind)


def _rounded(point: Sequence[float]) -> list[int]:
    return _integers([Fraction(x).limit_denominator(10_000) if x else Fraction(0) for x in point])


def _integers(point: Sequence[Fraction]) -> list[int]:
    scale = math.lcm(*(x.denominator for x in point))
    whole = [x.numerator * (scale // x.denominator) for x in point]
    common = math.gcd(*whole) or 1
    return [x // common for x in whole]
