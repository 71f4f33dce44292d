"""A corpus matched against a backbone, ready to be weighed by any table over it."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import TypeVar

import numpy as np

from dagmata.core.errors import InputError, TooCostlyError
from dagmata.grammars.arrays import Floats, Ints
from dagmata.grammars.chains import Closure
from dagmata.grammars.forest import Packs, edges_above, pack
from dagmata.grammars.inside_outside import Layout, Room, inside, lay_out, outside
from dagmata.grammars.matching import Matcher
from dagmata.grammars.table import Backbone, RuleTable
from dagmata.trees.tree import Tree

Result = TypeVar("Result")

_NODES_WORTH_SHARING = 20_000
_NODES_IN_TWO_SHARDS = 300_000


def thread_count(jobs: int) -> int:
    """Read ``jobs`` as joblib does: -1 is every core, -2 all but one."""
    if jobs == 0:
        raise InputError("jobs is a number of cores, or -1 for all of them, not 0")
    return jobs if jobs > 0 else max(1, (os.cpu_count() or 1) + 1 + jobs)


class Shard:
    """The forest of some of the trees: a unit of work for one thread."""

    def __init__(self, matcher: Matcher, trees: Sequence[Tree], *, share: bool = True) -> None:
        self._matcher, self._trees = matcher, trees
        forest, self.roots, self.first_items = matcher.match(trees, share=share)
        self.packs = pack(forest)
        self.counts = np.array([tree.count for tree in trees], float)
        self._above: dict[int, Packs] = {}

    @cached_property
    def unshared(self) -> "Shard":
        """The same trees with an item for each occurrence, so that each has its own outside."""
        return Shard(self._matcher, self._trees, share=False)

    def above(self, symbol: int) -> Packs:
        """Return the edges whose results change when this symbol's rules do."""
        if symbol not in self._above:
            forest = self.packs.forest
            self._above[symbol] = pack(forest.select(edges_above(forest, symbol)))
        return self._above[symbol]


class Likelihood:
    """The likelihood of a corpus as a function of the table.

    The trees are dealt into shards by their size alone, and the shards' results are summed in
    order, so no result depends on ``jobs``.
    """

    def __init__(self, backbone: Backbone, trees: Sequence[Tree], jobs: int = 1) -> None:
        self.trees = trees
        self.counts = np.array([tree.count for tree in trees], float)
        matcher = Matcher(backbone)
        self._closed = matcher.closed
        self.has_chains = matcher.closed is not backbone
        nodes = sum(len(tree.labels) for tree in trees)
        count = 1 if nodes < _NODES_WORTH_SHARING else 2 * -(-nodes // _NODES_IN_TWO_SHARDS)
        self._shards = [Shard(matcher, trees[first::count]) for first in range(count)]
        threads = min(thread_count(jobs), count)
        self._map = ThreadPoolExecutor(threads).map if threads > 1 else map
        self._room = Room()
        self._laid_out: tuple[Ints, Layout] | None = None

    def over_shards(self, work: Callable[[Shard], Result]) -> Iterator[Result]:
        """Yield the result of some work on each shard, in order."""
        return self._map(work, self._shards)

    def layout(self, table: RuleTable) -> Layout:
        """Return the table's layout, which is kept for as long as only the weights change."""
        if self._laid_out is None or self._laid_out[0] is not table.substates:
            self._laid_out = table.substates, lay_out(table)
        return self._laid_out[1]

    def log_weights(self, table: RuleTable) -> Floats:
        """Return each tree's log-weight, which is -inf if it has no derivation."""
        closure = Closure(table, self._closed) if self.has_chains else None
        table = closure.table if closure else table
        layout = self.layout(table)
        parts = self.over_shards(lambda s: inside(s.packs, layout, table.weights).scale[s.roots])
        result = np.empty(len(self.trees))
        for first, part in enumerate(parts):
            result[first :: len(self._shards)] = part
        lost = closure is not None and closure.underflows and (result == -np.inf).any()
        if lost or not (result < np.inf).all():
            raise TooCostlyError(
                "the weights of chain rules, or of equal rules, combine to a number outside "
                "1e-300 to 1e308; rescale them"
            )
        return result

    def __call__(self, table: RuleTable) -> float:
        """Return the natural logarithm of the likelihood."""
        return float((self.counts * self.log_weights(table)).sum())

    def expect(self, table: RuleTable) -> tuple[float, Floats]:
        """Return the log-likelihood and each rule's expected count: the E-step."""
        closure = Closure(table, self._closed) if self.has_chains else None
        closed = closure.table if closure else table
        layout = self.layout(closed)

        def work(shard: Shard) -> tuple[float, Floats]:
            given = shard.packs, layout, closed.weights
            chart = inside(*given, self._room)
            result = outside(*given, chart, shard.roots, shard.counts, self._room)
            return float((shard.counts * chart.scale[shard.roots]).sum()), result.gradient

        parts = self.over_shards(work)
        log_likelihood, gradient = next(parts)
        for part, slope in parts:
            log_likelihood += part
            gradient += slope
        if gradient.max(initial=0) > 1e280 and closed.weights[gradient > 1e280].any():
            raise TooCostlyError("the trees need a rule of weight below 1e-280; give it more")
        return log_likelihood, table.weights * (
            closure.pull_back(gradient) if closure else gradient
        )
