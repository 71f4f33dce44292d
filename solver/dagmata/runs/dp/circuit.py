"""All runs on a graph as a circuit of sums and products, and its value in each semiring."""

from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import accumulate, chain, pairwise
from math import log2

from dagmata.core.errors import TooCostlyError
from dagmata.core.limits import Budget
from dagmata.core.semirings import EXACT, LOG, Semiring
from dagmata.runs.dp import kernels as tiers
from dagmata.runs.dp.joins import NO_RUN, TOO_COSTLY, Integers, sweep_up
from dagmata.runs.dp.network import Network
from dagmata.runs.long_numbers import bits_in, quotient, require_holdable, times
from dagmata.runs.pacing import require_time
from dagmata.runs.propagation import Propagator

MAX_PRODUCTS = 30_000_000
"""The default limit on a graph's circuit, which needs up to 1.5 GB."""

_PRICE_ERROR = 8
"""A price is an estimate, so a plan within this factor of the limit is tried, join by join."""

_COMPILED_SPEEDUP = 15

_SHORT_BITS = 4096
_PRODUCTS_PER_CHECK = 50_000
"""So many products of short numbers take a moment. Longer ones each look at the clock."""


class Circuit:
    """The products that sum over every run. Raises `TooCostlyError` past ``max_products``."""

    def __init__(self, propagator: Propagator, max_products: int, budget: Budget) -> None:
        network = self.network = Network(propagator, max_products // 4, budget)
        self.budget = budget
        self.rows = [table.rows for table in network.tables]
        self.final = NO_RUN
        if 0 in self.rows:
            return
        kernels = tiers.kernels_for(len(self.rows) * tiers.SECONDS_PER_TABLE, budget)
        layout = [
            kernels.integers(numbers)
            for numbers in (
                list(map(len, network.scopes)),
                list(chain.from_iterable(network.scopes)),
                self.rows,
                list(map(len, network.domains)),
            )
        ]
        self._require_time(kernels, len(self.rows) * tiers.SECONDS_PER_TABLE, ticks=True)
        self.pairs, price = kernels.plan(layout, max_products, budget)
        if price > _PRICE_ERROR * max_products:
            raise _too_wide(f"at least {price:.0e}", max_products)
        self.kernels = tiers.kernels_for(price * tiers.SECONDS_PER_PRODUCT, budget)
        if self.kernels is not kernels:
            layout = [self.kernels.integers(numbers) for numbers in layout]
            self.pairs = self.kernels.integers(self.pairs)
        cells = array("i", b"".join([table.cells for table in network.tables]))
        values = self.kernels.integers(list(chain.from_iterable(network.domains)))
        seconds = min(price, max_products) * tiers.SECONDS_PER_PRODUCT
        self._require_time(
            self.kernels, seconds + len(self.rows) * tiers.SECONDS_PER_TABLE, ticks=True
        )
        self.final, self.products, self.join_ends = self.kernels.join(
            layout, cells, values, self.pairs, max_products, budget
        )
        if self.final == TOO_COSTLY:
            raise _too_wide("more", max_products)
        budget.spend()

    @property
    def has_run(self) -> bool:
        """Whether the graph is accepted. Nothing else may be asked of a circuit without a run."""
        return self.final != NO_RUN

    @property
    def slots(self) -> int:
        """The number of rows in all tables, first and joined."""
        return max(self.final + 1, sum(self.rows))

    def logs(self) -> "array[float]":
        """Return the log weights of the first tables' rows."""
        return array("d", b"".join([table.logs for table in self.network.tables]))

    def inside(
        self, semiring: Semiring = LOG, logs: "array[float] | None" = None
    ) -> Sequence[float]:
        """Return every slot's value in a semiring of logarithms."""
        self._require_time(self.kernels, self._sweep_seconds())
        return self.kernels.inside(logs or self.logs(), self.slots, self.products, semiring)

    def outside(self, inside: Sequence[float]) -> Sequence[float]:
        """Return the logarithm of every slot's outside value."""
        self._require_time(self.kernels, 2 * self._sweep_seconds())
        return self.kernels.outside(inside, self.final, self.products)

    def log_count(self) -> float:
        """Return the logarithm of the number of runs."""
        return float(self.inside(LOG, array("d", [0.0]) * sum(self.rows))[self.final])

    def log_weight(self) -> float:
        """Return the logarithm of the graph's weight."""
        return float(self.inside()[self.final])

    def count(self) -> int:
        """Return the number of runs."""
        return self._exact_value([1] * sum(self.rows), sum(map(log2, self.rows)))

    def weight(self) -> Fraction:
        """Return the graph's exact weight."""
        scaled = [table.scaled(self.budget) for table in self.budget.each(self.network.tables)]
        denominators = Counter(denominator for _, denominator in scaled)
        require_holdable(bits_in(denominators))
        bits = sum(log2(sum(values) or 1) for values, _ in scaled)
        numerator = self._exact_value([value for values, _ in scaled for value in values], bits)
        return quotient(numerator, denominators, self.budget)

    def joins(self) -> Iterator[Integers]:
        """Yield each join's products."""
        for start, end in pairwise(chain([0], self.join_ends)):
            yield self.products[start:end]

    def _sweep_seconds(self) -> float:
        return len(self.products) / 3 * tiers.SECONDS_PER_PRODUCT / 2

    def _require_time(self, kernels: tiers.Kernels, seconds: float, ticks: bool = False) -> None:
        """Price a step of ``seconds`` as plain Python, where alone it may look at the clock."""
        if kernels is not tiers.INTERPRETED:
            require_time(seconds / _COMPILED_SPEEDUP, self.budget)
        elif not ticks:
            require_time(seconds, self.budget)

    def _exact_value(self, values: list[int], bits: float) -> int:
        """Evaluate the circuit on integers whose results have at most ``bits``."""
        require_holdable(bits)
        multiply = EXACT.times if bits <= _SHORT_BITS else partial(times, self.budget)
        values += [EXACT.zero] * (self.slots - len(values))
        if len(self.products) <= 3 * _PRODUCTS_PER_CHECK and bits <= _SHORT_BITS:
            sweep_up(values, self.kernels.listed(self.products), EXACT.plus, multiply)
            return values[self.final]
        spans = list(pairwise(accumulate(self.rows, initial=0)))
        operands = iter(self.pairs)
        for products in self.joins():
            last = 0
            for start in range(0, len(products), 3 * _PRODUCTS_PER_CHECK):
                self.budget.spend()
                listed = self.kernels.listed(products[start : start + 3 * _PRODUCTS_PER_CHECK])
                sweep_up(values, listed, EXACT.plus, multiply)
                last = max(last, max(listed[2::3]))
            spans.append((spans[-1][1], last + 1))
            # On a long graph the numbers grow with its length, so spent ones must go.
            for start, end in spans[next(operands)], spans[next(operands)]:
                values[start:end] = [EXACT.zero] * (end - start)
        return values[self.final]


def _too_wide(needed: str, limit: int) -> TooCostlyError:
    return TooCostlyError(
        f"the graph is too wide for the dynamic program: it needs {needed} products, and the limit "
        f"is {limit:,}; recognition does not need it"
    )
