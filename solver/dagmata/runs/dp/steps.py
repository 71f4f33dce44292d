"""The one kind of step that a circuit is made of."""

from collections.abc import Sequence
from typing import Any

from dagmata.runs.dp.joins import Column

Values = Sequence[Any]
"""A value for each row of a table."""

Step = tuple[int, Column | None, Sequence[tuple[int, Column]], Column | None, int]
"""``first, rows, factors, out, size``: sums of products, which make the next table.

Product ``i`` is row ``rows[i]`` of table ``first`` times row ``column[i]`` of each pair
``table, column`` among the factors. It is added to row ``out[i]`` of a result with ``size`` rows.
None for ``rows`` or ``out`` stands for 0, 1, 2 and so on. No table is an operand of two steps.
"""


def length(step: Step) -> int:
    """Return the number of a step's products."""
    return step[4] if step[3] is None else len(step[3])
