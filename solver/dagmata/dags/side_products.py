"""The ways to pair two sides' states edge by edge: tables of counts with bounded margins."""

from collections.abc import Callable, Iterator, Mapping

from dagmata.core.limits import Budget
from dagmata.dags.transition import CountRange

StatePair = tuple[str, str]

_Task = tuple[int, CountRange | None, tuple[CountRange | None, ...]]
"""The next cell, what its row still needs if it has begun, and what each open column needs."""


class SideProducts:
    """The sides of a product transition, over the pairs of states that are ``usable``.

    An edge of the product has a state of each automaton, so a node's side is a contingency table
    whose row sums suit ``first`` and whose column sums suit ``second``. Each side yielded gives a
    range to each cell, and every such table lies in exactly one of them.

    >>> sides = {"p": (2, 2)}, {"q": (1, 1), "r": (0, None)}
    >>> products = SideProducts(*sides, lambda p, q: True, Budget())
    >>> products.count(10), list(products)
    (1, [{('p', 'q'): (1, 1), ('p', 'r'): (1, 1)}])
    """

    def __init__(
        self,
        first: Mapping[str, CountRange],
        second: Mapping[str, CountRange],
        usable: Callable[[str, str], bool],
        budget: Budget,
    ) -> None:
        self._budget = budget
        # With the shorter side as the columns, many ways to fill the rows leave the same needs.
        turned = len(first) < len(second)
        longer, shorter = (second, first) if turned else (first, second)
        self._rows, columns = list(longer.values()), list(shorter.values())
        self._cells = sorted(
            (j, i, (p, q)) if turned else (i, j, (p, q))
            for i, p in enumerate(budget.each(first))
            for j, q in enumerate(second)
            if usable(p, q)
        )
        self._last_in_row = {row: place for place, (row, _, _) in enumerate(self._cells)}
        self._last_in_column = {column: place for place, (_, column, _) in enumerate(self._cells)}
        self._starts: list[_Task] = [(0, None, tuple(columns))]
        for margins, covered in (self._rows, self._last_in_row), (columns, self._last_in_column):
            if any(least and line not in covered for line, (least, _) in enumerate(margins)):
                self._starts = []

    def __iter__(self) -> Iterator[dict[StatePair, CountRange]]:
        # A task comes with the count of the cell before it, which for the first is a dummy.
        chosen: list[CountRange] = []
        stack: list[tuple[CountRange, _Task]] = [((0, 0), task) for task in self._starts]
        while stack:
            last, task = stack.pop()
            chosen[task[0] :] = [last]
            if task[0] < len(self._cells):
                stack += reversed(list(self._steps(task)))
            else:
                filled = zip(self._cells, chosen[1:], strict=True)
                yield {pair: count for (_, _, pair), count in filled if count != (0, 0)}

    def count(self, enough: int) -> int:
        """Return the number of sides without making them, or stop at a number above ``enough``."""
        if not self._cells:
            return len(self._starts)
        known: dict[_Task, int] = {}
        total = 0
        stack = [(task, self._steps(task), 0) for task in self._starts]
        while stack and total <= enough:
            if (step := next(stack[-1][1], None)) is None:
                task, _, before = stack.pop()
                known[task] = total - before
            elif (task := step[1])[0] == len(self._cells):
                total += 1
            elif task in known:
                total += known[task]
            else:
                stack.append((task, self._steps(task), total))
        return total

    def _steps(self, task: _Task) -> Iterator[tuple[CountRange, _Task]]:
        place, begun, columns = task
        row, column, _ = self._cells[place]
        needs, other = begun or self._rows[row], columns[column]
        assert other is not None
        closes = self._last_in_row[row] == place, self._last_in_column[column] == place
        for count in self._budget.each(_counts(needs, other, closes)):
            left = None if closes[1] else _less(other, count[0])
            rest = (*columns[:column], left, *columns[column + 1 :])
            yield count, (place + 1, None if closes[0] else _less(needs, count[0]), rest)


def _counts(row: CountRange, column: CountRange, closes: tuple[bool, bool]) -> Iterator[CountRange]:
    # The last cell of a row or column must make up what that still lacks.
    least = max(row[0] * closes[0], column[0] * closes[1])
    most = min((bound for bound in (row[1], column[1]) if bound is not None), default=None)
    # Past what both lack, one range will do if no later cell depends on the count.
    enough = max(row[0], column[0])
    is_free = (closes[0] or row[1] is None) and (closes[1] or column[1] is None)
    if most is None or (is_free and enough <= most):
        yield from ((count, count) for count in range(least, enough))
        yield enough, most
    else:
        yield from ((count, count) for count in range(least, most + 1))


def _less(needs: CountRange, count: int) -> CountRange:
    least, most = needs
    return max(0, least - count), None if most is None else most - count
