"""Many small linear programs over one polytope, by HiGHS in floating point. They only steer."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from dagmata.core.limits import Budget
from dagmata_encodings.cones import Row

Vector = NDArray[np.float64]


class Polytope:
    """The points at which no row passes its limit, and no coordinate is past ``radius`` in size.

    No limit may be negative, so that there always is one.
    """

    def __init__(
        self, variables: int, rows: Sequence[Row], limits: Sequence[float], radius: float
    ) -> None:
        from scipy.optimize import Bounds, LinearConstraint
        from scipy.sparse import csc_array

        cells = [(i, j, float(a)) for i, row in enumerate(rows) for j, a in row.items()]
        lines, columns, factors = zip(*cells, (0, 0, 0.0), strict=True)
        matrix = csc_array((factors, (lines, columns)), shape=(len(rows) + 1, variables))
        self._rows = LinearConstraint(matrix, ub=[*limits, 0])
        self._box, self._steps = Bounds(-radius, radius), 70 + len(cells) // 5

    def farthest(self, direction: Vector | list[float], budget: Budget) -> Vector:
        """Return a point whose product with the direction is the largest."""
        from scipy.optimize import milp

        budget.spend(self._steps)
        # With no integers this is a linear program, which it sets up faster than `linprog` does.
        options = {"presolve": False, "time_limit": budget.seconds_left}
        outcome = milp(
            np.negative(direction), bounds=self._box, constraints=self._rows, options=options
        )
        budget.spend(0)
        return np.zeros(len(direction)) if outcome.x is None else np.asarray(outcome.x)
