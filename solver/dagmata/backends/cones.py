"""Integer points of rational cones: by z3, or for large ones by HiGHS with an exact recheck."""

import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from fractions import Fraction
from functools import cached_property
from typing import Any

from dagmata.backends.quiet import stdout_discarded
from dagmata.backends.smt import SmtSolver
from dagmata.core.limits import Budget
from dagmata_encodings.cones import Row, cone, declarations, decode_point, positive

LARGE = 250
"""The number of rows from which HiGHS repays the time that it takes to load."""

_INFEASIBLE = 2
_SMALL_POINT = 20
_MOST_INTEGER_VARIABLES = 500
_MOST_COUNT = 4
"""Without a bound on its integers, HiGHS can work for seconds before it counts any branch."""
_MOST_BRANCHES = 100
_MOST_ITERATIONS = 2**31 - 1
_STEPS_PER_CALL = {"z3": 30, "highs": 150, "integers": 4000}


def value_of(row: Row, point: Sequence[int]) -> int:
    """Return the value of a row at a point."""
    return sum(factor * point[variable] for variable, factor in row.items())


class ConeSolver:
    """The linear programs of one question.

    A point that is returned always lies in the cone. That there is none, or no better one, is
    certain only with ``exact``, which leaves out HiGHS and its rounding.
    """

    def __init__(self, exact: bool = False) -> None:
        self.exact, self._declared = exact, 0

    @cached_property
    def _shared(self) -> SmtSolver:
        # A new solver takes longer to make than a small program takes to solve.
        return SmtSolver()

    @contextmanager
    def _z3(self, variables: int, rows: list[Row], budget: Budget) -> Iterator[SmtSolver]:
        """Lend a solver that holds the cone."""
        budget.spend(_STEPS_PER_CALL["z3"] + 3 * variables + sum(map(len, rows)) // 2)
        if variables > self._declared:
            self._shared.add(declarations(range(self._declared, variables)))
            self._declared = variables
        with self._shared.scope():
            self._shared.add(cone(rows))
            yield self._shared

    def widest_point(
        self, variables: int, rows: Sequence[Row], wanted: Sequence[Row], budget: Budget
    ) -> list[int]:
        """Return a point where no row is negative and as many ``wanted`` as can be are positive."""
        everything = [*rows, *wanted]
        if not self.exact and wanted and len(everything) >= LARGE:
            # Each wanted row is at least a slack of its own, which counts up to 1.
            slackened = [{**row, variables + index: -1} for index, row in enumerate(wanted)]
            bounds = [(None, None)] * variables + [(0, 1)] * len(wanted)
            costs = [0.0] * variables + [-1.0] * len(wanted)
            outcome = _highs([*rows, *slackened], [], costs, bounds, budget)
            if outcome.x is not None:
                if outcome.fun > -0.5:
                    return [0] * variables
                point = rounded(outcome.x[:variables])
                if all(value_of(row, point) >= 0 for row in everything):
                    return point
        point = [0] * variables
        with self._z3(variables, everything, budget) as solver:
            while missing := [row for row in wanted if value_of(row, point) == 0]:
                with solver.scope():
                    found = _positive_point(solver, variables, positive(missing), budget)
                if found is None:
                    break
                point = [old + new for old, new in zip(point, found, strict=True)]
        return point

    def cheap_point(
        self, costs: Sequence[float], rows: Sequence[Row], strict: Sequence[Row], budget: Budget
    ) -> list[int] | None:
        """Return a sparse point with no negative coordinate or row, and ``strict`` positive."""
        variables = len(costs)

        def checked(point: list[int]) -> list[int] | None:
            inside = min(point) >= 0 and all(value_of(row, point) >= 0 for row in rows)
            return point if inside and all(value_of(row, point) > 0 for row in strict) else None

        point, small = None, _SMALL_POINT * 5
        is_large = variables + len(rows) >= LARGE
        if is_large and not self.exact:
            outcome = _highs(rows, strict, costs, [(0, None)] * variables, budget)
            if outcome.status == _INFEASIBLE:
                return None
            point, small = None if outcome.x is None else checked(rounded(outcome.x)), _SMALL_POINT
        if point is None:
            everything: list[Row] = [*({i: 1} for i in range(variables)), *rows]
            demand = "".join(positive([row]) for row in strict)
            if is_large:
                # Under this logic z3 eliminates the equations first, which pays once they are many.
                solver = SmtSolver(declarations(range(variables)) + cone(everything), "LRA")
                point = _positive_point(solver, variables, demand, budget)
            else:
                with self._z3(variables, everything, budget) as solver:
                    point = _positive_point(solver, variables, demand, budget)
        if point is None:
            return None
        if not self.exact and sum(point) > small:
            # Clearing denominators has made it large, so look briefly for a point in integers.
            dear = sorted(costs)[:_MOST_INTEGER_VARIABLES][-1]
            few = [
                (0, _MOST_COUNT * (c <= dear or x > 0)) for c, x in zip(costs, point, strict=True)
            ]
            found = _highs(rows, strict, costs, few, budget, integral=True).x
            if found is not None:
                return min(point, checked(list(map(round, found))) or point, key=sum)
        return point


def _positive_point(
    solver: SmtSolver, variables: int, demand: str, budget: Budget
) -> list[int] | None:
    budget.spend(_STEPS_PER_CALL["z3"] + 2 * variables + len(demand) // 50)
    solver.add(demand)
    return _integers(decode_point(variables, solver.values())) if solver.check(budget) else None


def _highs(
    rows: Sequence[Row],
    strict: Sequence[Row],
    costs: Sequence[float],
    bounds: Sequence[tuple[int | None, int | None]],
    budget: Budget,
    integral: bool = False,
) -> Any:
    """Minimise the cost, within as many simplex iterations as the budget has steps for."""
    budget.spend(_STEPS_PER_CALL["highs"])
    from scipy.optimize import linprog
    from scipy.sparse import coo_array

    numbered = enumerate(budget.each([*rows, *strict]))
    cells = [(i, j, -float(a)) for i, row in numbered for j, a in row.items()]
    budget.spend(len(cells) // 4)
    lines, columns, factors = zip(*cells, (0, 0, 0.0), strict=True)
    matrix = coo_array((factors, (lines, columns)), shape=(len(rows) + len(strict), len(costs)))
    limits = [0] * len(rows) + [-1] * len(strict)
    steps_per_iteration = 1 + len(cells) // 8000
    iterations = int(min(budget.steps_left / steps_per_iteration + 1, _MOST_ITERATIONS))
    options = {"time_limit": budget.seconds_left, "maxiter": iterations}
    kind = {"integrality": 1} if integral else {"method": "highs-ds"}
    if integral:
        options |= {"mip_rel_gap": 0.6, "mip_max_nodes": _MOST_BRANCHES}
    # HiGHS can print whatever its options say, as its brief search in integers does. A linear
    # program can take long, and other threads must not lose their output for all that time.
    with stdout_discarded() if integral or threading.active_count() == 1 else nullcontext():
        outcome = linprog(costs, matrix, limits, bounds=bounds, options=options, **kind)
    # HiGHS does not count the cuts and heuristics that take most of a search in integers.
    heuristics = _STEPS_PER_CALL["integers"] if integral else 0
    budget.spend(max(0, outcome.nit) * steps_per_iteration + heuristics)
    return outcome


def rounded(point: Sequence[float]) -> list[int]:
    """Return integers in nearly the same proportions."""
    return _integers([Fraction(x).limit_denominator(10_000) if x else Fraction(0) for x in point])


def _integers(point: Sequence[Fraction]) -> list[int]:
    scale = math.lcm(*(x.denominator for x in point))
    whole = [x.numerator * (scale // x.denominator) for x in point]
    common = math.gcd(*whole) or 1
    return [x // common for x in whole]
