"""All runs on a graph as a circuit of sums and products, and its value in each semiring."""

# ruff: noqa: B905 (a keyword makes these short loops a tenth slower)

import math
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from functools import partial, reduce
from operator import attrgetter

from dagmata.core.limits import Budget
from dagmata.core.semirings import EXACT, LOG, REAL, Semiring
from dagmata.runs.dp.joins import Columns, join
from dagmata.runs.dp.network import Network
from dagmata.runs.dp.planning import joined_up, too_wide
from dagmata.runs.dp.steps import Step, Values
from dagmata.runs.dp.sweeps import sweep_down, sweep_up
from dagmata.runs.long_numbers import bits_in, product, quotient, require_holdable, times

MAX_PRODUCTS = 30_000_000
"""The default limit on a graph's circuit, which needs up to 1.5 GB."""

_PADDED_EFFORT = 0.1
"""The products of known joins are cheap, and worth less planning."""

_PRODUCTS_PER_STEP = 100

_SHORT_BITS = 4096

_ratios_of = attrgetter("ratios")

_Open = tuple[int, Sequence[int], Columns, int]
"""A table that is yet to be joined: its number, variables, columns and rows."""


class _NoRunError(Exception):
    """A join has no row."""


class Circuit:
    """The steps that sum over every run. Raises `TooCostlyError` past ``max_products``.

    The tables are those of the network and then the results of the steps. The graph's weight is the
    product of the sums of its ``parts``: the tables that no step reads.

    If the network is padded, small tables are filled up with rows of weight 0. That takes more
    products, but makes the joins of one graph those of the next, which are known.
    """

    def __init__(self, network: Network, max_products: int, budget: Budget) -> None:
        self.network, self.budget, self.rows = network, budget, network.rows
        self._limit, self._is_padded = max_products, network.is_padded
        self.steps: list[Step] = []
        self.parts: list[int] = []
        self.is_void = 0 in self.rows
        """Whether some table has no row. Even if each has, there may be no run."""
        if self.is_void:
            return
        self._tick = partial(budget.spend, 0)
        self._products = sum(self.rows)
        if self._products > max_products:
            raise too_wide("more", max_products)
        if max(network.sizes, default=1) == 1:
            self.parts += range(len(self.rows))
        elif core := self._fold_trees():
            effort = _PADDED_EFFORT if self._is_padded else 1.0
            try:
                totals = joined_up(core, network.sizes, self._joined, max_products, effort, budget)
                self.parts += [total[0] for total in totals]
            except _NoRunError:
                self.is_void = True

    def _fold_trees(self) -> list[_Open]:
        """Turn each table with one link left into a message along it; return the other tables.

        This takes no planning, and a table's own columns say which products there are.
        """
        tables, scopes, sizes = self.network.tables, self.network.scopes, self.network.sizes
        steps, first_result = self.steps, len(tables)
        messages: list[int | None] = [None] * len(sizes)
        folds, core = self.network.peeled()
        for number, link in folds:
            factors, out = [], None
            columns, place = tables[number].columns, 0
            for variable in scopes[number]:
                if variable == link:
                    out = columns[place]
                elif message := messages[variable]:
                    factors.append((message, columns[place]))
                place += 1  # noqa: SIM113
            if link is not None:
                messages[link] = first_result + len(steps)
                steps.append((number, None, factors, out, sizes[link]))
            elif factors:
                self.parts.append(first_result + len(steps))
                steps.append((number, None, factors, None, self.rows[number]))
            else:
                self.parts.append(number)
        return [self._with(messages, number) for number in core]

    def _with(self, messages: list[int | None], number: int) -> _Open:
        """Multiply in the messages that a table on a cycle has been sent."""
        table, scope = self.network.tables[number], self.network.scopes[number]
        factors = [(m, cells) for v, cells in zip(scope, table.columns) if (m := messages[v])]
        places, links, sizes = self.network.open_links(number, messages)
        out, columns, rows = table.projected(places, sizes if self._is_padded else ())
        if factors or out is not None:
            self.steps.append((number, None, factors, out, rows))
            number = len(self.rows) + len(self.steps) - 1
        return number, links, columns, rows

    def _joined(self, a: _Open, b: _Open) -> _Open:
        of_b = dict(zip(b[1], b[2]))
        scope, a_shared, b_shared, a_others = [], [], [], []
        for variable, column in zip(a[1], a[2]):
            if variable in of_b:
                a_shared.append(column)
                b_shared.append(of_b.pop(variable))
            else:
                scope.append(variable)
                a_others.append(column)
        scope += of_b
        found = join(
            (tuple(a_shared), tuple(a_others)),
            (tuple(b_shared), tuple(of_b.values())),
            self._limit - self._products,
            self.budget,
        )
        if found is None:
            raise too_wide("more", self._limit)
        left, right, out, columns, rows = found
        if not rows:
            raise _NoRunError
        self._products += len(out)
        if len(out) > _PRODUCTS_PER_STEP:
            self.budget.spend(len(out) // _PRODUCTS_PER_STEP)
        self.steps.append((a[0], left, ((b[0], right),), out, rows))
        return len(self.rows) + len(self.steps) - 1, scope, columns, rows

    def inside(self, semiring: Semiring, firsts: list[Values], keep: bool = True) -> list[Values]:
        """Append to the values of the network's tables those of the others, and return them."""
        self.budget.spend(1 + self._products // _PRODUCTS_PER_STEP)
        sweep_up(self.steps, firsts, semiring, self._tick, keep)
        return firsts

    def log_count(self) -> float:
        """Return the logarithm of the number of runs."""
        if self.is_void:
            return -math.inf
        return self._log_total(self.inside(LOG, [[0.0] * rows for rows in self.rows], keep=False))

    def log_weight(self) -> float:
        """Return the logarithm of the graph's weight."""
        return -math.inf if self.is_void else self._weighed(keep=False)[2]

    def chances(self) -> list[Values]:
        """Return the chance that a run uses each row of each table. The weight must not be 0."""
        semiring, values, _ = self._weighed(keep=True)
        chances: list[Values] = [()] * len(values)
        for part in self.parts:
            if semiring is LOG:
                total = reduce(LOG.plus, values[part])
                chances[part] = [math.exp(value - total) for value in values[part]]
            else:
                total = sum(values[part])
                chances[part] = [value / total for value in values[part]]
        self.budget.spend(1 + 2 * self._products // _PRODUCTS_PER_STEP)
        sweep_down(self.steps, values, chances, semiring, self._tick)
        return chances

    def _weighed(self, keep: bool) -> tuple[Semiring, list[Values], float]:
        """Sum plain floats, and logarithms only if the range of floats may have spoilt the sum."""
        tables = self.network.tables
        values = self.inside(REAL, list(map(_ratios_of, tables)), keep)
        if (log := self.network.log_of_floats(map(values.__getitem__, self.parts))) is not None:
            return REAL, values, log
        values = self.inside(LOG, [table.logs() for table in tables], keep)
        return LOG, values, self._log_total(values)

    def _log_total(self, values: list[Values]) -> float:
        return math.fsum([reduce(LOG.plus, values[part]) for part in self.parts])

    def count(self) -> int:
        """Return the number of runs."""
        return self._exact_value([[1] * rows for rows in self.rows], sum(map(math.log2, self.rows)))

    def weight(self) -> Fraction:
        """Return the graph's exact weight."""
        self.budget.spend(1 + len(self.rows) // 8)
        scaled = [table.scaled(self._tick) for table in self.network.tables]
        denominators = Counter([denominator for _, denominator, _ in scaled])
        require_holdable(bits_in(denominators))
        bits = sum([bits for _, _, bits in scaled])
        numerator = self._exact_value([values for values, _, _ in scaled], bits)
        return quotient(numerator, denominators, self.budget)

    def _exact_value(self, firsts: list[Values], bits: float) -> int:
        """Evaluate the circuit on integers whose results have at most ``bits``."""
        require_holdable(bits)
        is_short = bits <= _SHORT_BITS
        semiring = EXACT if is_short else EXACT._replace(times=partial(times, self.budget))
        values = self.inside(semiring, firsts, keep=False)
        sums = map(sum, map(values.__getitem__, self.parts))
        return math.prod(sums) if is_short else product(Counter(sums), self.budget)
