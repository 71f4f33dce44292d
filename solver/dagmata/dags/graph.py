"""Node-labelled directed multigraphs (Definition 1)."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from dagmata.dags.labels import composed
from dagmata.display import Pictured
from dagmata.errors import InputError

Incidence = tuple[tuple[int, ...], ...]


@dataclass(frozen=True, init=False, slots=True)
class Graph(Pictured):
    """An immutable graph whose nodes and edges are numbered from 0.

    Parallel edges and cycles can be stored; an automaton rejects a cycle. ``names`` are what the
    user calls the nodes, such as AMR variables. Graphs are equal when labels and edges are.

    >>> graph = Graph(["a", "c", "e"], [(0, 1), (1, 2)])
    >>> graph.roots, graph.outgoing[1], graph.is_acyclic
    ((0,), (1,), True)
    """

    labels: tuple[str, ...]
    edges: tuple[tuple[int, int], ...]
    id: str = field(compare=False)
    names: tuple[str, ...] = field(compare=False, repr=False)
    incoming: Incidence = field(compare=False, repr=False)
    outgoing: Incidence = field(compare=False, repr=False)

    def __init__(
        self,
        labels: Sequence[str],
        edges: Sequence[tuple[int, int]] = (),
        id: str = "",
        names: Sequence[str] | None = None,
    ) -> None:
        size = len(labels)
        if names is not None and len(names) != size:
            raise InputError(f"{size} nodes need {size} names, not {len(names)}")
        incoming: list[list[int]] = [[] for _ in labels]
        outgoing: list[list[int]] = [[] for _ in labels]
        for edge, (source, target) in enumerate(edges):
            if not (0 <= source < size and 0 <= target < size):
                raise InputError(f"the edge {source} -> {target} leaves the {size} nodes")
            outgoing[source].append(edge)
            incoming[target].append(edge)
        assign = object.__setattr__
        assign(self, "labels", tuple(map(composed, labels)))
        assign(self, "edges", tuple(map(tuple, edges)))
        assign(self, "id", id)
        assign(self, "names", tuple(map(str, range(size)) if names is None else names))
        assign(self, "incoming", tuple(map(tuple, incoming)))
        assign(self, "outgoing", tuple(map(tuple, outgoing)))

    @property
    def roots(self) -> tuple[int, ...]:
        """The nodes without an incoming edge."""
        return tuple(node for node, edges in enumerate(self.incoming) if not edges)

    @property
    def is_acyclic(self) -> bool:
        """Whether no directed path returns to its start."""
        return len(self.topological_order()) == len(self.labels)

    @property
    def is_connected(self) -> bool:
        """Whether the graph is one piece when directions are ignored."""
        if not self.labels:
            return False
        seen = {0}
        pending = [0]
        for node in pending:
            for edge in self.incoming[node] + self.outgoing[node]:
                for end in self.edges[edge]:
                    if end not in seen:
                        seen.add(end)
                        pending.append(end)
        return len(seen) == len(self.labels)

    def topological_order(self) -> list[int]:
        """List the nodes, parents first, leaving out those on or below a cycle."""
        edges, outgoing = self.edges, self.outgoing
        waiting = list(map(len, self.incoming))
        order = [node for node, count in enumerate(waiting) if not count]
        for node in order:
            for edge in outgoing[node]:
                target = edges[edge][1]
                waiting[target] -= 1
                if not waiting[target]:
                    order.append(target)
        return order

    def find_cycle(self) -> tuple[int, ...]:
        """Return the nodes of one directed cycle in order, or nothing for a DAG."""
        stuck = set(range(len(self.labels))).difference(self.topological_order())
        if not stuck:
            return ()
        # Every stuck node has a stuck parent, so walking upward must repeat.
        position: dict[int, int] = {}
        node = min(stuck)
        while node not in position:
            position[node] = len(position)
            parents = (self.edges[edge][0] for edge in self.incoming[node])
            node = next(parent for parent in parents if parent in stuck)
        cycle = list(position)[position[node] :][::-1]
        first = cycle.index(min(cycle))
        return (*cycle[first:], *cycle[:first])
