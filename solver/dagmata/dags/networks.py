"""Graphs to and from networkx."""

from typing import Any

from dagmata.dags.graph import Graph
from dagmata.dags.roles import LinkedGraph, unfold
from dagmata.errors import InputError


def from_networkx(network: Any, label: str = "label") -> Graph:
    """Convert a ``DiGraph`` or ``MultiDiGraph`` whose nodes have the attribute ``label``.

    An edge with that attribute becomes a node labelled like ``:ARG0``. Nodes and edges keep
    networkx's order.
    """
    if not network.is_directed():
        raise InputError("the networkx graph is undirected; use a DiGraph or a MultiDiGraph")
    position = {}
    labels: list[str] = []
    for node, text in network.nodes(data=label):
        if text is None:
            raise InputError(f"node {node!r} has no {label!r} attribute")
        position[node] = len(labels)
        labels.append(str(text))
    links = [
        (position[source], None if role is None else str(role).removeprefix(":"), position[target])
        for source, target, role in network.edges(data=label)
    ]
    graph_id = str(network.graph.get("id", network.name))
    return unfold(LinkedGraph(labels, list(map(str, position)), links), graph_id)


def to_networkx(graph: Graph) -> Any:
    """Return a ``MultiDiGraph`` on the node numbers, with each edge's number as its key."""
    import networkx

    network = networkx.MultiDiGraph(id=graph.id)
    for node, (label, name) in enumerate(zip(graph.labels, graph.names, strict=True)):
        network.add_node(node, label=label, name=name)
    for edge, (source, target) in enumerate(graph.edges):
        network.add_edge(source, target, key=edge)
    return network


def as_graph(graph: Graph | Any) -> Graph:
    """Let a function take a networkx graph in place of a `Graph`."""
    if isinstance(graph, Graph):
        return graph
    if not hasattr(graph, "is_directed"):
        raise TypeError(f"expected a dagmata or networkx graph, not {type(graph).__name__}")
    return from_networkx(graph)
