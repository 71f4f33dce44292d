"""A graph as a network of tables that share variables: its edges, and tallies inside nodes."""

from collections.abc import Iterable, Sequence
from heapq import heapify, heappop, heappush
from itertools import compress, count
from math import fsum, inf, log
from operator import add, attrgetter, not_
from typing import Any

from dagmata.core.limits import Budget
from dagmata.dags.graph import Graph
from dagmata.runs.dp.blocks import Axes
from dagmata.runs.dp.steps import Values
from dagmata.runs.dp.tables import Table, chain_tables, flat_table, too_many_tallies
from dagmata.runs.index import Signature
from dagmata.runs.propagation import Propagator

_ORDER_MATTERS_FROM = 5
_WIDEST_BAG = 16
_KEPT_ROWS = 1_500_000
_ROWS_PER_STEP = 5

_LEAST_SAFE_LOG = -660.0
"""Underflow takes less than ``exp(-700)`` from a run whose factors are at most 1."""

_rows_of, _log_unit_of = attrgetter("rows"), attrgetter("log_unit")


class Network:
    """Tables with their variables. Variable ``e`` is edge ``e``, and tallies follow the edges.

    A variable's values are numbers from 0: for an edge, the ranks of the states in its domain.
    """

    def __init__(self, propagator: Propagator, max_products: int, padded: bool = False) -> None:
        max_rows = max_products // 4
        self._propagator = propagator
        self._edge_rank: list[int] | None = None
        graph, index = propagator.graph, propagator.index
        domains = self._domains = _widened(propagator) if padded else propagator.domains
        self.sizes = list(map(int.bit_count, domains))
        """The number of values that each variable can take."""
        self._is_planar = index.automaton.is_planar
        self.node_count, self.edge_count = len(graph.labels), len(domains)
        self.ends: list[tuple[int, ...]] = list(graph.edges)
        """The two tables that each variable links."""
        self.scopes: list[Sequence[int]] = list(map(add, graph.incoming, graph.outgoing))
        if index.table_rows > _KEPT_ROWS:
            index.tables.clear()
            index.table_rows = 0
        # Most nodes have one edge or two, and their keys are made three times as fast by hand.
        keys: list[tuple[Any, ...]] = [
            (signature, domains[edges[0]], domains[edges[1]])
            if len(edges) == 2
            else (signature, domains[edges[0]])
            if len(edges) == 1
            else (signature, *[domains[edge] for edge in edges])
            for signature, edges in zip(propagator.signatures, self.scopes, strict=True)
        ]
        tables: list[Any] = list(map(index.tables.get, keys))
        self.tables: list[Table] = tables
        """First each node's table that knows its transition, and then the rest of the chains."""
        # A variable links two tables, so the ends of a self-loop need the tables of a chain.
        looped = {s for s, t in graph.edges if s == t} if propagator.query.allow_cycles else ()
        for node in looped:
            tables[node] = None
        for node in list(compress(count(), map(not_, tables))):
            if node in looped or not self._add_flat_table(node, keys[node]):
                self._add_chain(node, keys[node][0], max_rows)
        self.is_padded = padded
        self.rows: list[int] = list(map(_rows_of, tables))
        propagator.budget.spend(1 + len(tables) // 2)

    def peeled(self) -> tuple[list[tuple[int, int | None]], list[int]]:
        """List the tables of the trees, leaves first, each with its last link; then the others."""
        sizes, ends = self.sizes, self.ends
        # When one link is left, the sum of the links is that one.
        degrees, link_sums = list(map(len, self.scopes)), list(map(sum, self.scopes))
        # A variable with one value links nothing.
        for variable in [v for v, size in enumerate(sizes) if size == 1] if 1 in sizes else ():
            for number in ends[variable]:
                degrees[number] -= 1
                link_sums[number] -= variable
        leaves = [number for number, degree in enumerate(degrees) if degree < 2]
        folds: list[tuple[int, int | None]] = []
        for number in leaves:
            link = link_sums[number] if degrees[number] else None
            folds.append((number, link))
            if link is not None:
                a, b = ends[link]
                parent = a + b - number
                link_sums[parent] -= link
                degrees[parent] -= 1
                if degrees[parent] == 1:
                    leaves.append(parent)
        if len(leaves) == len(degrees):
            return folds, []
        return folds, [number for number, degree in enumerate(degrees) if degree > 1]

    def open_links(self, number: int, messages: Sequence[object]) -> tuple[Axes, list[int], Axes]:
        """Return the places, variables and sizes of a table's links that have no message."""
        places, links, sizes = [], [], []
        for place, variable in enumerate(self.scopes[number]):
            if messages[variable] is None and (size := self.sizes[variable]) > 1:
                places.append(place)
                links.append(variable)
                sizes.append(size)
        return tuple(places), links, tuple(sizes)

    def log_of_floats(self, parts: Iterable[Values]) -> float | None:
        """Return the log weight from the pieces' sums of ratios, unless their range spoilt it."""
        sums = list(map(sum, parts))
        if all(sums):
            log_ratio, log_most_runs = sum(map(log, sums)), sum(map(log, self.rows))
            if not self._is_planar:
                # Each term of the sum is another run, and so another choice of the edges' states.
                log_most_runs = min(log_most_runs, sum(map(log, self.sizes[: self.edge_count])))
            if _LEAST_SAFE_LOG + log_most_runs < log_ratio < inf:
                return fsum([log_ratio, *map(_log_unit_of, self.tables)])
        return None

    def states_of(self, edge: int) -> Sequence[int]:
        """Return the state that each value of an edge stands for."""
        return self._propagator.index.members[self._domains[edge]]

    def _add_flat_table(self, node: int, key: tuple[Any, ...]) -> bool:
        """Give a node the one table of its signature and its edges' domains, if there is one."""
        index = self._propagator.index
        table = index.tables.get(key)
        if table is None:
            self._propagator.budget.spend(0)
            if (table := flat_table(index, key[0], key[1:])) is None:
                return False
            index.tables[key] = table
            index.table_rows += 10 + table.rows
        self.tables[node] = table
        return True

    def _add_chain(self, node: int, signature: Signature, max_rows: int) -> None:
        propagator = self._propagator
        graph, index, budget = propagator.graph, propagator.index, propagator.budget
        ends = [(e, 0) for e in graph.incoming[node]] + [(e, 1) for e in graph.outgoing[node]]
        if len(ends) >= _ORDER_MATTERS_FROM:
            rank = self._edge_rank = self._edge_rank or decomposition_order(graph, budget)
            # Ordering ties by edge closes each self-loop before the next one opens.
            ends.sort(key=lambda end: (rank[end[0]], end[0]))
        reads = tuple([(side, self._domains[edge]) for edge, side in ends])
        key = reads, signature
        chain = index.tables.get(key)
        if chain is None:
            chain = chain_tables(index, signature, reads, max_rows, budget.uncounted())
            index.tables[key] = chain
            index.table_rows += chain.rows + 10 * len(chain.tables)
        # A chain that is already there meets the same limits as a new one.
        tables, sizes, rows = chain
        if rows > max_rows:
            raise too_many_tallies(len(reads), max_rows)
        budget.spend(1 + rows // _ROWS_PER_STEP)
        first = len(self.sizes)
        self.sizes += sizes
        for place, (edge, side) in enumerate(ends):
            number = len(self.tables)
            self.tables.append(tables[place])
            self.scopes.append((first + place, edge, first + place + 1))
            source, target = self.ends[edge]
            self.ends[edge] = (number, target) if side else (source, number)
            # The first tally has one value, so it needs no second end.
            self.ends.append((number - 1, number) if place else (number,))
        self.ends.append((len(self.tables) - 1, node) if ends else (node,))
        self.tables[node], self.scopes[node] = tables[-1], (first + len(ends),)


def _widened(propagator: Propagator) -> list[int]:
    """Give an edge all the states of a dense node at its end, so that such nodes share a table."""
    signatures, domains = propagator.signatures, propagator.domains[:]
    for edge, (start, end) in enumerate(propagator.graph.edges):
        if domains[edge].bit_count() > 1:
            source, target = signatures[start], signatures[end]
            if source.dense_options > target.dense_options:
                domains[edge] = source.output_states
            elif target.dense_options:
                domains[edge] = target.input_states
    return domains


def decomposition_order(graph: Graph, budget: Budget) -> list[int]:
    """Rank the edges so that those of each subtree of a tree decomposition are consecutive.

    A chain that reads its edges in this order crosses any cut of the decomposition at most twice.
    The decomposition is that of least-degree elimination.
    """
    neighbours: list[set[int]] = [set() for _ in graph.labels]
    for source, target in graph.edges:
        if source != target:
            neighbours[source].add(target)
            neighbours[target].add(source)
    heap = [(len(others), node) for node, others in enumerate(neighbours)]
    heapify(heap)
    eliminated: dict[int, int] = {}
    while heap:
        budget.spend()
        degree, node = heappop(heap)
        if node in eliminated or degree != len(neighbours[node]):
            continue
        eliminated[node] = len(eliminated)
        for other in neighbours[node]:
            if degree <= _WIDEST_BAG:
                neighbours[other] |= neighbours[node]
            neighbours[other] -= {node, other}
            heappush(heap, (len(neighbours[other]), other))
    children: list[list[int]] = [[] for _ in graph.labels]
    pending = []
    for node in eliminated:
        if neighbours[node]:
            children[min(neighbours[node], key=eliminated.__getitem__)].append(node)
        else:
            pending.append(node)
    rank: dict[int, int] = {}
    while pending:
        node = pending.pop()
        rank[node] = -len(rank)
        pending += children[node]
    return [min(rank[source], rank[target]) for source, target in graph.edges]
