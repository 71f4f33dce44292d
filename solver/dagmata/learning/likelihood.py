"""The likelihood of some examples, as a function of the rule table, and the E-step."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from typing import TypeVar

import numpy as np

from dagmata.core.errors import TooCostlyError
from dagmata.core.parallel import worker_count
from dagmata.learning.arrays import Floats, Ints, located
from dagmata.learning.hypergraph import Hypergraph, Packs, mark_above, pack
from dagmata.learning.inside_outside import Layout, Workspace, inside, inside_outside, lay_out
from dagmata.learning.table import RuleTable

Example = TypeVar("Example")
Result = TypeVar("Result")

Derive = Callable[[Sequence[Example], bool], tuple[Hypergraph, Ints]]
"""From examples to the hypergraph of their derivations, and each one's item of the start symbol.

If the second argument is true, equal parts may share their items. That is faster, and optional.
"""

_NODES_WORTH_SHARING = 20_000
_NODES_IN_TWO_SHARDS = 300_000


class Shard:
    """The hypergraph of some of the examples: a unit of work for one thread."""

    def __init__(
        self, derive: Callable[[bool], tuple[Hypergraph, Ints]], counts: Floats, share: bool = True
    ) -> None:
        self._derive, self.counts = derive, counts
        forest, self.roots = derive(share)
        self.packs = pack(forest)
        self._above: dict[int, Packs] = {}

    @cached_property
    def unshared(self) -> "Shard":
        """The same examples with an item for each occurrence, so that each has its own outside."""
        return Shard(self._derive, self.counts, share=False)

    def above(self, symbol: int) -> Packs:
        """Return the edges whose results change when this symbol's rules do."""
        if symbol not in self._above:
            forest = self.packs.forest
            marked = forest.symbol == symbol
            mark_above(forest, marked)
            self._above[symbol] = pack(forest.select(np.flatnonzero(marked[forest.head])))
        return self._above[symbol]


class Likelihood:
    """Examples, each seen ``counts[i]`` times, ready to be weighed by any table over one backbone.

    They are dealt into shards by their total of ``nodes`` alone, and the shards' results are summed
    in order, so no result depends on ``jobs``.
    """

    rewrites_table = False
    """Whether a subclass hands the kernels another table, so that no chart can be reused."""
    remembered: RuleTable | None = None
    """Rules with their expected counts in examples that are gone, which the E-step adds."""

    def __init__(
        self,
        derive: Derive[Example],
        examples: Sequence[Example],
        counts: np.typing.ArrayLike,
        nodes: int,
        jobs: int = 1,
    ) -> None:
        self.counts = np.array(counts, float)
        step = 1 if nodes < _NODES_WORTH_SHARING else 2 * -(-nodes // _NODES_IN_TWO_SHARDS)
        self._shards = [
            Shard(partial(derive, examples[first::step]), self.counts[first::step])
            for first in range(step)
        ]
        threads = min(worker_count(jobs), step)
        self._map = ThreadPoolExecutor(threads).map if threads > 1 else map
        self._workspace = Workspace()
        self._laid_out: tuple[Ints, Layout] | None = None

    def over_shards(self, work: Callable[[Shard], Result]) -> Iterator[Result]:
        """Yield the result of some work on each shard, in order."""
        return self._map(work, self._shards)

    def layout(self, table: RuleTable) -> Layout:
        """Return the table's layout, which is kept for as long as only the weights change."""
        if self._laid_out is None or self._laid_out[0] is not table.substates:
            self._laid_out = table.substates, lay_out(table)
        return self._laid_out[1]._replace(weights=table.weights)

    def log_weights(self, table: RuleTable) -> Floats:
        """Return each example's log-weight, which is -inf if it has no derivation."""
        layout = self.layout(table)
        parts = self.over_shards(lambda s: inside(s.packs, layout).scale[s.roots])
        result = np.empty(len(self.counts))
        for first, part in enumerate(parts):
            result[first :: len(self._shards)] = part
        return result

    def __call__(self, table: RuleTable) -> float:
        """Return the natural logarithm of the likelihood."""
        return float((self.counts * self.log_weights(table)).sum())

    def expect(self, table: RuleTable) -> tuple[float, Floats]:
        """Return the log-likelihood and each rule's expected count: the E-step."""
        log_likelihood, gradient = self.gradient(table)
        counts = table.weights * gradient
        if self.remembered is not None:
            places, is_there = located(self.remembered.sort_keys(), table.sort_keys())
            counts += self.remembered.weights[places] * is_there
        return log_likelihood, counts

    def gradient(self, table: RuleTable) -> tuple[float, Floats]:
        """Return the log-likelihood, and its derivative by each weight."""
        layout = self.layout(table)

        def work(shard: Shard) -> tuple[float, Floats]:
            roots, counts = shard.roots, shard.counts
            chart, result = inside_outside(shard.packs, layout, roots, counts, self._workspace)
            return float((counts * chart.scale[roots]).sum()), result.gradient

        parts = self.over_shards(work)
        log_likelihood, gradient = next(parts)
        for part, slope in parts:
            log_likelihood += part
            gradient += slope
        if gradient.max(initial=0) > 1e280 and table.weights[gradient > 1e280].any():
            raise TooCostlyError("the data needs a rule of weight below 1e-280; give it more")
        return log_likelihood, gradient
