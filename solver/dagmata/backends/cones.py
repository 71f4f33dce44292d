"""Integer points of rational cones: by z3, or for large ones by HiGHS with an exact recheck.

A point that is returned always lies in the cone. That there is none, or no better one, is certain
only with ``exact``: HiGHS rounds.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from dagmata.backends.smt import SmtSolver
from dagmata.deadline import Deadline
from dagmata_encodings.cones import Row, cone, decode_point, positive

LARGE = 250
"""The number of rows from which HiGHS repays the time that it takes to load."""

_INFEASIBLE = 2
_SMALL_POINT = 16
_WHOLE_SECONDS = 2.0


def value_of(row: Row, point: Sequence[int]) -> int:
    """Return the value of a row at a point."""
    return sum(factor * point[variable] for variable, factor in row.items())


def widest_point(
    variables: int,
    rows: Sequence[Row],
    wanted: Sequence[Row],
    deadline: Deadline,
    exact: bool = False,
) -> list[int]:
    """Return a point at which no row is negative and as many ``wanted`` as can be are positive."""
    everything = [*rows, *wanted]
    if not exact and wanted and len(everything) >= LARGE:
        # Each wanted row is at least a slack of its own, which counts up to 1.
        slackened = [{**row, variables + index: -1} for index, row in enumerate(wanted)]
        bounds = [(None, None)] * variables + [(0, 1)] * len(wanted)
        costs = [0.0] * variables + [-1.0] * len(wanted)
        outcome = _highs([*rows, *slackened], [], costs, bounds, deadline)
        if outcome.x is not None:
            if outcome.fun > -0.5:
                return [0] * variables
            point = _rounded(outcome.x[:variables])
            if all(value_of(row, point) >= 0 for row in everything):
                return point
    solver = SmtSolver(cone(variables, everything))
    point = [0] * variables
    while missing := [row for row in wanted if value_of(row, point) == 0]:
        with solver.scope():
            solver.add(positive(missing))
            if not solver.check(deadline):
                break
            found = _integers(decode_point(variables, solver.values()))
        point = [old + new for old, new in zip(point, found, strict=True)]
    return point


def cheap_point(
    costs: Sequence[float],
    rows: Sequence[Row],
    strict: Sequence[Row],
    deadline: Deadline,
    exact: bool = False,
) -> list[int] | None:
    """Return a sparse point without negative coordinates or rows, and with ``strict`` positive."""
    variables = len(costs)
    if not exact and variables + len(rows) >= LARGE:
        signs = [(0, None)] * variables
        outcome = _highs(rows, strict, costs, signs, deadline)
        if outcome.status == _INFEASIBLE:
            return None
        if outcome.x is not None:
            point = _rounded(outcome.x)
            if sum(point) > _SMALL_POINT:
                # Clearing denominators has made it large, so look briefly for a whole point.
                whole = _highs(rows, strict, costs, signs, deadline, whole=True).x
                point = point if whole is None else min(point, list(map(round, whole)), key=sum)
            inside = min(point) >= 0 and all(value_of(row, point) >= 0 for row in rows)
            if inside and all(value_of(row, point) > 0 for row in strict):
                return point
    solver = SmtSolver(cone(variables, [*({i: 1} for i in range(variables)), *rows]))
    solver.add("".join(positive([row]) for row in strict))
    return _integers(decode_point(variables, solver.values())) if solver.check(deadline) else None


def _highs(
    rows: Sequence[Row],
    strict: Sequence[Row],
    costs: Sequence[float],
    bounds: Sequence[tuple[int | None, int | None]],
    deadline: Deadline,
    whole: bool = False,
) -> Any:
    from scipy.optimize import linprog
    from scipy.sparse import coo_array

    deadline.check()
    cells = [(i, j, -float(a)) for i, row in enumerate([*rows, *strict]) for j, a in row.items()]
    lines, columns, factors = zip(*cells, (0, 0, 0.0), strict=True)
    matrix = coo_array((factors, (lines, columns)), shape=(len(rows) + len(strict), len(costs)))
    limits = [0] * len(rows) + [-1] * len(strict)
    options = {"time_limit": min(deadline.remaining(), _WHOLE_SECONDS if whole else 1e9)}
    if whole:
        options["mip_rel_gap"] = 0.6
        return linprog(costs, matrix, limits, bounds=bounds, integrality=1, options=options)
    return linprog(costs, matrix, limits, bounds=bounds, method="highs-ds", options=options)


def _rounded(point: Sequence[float]) -> list[int]:
    return _integers([Fraction(x).limit_denominator(10_000) if x else Fraction(0) for x in point])


def _integers(point: Sequence[Fraction]) -> list[int]:
    scale = math.lcm(*(x.denominator for x in point))
    whole = [x.numerator * (scale // x.denominator) for x in point]
    common = math.gcd(*whole) or 1
    return [x // common for x in whole]
