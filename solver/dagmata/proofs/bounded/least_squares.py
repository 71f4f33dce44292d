"""Least squares in floating point suggests fractions for most variables; z3 solves for the rest.

z3 alone stalls on many variables or a high degree. Nothing found here is trusted.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares
from scipy.sparse import csr_array

from dagmata.core.limits import Budget
from dagmata.core.numbers import log_of, nearest_ratio
from dagmata.language.polynomial import Polynomial, powers
from dagmata.proofs.bounded.system import ReducedSystem
from dagmata.proofs.bounded.weight_ranges import clip

Vector = NDArray[np.float64]

_MARGINS = (1e-2, 1e-4, 1e-7)
_STARTS = 4
_MAX_CELLS = 20_000_000


def rounded_solutions(system: ReducedSystem, budget: Budget) -> Iterator[dict[int, Fraction]]:
    """Yield values for all variables but one per independent equation, short numbers first.

    The search starts at the automaton's own weights, and then ever further from them.
    """
    conditions = [condition for condition in system.conditions if condition.relation != ">"]
    if not (conditions and system.ranges and all(c.left and c.bound for c in conditions)):
        return
    if len(conditions) * len(system.ranges) > _MAX_CELLS:
        return
    model = _LogModel(system, budget)
    random = np.random.default_rng(0)
    for spread in range(_STARTS):
        start = model.own + spread * random.normal(size=len(model.own))
        if (point := model.fit(start, 0.0)) is not None:
            # A point with room to spare survives rounding.
            roomy = (model.fit(point, margin) for margin in _MARGINS)
            best = next((found for found in roomy if found is not None), point)
            yield from _rounded(system, best, model.pivots(best))


class _LogModel:
    """The conditions in the logarithms of the variables, where no degree overflows."""

    def __init__(self, system: ReducedSystem, budget: Budget) -> None:
        self._budget = budget
        conditions = [condition for condition in system.conditions if condition.relation != ">"]
        column = {variable: n for n, variable in enumerate(system.ranges)}
        terms = [term for condition in conditions for term in condition.left.terms.items()]
        cells = [(row, column[v], n) for row, (m, _) in enumerate(terms) for v, n in powers(m)]
        rows, columns, exponents = np.array(cells, dtype=int).reshape(-1, 3).T
        self._exponents = csr_array((exponents, (rows, columns)), (len(terms), len(column)))
        self._logs = np.array([log_of(coefficient) for _, coefficient in terms])
        self._sizes = np.array([len(condition.left.terms) for condition in conditions])
        self._ends = np.concatenate([[0], np.cumsum(self._sizes)])
        self._bounds = np.array([log_of(condition.bound) for condition in conditions])
        self._signs = np.array([{"=": 0, "<=": 1, ">=": -1}[c.relation] for c in conditions])
        spans = system.ranges.values()
        self._low = np.array([log_of(span.low) for span in spans])
        self._high = np.array([math.inf if s.high is None else log_of(s.high) for s in spans])
        groups = map(system.factors.__getitem__, system.ranges)
        self.own = np.array([sum(log_of(system.box.own[f]) for f in group) for group in groups])
        equations = Polynomial.sum(c.left for c in conditions if c.relation == "=").degrees
        self._degrees = [equations.get(variable, 0) for variable in system.ranges]

    def fit(self, start: Vector, margin: float) -> Vector | None:
        """Return a point that meets the inequalities with a margin, and the equations."""

        def misses(point: Vector) -> Vector:
            gaps = self._evaluate(point)[0] + margin * self._signs
            return np.where(gaps * self._signs < 0, 0.0, gaps)

        def slopes(point: Vector) -> Vector:
            gaps, shares = self._evaluate(point)
            jacobian = self._jacobian(shares)
            return np.where(((gaps + margin * self._signs) * self._signs < 0)[:, None], 0, jacobian)

        inset = np.minimum(margin, (self._high - self._low) / 4)
        low, high = self._low + inset, self._high - inset
        if not np.all(low < high):
            return None
        with np.errstate(all="ignore"):
            result = least_squares(
                misses, np.clip(start, low, high), slopes, (low, high), "dogbox",
                ftol=1e-12, xtol=1e-15, gtol=1e-15, max_nfev=200,
            )  # fmt: skip
        point: Vector = result.x
        return point if np.abs(result.fun).max() < 1e-9 and np.abs(point).max() < 700 else None

    def pivots(self, point: Vector) -> list[int]:
        """Choose columns to solve the equations for, of low degree and with room to move."""
        jacobian = self._jacobian(self._evaluate(point)[1])[self._signs == 0]
        is_cramped = np.minimum(point - self._low, self._high - point) < 1e-9
        influence = np.linalg.norm(jacobian, axis=0)
        order = sorted(
            range(len(point)),
            key=lambda n: (is_cramped[n], influence[n] < 1e-3, self._degrees[n], -influence[n]),
        )
        chosen = []
        for column in order:
            size = np.linalg.norm(jacobian[:, column])
            if size > 1e-9:
                chosen.append(column)
                direction = jacobian[:, column] / size
                jacobian = jacobian - np.outer(direction, direction @ jacobian)
        return chosen

    def _evaluate(self, point: Vector) -> tuple[Vector, Vector]:
        """Return the logarithm of each left side over its bound, and each term's share in it."""
        self._budget.spend(25 + len(self._logs) // 50)
        logs = self._logs + self._exponents @ point
        starts = self._ends[:-1]
        peaks = np.maximum.reduceat(logs, starts)
        shares = np.exp(logs - np.repeat(peaks, self._sizes))
        totals = np.add.reduceat(shares, starts)
        shares /= np.repeat(totals, self._sizes)
        return peaks + np.log(totals) - self._bounds, shares

    def _jacobian(self, shares: Vector) -> Vector:
        by_condition = csr_array((shares, np.arange(len(shares)), self._ends))
        jacobian: Vector = (by_condition @ self._exponents).toarray()
        return jacobian


def _rounded(
    system: ReducedSystem, point: Vector, pivots: Sequence[int]
) -> Iterator[dict[int, Fraction]]:
    last = None
    for digits in (1, 2, 3, 5, 8, 12):
        chosen = {
            variable: clip(nearest_ratio(math.exp(point[column]), digits), span)
            for column, (variable, span) in enumerate(system.ranges.items())
            if column not in pivots
        }
        if chosen != last:
            yield chosen
        last = chosen
