"""A graph as a network of tables that share variables: its edges, and tallies inside nodes."""

from collections.abc import Sequence
from heapq import heapify, heappop, heappush
from itertools import count
from operator import add
from typing import Any

from dagmata.core.limits import Budget
from dagmata.dags.graph import Graph
from dagmata.runs.dp.tables import Table, chain_tables, flat_table, too_many_tallies
from dagmata.runs.index import Signature
from dagmata.runs.propagation import Propagator

_ORDER_MATTERS_FROM = 5
_WIDEST_BAG = 16
_KEPT_ROWS = 1_500_000
_ROWS_PER_STEP = 5


class Network:
    """Tables with their variables. Variable ``e`` is edge ``e``, and tallies follow the edges.

    A variable's values are numbers from 0: for an edge, the ranks of the states in its domain.
    """

    def __init__(self, propagator: Propagator, max_rows: int, padded: bool) -> None:
        self._propagator = propagator
        self._edge_rank: list[int] | None = None
        graph, index = propagator.graph, propagator.index
        domains = self._domains = _widened(propagator) if padded else propagator.domains
        self.sizes = list(map(int.bit_count, domains))
        """The number of values that each variable can take."""
        self.edge_count = len(domains)
        self.tables: list[Table] = []
        self.scopes: list[Sequence[int]] = []
        self.last_tables: list[int] = []
        """For each node, the table that knows its transition."""
        if index.table_rows > _KEPT_ROWS:
            index.tables.clear()
            index.table_rows = 0
        known, domain_of = index.tables.get, domains.__getitem__
        tables, scopes, last_tables = self.tables, self.scopes, self.last_tables
        # A variable links two tables, so the ends of a self-loop need the tables of a chain.
        looped = {s for s, t in graph.edges if s == t} if propagator.query.allow_cycles else ()
        all_edges = map(add, graph.incoming, graph.outgoing)
        for node, signature, edges in zip(count(), propagator.signatures, all_edges):
            table = None
            if signature.is_exact and node not in looped:
                key = signature, *map(domain_of, edges)
                table = known(key) or self._flat_table(key)
            if table is None:
                self._add_chain(node, signature, max_rows)
                last_tables.append(len(tables) - 1)
            else:
                last_tables.append(len(tables))
                tables.append(table)
                scopes.append(edges)

    def states_of(self, edge: int) -> Sequence[int]:
        """Return the state that each value of an edge stands for."""
        return self._propagator.index.members[self._domains[edge]]

    def _flat_table(self, key: tuple[Any, ...]) -> Table | None:
        """Return the table of a signature and its edges' domains, or None if it needs a chain."""
        index = self._propagator.index
        self._propagator.budget.spend(0)
        if table := flat_table(index, key[0], key[1:]):
            index.tables[key] = table
            index.table_rows += 10 + table.rows
        return table

    def _add_chain(self, node: int, signature: Signature, max_rows: int) -> None:
        propagator = self._propagator
        graph, index, budget = propagator.graph, propagator.index, propagator.budget
        ends = [(e, 0) for e in graph.incoming[node]] + [(e, 1) for e in graph.outgoing[node]]
        if len(ends) >= _ORDER_MATTERS_FROM:
            rank = self._edge_rank = self._edge_rank or decomposition_order(graph, budget)
            # Ordering ties by edge closes each self-loop before the next one opens.
            ends.sort(key=lambda end: (rank[end[0]], end[0]))
        edges = [edge for edge, _ in ends]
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
        self.tables += tables
        self.scopes += [(tally, edge, tally + 1) for tally, edge in enumerate(edges, first)]
        self.scopes.append((first + len(edges),))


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
