"""A small graph's weight as a float, summed as it goes, without recording a circuit."""

from collections.abc import Sequence
from functools import partial
from math import prod
from operator import mul
from typing import Any

from dagmata.core.limits import Budget
from dagmata.runs.dp.arrays import FEW_PRODUCTS, numpy_loops, numpy_pays
from dagmata.runs.dp.blocks import Axes, Dots, block_join, dots, lines, spread
from dagmata.runs.dp.network import Network
from dagmata.runs.dp.planning import joined_up, too_wide
from dagmata.runs.dp.steps import Values
from dagmata.runs.dp.tables import Table

_MOST_PRODUCTS = 4_000_000

_EFFORT = 0.01
"""The products of blocks are cheap, and worth little planning."""

_PRODUCTS_PER_STEP = 500

_CELLS_PER_ROW = 32
"""Tables on cycles that are sparser than this are better joined row by row."""

_Recipe = tuple[Any, Sequence[tuple[int, int, Dots]]]
"""A table as a block, or None; and the place, size and `dots` of each message, last axis first."""


def direct_log_weight(network: Network, max_products: int, budget: Budget) -> float | None:
    """Return the logarithm of the weight. Too many products raise `TooCostlyError`.

    None leaves the graph to a circuit: its tables are too sparse, or the sum is 0 or out of range.
    """
    if 0 in network.rows:
        return None
    summing = _Summing(network, min(max_products, _MOST_PRODUCTS), budget)
    summing.pay(sum(network.rows))
    if max(network.sizes, default=1) == 1:
        return network.log_of_floats([table.ratios for table in network.tables])
    parts = summing.parts()
    return None if parts is None else network.log_of_floats(parts)


class _Summing:
    def __init__(self, network: Network, limit: int, budget: Budget) -> None:
        self._network, self._budget = network, budget
        self._limit = self._room = limit
        self._messages: list[Any] = [None] * len(network.sizes)

    def pay(self, products: int) -> None:
        self._room -= products
        if self._room < 0:
            raise too_wide("more", self._limit)
        if products > _PRODUCTS_PER_STEP:
            self._budget.spend(products // _PRODUCTS_PER_STEP)

    def parts(self) -> list[Values] | None:
        """Return for each piece of the network some values whose sum is its weight."""
        network, messages, absorbed = self._network, self._messages, self._absorbed
        tables, scopes = network.tables, network.scopes
        folds, core = network.peeled()
        parts = []
        for number, link in folds:
            scope = scopes[number]
            if link is None:
                parts.append(absorbed(tables[number], scope, ()))
            else:
                messages[link] = absorbed(tables[number], scope, (scope.index(link),))
        if not core:
            return parts
        opened = [(number, *network.open_links(number, messages)) for number in core]
        cells = sum([prod(shape) for _, _, _, shape in opened])
        if cells > _CELLS_PER_ROW * sum([network.rows[number] for number in core]):
            return None
        self.pay(cells)
        blocks = [
            (absorbed(tables[number], scopes[number], places), links, shape, prod(shape))
            for number, places, links, shape in opened
        ]
        joined = partial(block_join, self.pay)
        totals = joined_up(blocks, network.sizes, joined, self._room, _EFFORT, self._budget)
        return parts + [total[0] for total in totals]

    def _absorbed(self, table: Table, scope: Sequence[int], kept: Axes) -> Values:
        """Multiply in a table's messages, and return a block for the places that are ``kept``."""
        recipe = table.recipes.get(kept)
        if recipe is None:
            recipe = table.recipes[kept] = self._recipe(table, scope, kept)
        values, factors = recipe
        if values is None:
            return self._by_rows(table, scope, kept)
        is_cut = True
        for place, size, multiply in factors:
            message = self._messages[scope[place]]
            values = multiply((message,), values if is_cut else lines(values, size))
            is_cut = False
        return values  # type: ignore[no-any-return]

    def _recipe(self, table: Table, scope: Sequence[int], kept: Axes) -> _Recipe:
        sizes = [self._network.sizes[variable] for variable in scope]
        others = [place for place, size in enumerate(sizes) if size > 1 and place not in kept]
        cells, axes = prod(sizes), (*kept, *others)
        if not 1 < cells <= FEW_PRODUCTS or (others and cells > 2 * table.rows):
            return None, ()
        columns = tuple([table.columns[place] for place in axes])
        values = spread(table.ratios, columns, tuple([sizes[place] for place in axes]))
        factors = [(place, sizes[place], dots(sizes[place])) for place in reversed(others)]
        return list(lines(values, factors[0][1])) if factors else values, factors

    def _by_rows(self, table: Table, scope: Sequence[int], kept: Axes) -> Values:
        """Do the same for a table that is sparse or long."""
        terms, sizes = table.ratios, self._network.sizes
        columns = tuple([table.columns[place] for place in kept])
        shape = tuple([sizes[scope[place]] for place in kept])
        messages = zip(map(self._messages.__getitem__, scope), table.columns)  # noqa: B905
        factors = [factor for factor in messages if factor[0] is not None]
        if numpy_pays(table.rows * len(factors)):
            self._budget.spend(0)
            return numpy_loops().absorbed(terms, factors, columns, shape)  # type: ignore[no-any-return]
        for message, column in factors:
            terms = list(map(mul, terms, map(message.__getitem__, column)))
        return spread(terms, columns, shape) if kept else terms
