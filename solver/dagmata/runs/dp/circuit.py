"""All runs on a graph as a circuit of sums and products, and its value in each semiring."""

from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import accumulate, chain, pairwise
from math import prod

from dagmata.deadline import Deadline
from dagmata.errors import TooCostlyError
from dagmata.runs.dp import tiers
from dagmata.runs.dp.joins import NO_RUN, TOO_COSTLY, Ints, sweep_up
from dagmata.runs.dp.network import Network
from dagmata.runs.narrowing import Narrowing
from dagmata.semirings import EXACT, LOG, Semiring

MAX_PRODUCTS = 30_000_000
"""The default limit on a graph's circuit, which needs up to 1.5 GB."""

_PRICE_ERROR = 8
"""A price is an estimate, so a plan within this factor of the limit is tried, join by join."""


class Circuit:
    """The products that sum over every run. Raises `TooCostlyError` past ``max_products``."""

    def __init__(self, narrowing: Narrowing, max_products: int, deadline: Deadline) -> None:
        network = self.network = Network(narrowing, max_products // 4, deadline)
        self.deadline = deadline
        self.rows = [table.rows for table in network.tables]
        self.final = NO_RUN
        if 0 in self.rows:
            return
        kernels = tiers.kernels_for(len(self.rows) * tiers.SECONDS_PER_TABLE, deadline)
        layout = [
            kernels.integers(numbers)
            for numbers in (
                list(map(len, network.scopes)),
                list(chain.from_iterable(network.scopes)),
                self.rows,
                list(map(len, network.domains)),
            )
        ]
        self.pairs, price = kernels.plan(layout, max_products, deadline)
        if price > _PRICE_ERROR * max_products:
            raise _too_wide(f"at least {price:.0e}", max_products)
        self.kernels = tiers.kernels_for(price * tiers.SECONDS_PER_PRODUCT, deadline)
        if self.kernels is not kernels:
            layout = [self.kernels.integers(numbers) for numbers in layout]
            self.pairs = self.kernels.integers(self.pairs)
        cells = array("i", b"".join([table.cells for table in network.tables]))
        values = self.kernels.integers(list(chain.from_iterable(network.domains)))
        self.final, self.products, self.join_ends = self.kernels.join(
            layout, cells, values, self.pairs, max_products, deadline
        )
        if self.final == TOO_COSTLY:
            raise _too_wide("more", max_products)
        deadline.check()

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
        return self.kernels.inside(logs or self.logs(), self.slots, self.products, semiring)

    def log_weight(self) -> float:
        """Return the logarithm of the graph's weight."""
        return float(self.inside()[self.final])

    def count(self) -> int:
        """Return the number of runs."""
        return self._exact_value([1] * sum(self.rows))

    def weight(self) -> Fraction:
        """Return the graph's exact weight."""
        scaled = [table.scaled for table in self.network.tables]
        numerator = self._exact_value([value for values, _ in scaled for value in values])
        denominators = Counter(denominator for _, denominator in scaled)
        return Fraction(numerator, prod(base**power for base, power in denominators.items()))

    def joins(self) -> Iterator[Ints]:
        """Yield each join's products."""
        for start, end in pairwise(chain([0], self.join_ends)):
            yield self.products[start:end]

    def _exact_value(self, values: list[int]) -> int:
        spans = list(pairwise(accumulate(self.rows, initial=0)))
        values += [EXACT.zero] * (self.slots - len(values))
        operands = iter(self.pairs)
        for products in self.joins():
            self.deadline.check()
            listed = self.kernels.listed(products)
            sweep_up(values, listed, EXACT.plus, EXACT.times)
            spans.append((spans[-1][1], max(listed[2::3]) + 1))
            # On a long graph the numbers grow with its length, so spent ones must go.
            for start, end in spans[next(operands)], spans[next(operands)]:
                values[start:end] = [EXACT.zero] * (end - start)
        return values[self.final]


def _too_wide(needed: str, limit: int) -> TooCostlyError:
    return TooCostlyError(
        f"the graph is too wide for the dynamic program: it needs {needed} products, and the limit "
        f"is {limit:,}; recognition does not need it"
    )
