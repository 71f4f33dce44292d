"""The size and shape of a graph."""

from dataclasses import dataclass

from dagmata.dags.graph import Graph
from dagmata.dags.networks import as_graph

_FEWEST_CYCLES_IF_NOT_PLANAR = 4  # the cycle rank of K3,3
_FEWEST_NODES_IF_NOT_PLANAR = 5


@dataclass(frozen=True)
class GraphStats:
    """Counts and properties; connectivity and planarity ignore direction."""

    id: str
    nodes: int
    edges: int
    roots: int
    acyclic: bool
    connected: bool
    planar: bool


def stats(graph: Graph) -> GraphStats:
    """Describe a graph.

    >>> stats(Graph(["a", "e"], [(0, 1)], "g"))
    GraphStats(id='g', nodes=2, edges=1, roots=1, acyclic=True, connected=True, planar=True)
    """
    graph = as_graph(graph)
    nodes, edges, connected = len(graph.labels), len(graph.edges), graph.is_connected
    few_cycles = connected and edges - nodes + 1 < _FEWEST_CYCLES_IF_NOT_PLANAR
    planar = few_cycles or is_planar(graph)
    return GraphStats(graph.id, nodes, edges, len(graph.roots), graph.is_acyclic, connected, planar)


def is_planar(graph: Graph) -> bool:
    """Tell whether the graph can be drawn without crossings."""
    kernel = _kernel(graph)
    if len(kernel) < _FEWEST_NODES_IF_NOT_PLANAR:
        return True
    import networkx

    return bool(networkx.is_planar(networkx.Graph(kernel)))


def _kernel(graph: Graph) -> dict[int, set[int]]:
    """Drop loops, parallel edges and leaves, and shorten paths. None of that changes planarity."""
    around: dict[int, set[int]] = {node: set() for node in range(len(graph.labels))}
    for source, target in graph.edges:
        if source != target:
            around[source].add(target)
            around[target].add(source)
    pending = list(around)
    while pending:
        node = pending.pop()
        if node in around and len(around[node]) <= 2:
            ends = around.pop(node)
            for end in ends:
                around[end] |= ends
                around[end] -= {node, end}
            pending += ends
    return around
