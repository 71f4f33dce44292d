"""The size and shape of a graph."""

from dataclasses import dataclass

from dagmata.dags.graph import Graph
from dagmata.dags.networks import as_graph

_FEWEST_CYCLES_IF_NOT_PLANAR = 4  # the cycle rank of K3,3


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
    import networkx

    return bool(networkx.is_planar(networkx.Graph(list(graph.edges))))
