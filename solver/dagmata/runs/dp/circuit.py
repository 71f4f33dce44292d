"""All runs on a graph as a circuit of sums and products, and its value in each semiring."""

# ruff: noqa: B905 (a keyword makes these short loops a tenth slower)

import math
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from functools import partial, reduce
from operator import attrgetter

from dagmata.core.errors import TooCostlyError
from dagmata.core.semirings import EXACT, LOG, REAL, Semiring
from dagmata.runs.dp.joins import Columns, join
from dagmata.runs.dp.network import Network
from dagmata.runs.dp.planning import Topology, plan_joins
from dagmata.runs.dp.steps import Step, Values
from dagmata.runs.dp.sweeps import sweep_down, sweep_up
from dagmata.runs.long_numbers import bits_in, product, quotient, require_holdable, times
from dagmata.runs.propagation import Propagator

MAX_PRODUCTS = 30_000_000
"""The default limit on a graph's circuit, which needs up to 1.5 GB."""

_PRICE_ERROR = 8
"""A price is an estimate, so a plan within this factor of the limit is tried, join by join."""

_PADDED_EFFORT = 0.1
"""The products of known joins are cheap, and worth less planning."""

_SMALL_MATRIX = 150

_PRODUCTS_PER_STEP = 100

_SHORT_BITS = 4096

_LEAST_SAFE_LOG = -660.0
"""Underflow takes less than ``exp(-700)`` from a run whose factors are at most 1."""

_rows_of, _ratios_of, _log_unit_of = map(attrgetter, ("rows", "ratios", "log_unit"))

_Open = tuple[int, Sequence[int], Columns, int]
"""A table that is yet to be joined: its number, variables, columns and rows."""


class _NoRunError(Exception):
    """A join has no row."""


class Circuit:
    """The steps that sum over every run. Raises `TooCostlyError` past ``max_products``.

    The tables are those of the network and then the results of the steps. The graph's weight is the
    product of the sums of its ``parts``: the tables that no step reads.

    With ``padded``, small tables are filled up with rows of weight 0. That takes more products, but
    makes the joins of one graph those of the next, which are known.
    """

    def __init__(self, propagator: Propagator, max_products: int, padded: bool = False) -> None:
        budget = self.budget = propagator.budget
        network = self.network = Network(propagator, max_products // 4, padded)
        self._limit, self._is_padded = max_products, padded
        self.rows: list[int] = list(map(_rows_of, network.tables))
        self.steps: list[Step] = []
        self.parts: list[int] = []
        self.is_void = 0 in self.rows
        """Whether some table has no row. Even if each has, there may be no run."""
        if self.is_void:
            return
        self._tick = partial(budget.spend, 0)
        self._products = sum(self.rows)
        budget.spend(1 + len(self.rows) // 2)
        if self._products > max_products:
            raise _too_wide("more", max_products)
        if max(network.sizes, default=1) == 1:
            self.parts += range(len(self.rows))
        elif core := self._fold_trees():
            try:
                self._join_all(core)
            except _NoRunError:
                self.is_void = True

    def _fold_trees(self) -> list[_Open]:
        """Turn each table with one link left into a message along it; return the other tables.

        This takes no planning, and a table's own columns say which products there are.
        """
        tables, scopes, sizes = self.network.tables, self.network.scopes, self.network.sizes
        steps, first_result = self.steps, len(tables)
        # When one link is left, the sum of the links is that one.
        ends, link_sums = self.network.ends, list(map(sum, scopes))
        degrees = list(map(len, scopes))
        # A variable with one value links nothing.
        for variable in [v for v, size in enumerate(sizes) if size == 1] if 1 in sizes else ():
            for number in ends[variable]:
                degrees[number] -= 1
                link_sums[number] -= variable
        messages = [0] * len(sizes)
        leaves = [number for number, degree in enumerate(degrees) if degree < 2]
        for number in leaves:
            link = link_sums[number] if degrees[number] else None
            factors, out = [], None
            columns, place = tables[number].columns, 0
            for variable in scopes[number]:
                if variable == link:
                    out = columns[place]
                elif messages[variable]:
                    factors.append((messages[variable], columns[place]))
                place += 1  # noqa: SIM113
            if link is not None:
                messages[link] = first_result + len(steps)
                a, b = ends[link]
                parent = a + b - number
                link_sums[parent] -= link
                degrees[parent] -= 1
                if degrees[parent] == 1:
                    leaves.append(parent)
                steps.append((number, None, factors, out, sizes[link]))
            elif factors:
                self.parts.append(first_result + len(steps))
                steps.append((number, None, factors, None, self.rows[number]))
            else:
                self.parts.append(number)
        if len(leaves) == len(tables):
            return []
        return [self._with(messages, n) for n, degree in enumerate(degrees) if degree > 1]

    def _with(self, messages: list[int], number: int) -> _Open:
        """Multiply in the messages that a table on a cycle has been sent."""
        table, scope = self.network.tables[number], self.network.scopes[number]
        factors, places, links, sizes = [], [], [], []
        for place, variable in enumerate(scope):
            if messages[variable]:
                factors.append((messages[variable], table.columns[place]))
            elif (size := self.network.sizes[variable]) > 1:
                places.append(place)
                links.append(variable)
                sizes.append(size)
        out, columns, rows = table.projected(tuple(places), tuple(sizes) if self._is_padded else ())
        if factors or out is not None:
            self.steps.append((number, None, factors, out, rows))
            number = len(self.rows) + len(self.steps) - 1
        return number, links, columns, rows

    def _join_all(self, core: list[_Open]) -> None:
        self.budget.spend(2 * len(core))
        if self._is_padded:
            core = self._with_paths_joined(core)
        if any(scope for _, scope, _, _ in core):
            effort, error = (_PADDED_EFFORT, 1) if self._is_padded else (1.0, _PRICE_ERROR)
            pairs, price = plan_joins(self._topology(core), self._limit, effort, self._tick)
            if price > error * self._limit:
                raise _too_wide(f"at least {price:.0e}", self._limit)
            waiting = dict(enumerate(core))
            for result, (a, b) in enumerate(pairs, len(core)):
                waiting[result] = self._joined(waiting.pop(a), waiting.pop(b))
            core = list(waiting.values())
        self.parts += [number for number, _, _, _ in core]

    def _with_paths_joined(self, core: list[_Open]) -> list[_Open]:
        """Multiply neighbours that are small matrices, as most are, since any plan would."""
        others = []
        ending_in: dict[int, _Open] = {}
        for table in core:
            if len(table[1]) == 2 and table[3] <= _SMALL_MATRIX:
                for variable in table[1]:
                    if path := ending_in.get(variable):
                        del ending_in[path[1][0]], ending_in[path[1][1]]
                        table = self._joined(path, table)
            if len(table[1]) == 2 and table[3] <= _SMALL_MATRIX:
                ending_in[table[1][0]] = ending_in[table[1][1]] = table
            else:
                others.append(table)
        return others + [path for variable, path in ending_in.items() if variable == path[1][0]]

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
            raise _too_wide("more", self._limit)
        left, right, out, columns, rows = found
        if not rows:
            raise _NoRunError
        self._products += len(out)
        if len(out) > _PRODUCTS_PER_STEP:
            self.budget.spend(len(out) // _PRODUCTS_PER_STEP)
        self.steps.append((a[0], left, ((b[0], right),), out, rows))
        return len(self.rows) + len(self.steps) - 1, scope, columns, rows

    def _topology(self, core: list[_Open]) -> Topology:
        sizes = self.network.sizes
        links: list[dict[int, float]] = []
        first_end: dict[int, int] = {}
        for a, (_, scope, _, _) in enumerate(core):
            own: dict[int, float] = {}
            for variable in scope:
                if (b := first_end.setdefault(variable, a)) != a:
                    own[b] = links[b][a] = own.get(b, 1.0) * sizes[variable]
            links.append(own)
        return Topology([rows for _, _, _, rows in core], links)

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
        # Letting go of values takes time, and a padded circuit has few.
        values = self.inside(REAL, list(map(_ratios_of, tables)), keep or self._is_padded)
        sums = list(map(sum, map(values.__getitem__, self.parts)))
        if all(sums):
            log_ratio = sum(map(math.log, sums))
            log_most_runs = sum(map(math.log, self.rows))
            if _LEAST_SAFE_LOG + log_most_runs < log_ratio < math.inf:
                return REAL, values, math.fsum([log_ratio, *map(_log_unit_of, tables)])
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


def _too_wide(needed: str, limit: int) -> TooCostlyError:
    return TooCostlyError(
        f"the graph is too wide for the dynamic program: it needs {needed} products, and the limit "
        f"is {limit:,}; recognition does not need it"
    )
