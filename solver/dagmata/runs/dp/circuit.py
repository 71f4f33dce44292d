"""All runs on a graph as a circuit of sums and products, and its value in each semiring."""

from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import accumulate, chain, pairwise
from math import log2

from dagmata.core.errors import TooCostlyError
from dagmata.core.semirings import EXACT, LOG, Semiring
from dagmata.runs.dp.interpreted import Kernels
from dagmata.runs.dp.joins import NO_RUN, TOO_COSTLY, Integers, Topology, sweep_up
from dagmata.runs.dp.kernels import kernels_for
from dagmata.runs.dp.network import Network
from dagmata.runs.long_numbers import bits_in, quotient, require_holdable, times
from dagmata.runs.propagation import Propagator

MAX_PRODUCTS = 30_000_000
"""The default limit on a graph's circuit, which needs up to 1.5 GB."""

_PRICE_ERROR = 8
"""A price is an estimate, so a plan within this factor of the limit is tried, join by join."""

_STEPS_PER_TABLE = 2
_PRODUCTS_PER_STEP = 20

_SHORT_BITS = 4096
_PRODUCTS_PER_CHECK = 50_000
"""So many products of short numbers take a moment. Longer ones each look at the clock."""


class Circuit:
    """The products that sum over every run. Raises `TooCostlyError` past ``max_products``."""

    def __init__(self, propagator: Propagator, max_products: int) -> None:
        budget = self.budget = propagator.budget
        network = self.network = Network(propagator, max_products // 4)
        self.rows = [table.rows for table in network.tables]
        self.final = NO_RUN
        if 0 in self.rows:
            return
        # Steps are spent ahead, by estimates, since compiled loops cannot count them.
        steps = len(self.rows) * _STEPS_PER_TABLE
        budget.spend(steps)
        planner, tick = kernels_for(steps, budget), budget.uncounted().spend
        topology = self._topology(planner)
        self.pairs, price = planner.plan(topology, max_products, tick)
        if price > _PRICE_ERROR * max_products:
            raise _too_wide(f"at least {price:.0e}", max_products)
        steps += int(min(price, max_products)) // _PRODUCTS_PER_STEP
        budget.spend(steps)
        kernels = self.kernels = kernels_for(steps, budget)
        if kernels is not planner:
            topology, self.pairs = self._topology(kernels), kernels.integers(self.pairs)
        cells = array("i", b"".join([table.cells for table in network.tables]))
        values = kernels.integers(list(chain.from_iterable(network.domains)))
        self.final, self.products, self.join_ends = kernels.join(
            topology, cells, values, self.pairs, max_products, tick
        )
        if self.final == TOO_COSTLY:
            raise _too_wide("more", max_products)
        self.slots = max(self.final + 1, sum(self.rows))
        """The number of rows in all tables, first and joined."""

    @property
    def has_run(self) -> bool:
        """Whether the graph is accepted. Without a run, only `runs` may be asked for."""
        return self.final != NO_RUN

    def logs(self) -> "array[float]":
        """Return the log weights of the first tables' rows."""
        return array("d", b"".join([table.logs for table in self.network.tables]))

    def inside(
        self, semiring: Semiring = LOG, logs: "array[float] | None" = None
    ) -> Sequence[float]:
        """Return every slot's value in a semiring of logarithms."""
        logs = logs or self.logs()
        values = self.kernels.floats(logs + array("d", [semiring.zero]) * (self.slots - len(logs)))
        for products in self._pieces(self.products):
            self.kernels.inside(values, products, semiring.plus, semiring.times)
        return values

    def outside(self, inside: Sequence[float]) -> Sequence[float]:
        """Return the logarithm of every slot's outside value."""
        values = self.kernels.floats(array("d", [LOG.zero]) * len(inside))
        values[self.final] = 0.0
        for products in self._pieces(self.products, backwards=True):
            self.kernels.outside(values, inside, products, LOG.plus, LOG.times)
        return values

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
        clock = self.budget.uncounted()
        scaled = [table.scaled(clock) for table in self.budget.each(self.network.tables)]
        denominators = Counter(denominator for _, denominator in scaled)
        require_holdable(bits_in(denominators))
        bits = sum(log2(sum(values) or 1) for values, _ in scaled)
        numerator = self._exact_value([value for values, _ in scaled for value in values], bits)
        return quotient(numerator, denominators, self.budget)

    def joins(self) -> Iterator[Integers]:
        """Yield each join's products."""
        for start, end in pairwise(chain([0], self.join_ends)):
            yield self.products[start:end]

    def _topology(self, kernels: Kernels) -> Topology:
        scopes = self.network.scopes
        return (
            kernels.integers(list(map(len, scopes))),
            kernels.integers(list(chain.from_iterable(scopes))),
            kernels.integers(self.rows),
            kernels.integers(list(map(len, self.network.domains))),
        )

    def _pieces(self, products: Integers, backwards: bool = False) -> Iterator[Integers]:
        """Cut products into pieces that each take a moment, and pay for them."""
        starts = range(0, len(products), 3 * _PRODUCTS_PER_CHECK)
        for start in reversed(starts) if backwards else starts:
            piece = products[start : start + 3 * _PRODUCTS_PER_CHECK]
            self.budget.spend(1 + len(piece) // (3 * _PRODUCTS_PER_STEP))
            yield piece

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
            for listed in map(self.kernels.listed, self._pieces(products)):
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
