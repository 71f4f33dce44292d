"""A graph as a network of tables that share variables: its edges, and tallies inside nodes."""

from collections.abc import Sequence
from heapq import heapify, heappop, heappush

from dagmata.core.limits import Budget
from dagmata.dags.graph import Graph
from dagmata.runs.dp.tables import Table, chain_tables, flat_table, too_many_tallies
from dagmata.runs.index import Signature
from dagmata.runs.propagation import Propagator

_WIDEST_FLAT_TABLE = 12
_ORDER_MATTERS_FROM = 5
_WIDEST_BAG = 16
_KEPT_ROWS = 2_000_000
_ROWS_PER_STEP = 5


class Network:
    """Tables with their variables. Variable ``e`` is edge ``e``, and tallies follow the edges."""

    def __init__(self, propagator: Propagator, max_rows: int) -> None:
        self._propagator = propagator
        self._edge_rank: list[int] | None = None
        graph, index, domains = propagator.graph, propagator.index, propagator.domains
        self.domains: list[Sequence[int]] = list(map(index.members.__getitem__, domains))
        self.edge_count = len(domains)
        self.tables: list[Table] = []
        self.scopes: list[Sequence[int]] = []
        self.last_tables: list[int] = []
        """For each node, the table that knows its transition."""
        if index.table_rows > _KEPT_ROWS:
            index.tables.clear()
            index.table_rows = 0
        known, alive = index.tables, propagator.alive
        incoming, outgoing = graph.incoming, graph.outgoing
        tables, scopes, last_tables = self.tables, self.scopes, self.last_tables
        # A variable links two tables, so the ends of a self-loop need the tables of a chain.
        looped = {s for s, t in graph.edges if s == t} if propagator.query.allow_cycles else ()
        for node, signature in enumerate(propagator.signatures):
            edges = incoming[node] + outgoing[node]
            # The joins drop rows outside the domains, so one table serves all simple nodes.
            key: object = signature
            if not signature.is_simple:
                key = signature, alive[node], *[domains[e] for e in edges]
            table = None
            if signature.is_exact and node not in looped:
                table = known.get(key) or self._new_flat_table(signature, alive[node], edges, key)
            if table is None:
                self._add_chain(node, signature, max_rows)
            else:
                tables.append(table)
                scopes.append(edges)
            last_tables.append(len(tables) - 1)

    def _new_flat_table(
        self, signature: Signature, alive: int, edges: Sequence[int], key: object
    ) -> Table | None:
        index = self._propagator.index
        self._propagator.budget.spend(0)
        if signature.is_simple:
            alive = signature.every
            domains = [side.states for side in (signature.inputs, signature.outputs) if side.states]
        else:
            domains, split = [self._propagator.domains[e] for e in edges], signature.degrees[0]
            is_ambiguous = _overlap(domains[:split]) or _overlap(domains[split:])
            if is_ambiguous or len(edges) > _WIDEST_FLAT_TABLE:
                return None
        table = index.tables[key] = flat_table(index, signature, alive, domains)
        index.table_rows += table.rows + 10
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
        reads = tuple([(side, propagator.domains[edge]) for edge, side in ends])
        key = reads, signature, propagator.alive[node]
        chain = index.tables.get(key)
        if chain is None:
            chain = chain_tables(index, signature, key[2], reads, max_rows, budget.uncounted())
            index.tables[key] = chain
            index.table_rows += chain.rows + 10 * len(chain.tables)
        # A chain that is already there meets the same limits as a new one.
        tables, sizes, rows = chain
        if rows > max_rows:
            raise too_many_tallies(len(reads), max_rows)
        budget.spend(1 + rows // _ROWS_PER_STEP)
        first = len(self.domains)
        self.domains += map(range, sizes)
        self.tables += tables
        self.scopes += [(tally, edge, tally + 1) for tally, edge in enumerate(edges, first)]
        self.scopes.append((first + len(edges),))


def _overlap(domains: Sequence[int]) -> bool:
    return sum(domains).bit_count() != sum(map(int.bit_count, domains))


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
