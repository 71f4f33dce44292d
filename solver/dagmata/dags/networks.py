"""Graphs to and from networkx."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from dagmata.core.errors import InputError
from dagmata.dags.attributes import escaped, unescaped
from dagmata.dags.graph import Graph
from dagmata.dags.roles import LinkedGraph, unfold

_GRAPH_KEYS = ("id", "framework", "source", "line")
_NODE_KEYS = ("label", "name", "top", "is_constant", "is_role", "line", "json")
_Scalar = str | int | float


def from_networkx(network: Any, label: str = "label") -> Graph:
    """Convert a ``DiGraph`` or ``MultiDiGraph`` whose nodes have the attribute ``label``.

    An edge with that attribute becomes a node labelled like ``:ARG0``. Nodes and edges keep
    networkx's order. Other text and numbers become attributes and metadata, except for the keys
    that `to_networkx` sets, whose result comes back as the graph that it was.
    """
    if not network.is_directed():
        raise InputError("the networkx graph is undirected; use a DiGraph or a MultiDiGraph")
    position = {node: number for number, node in enumerate(network)}
    nodes = [data for _, data in network.nodes(data=True)]
    for node, data in zip(position, nodes, strict=True):
        if data.get(label) is None:
            raise InputError(f"node {node!r} has no {label!r} attribute")
    labels = [str(data[label]) for data in nodes]
    is_ours = any("is_role" in data for data in nodes)
    edges = list(network.edges(data=True))
    if is_ours and network.is_multigraph():
        keys = [key for _, _, key in network.edges(keys=True)]
        if set(keys) == set(range(len(edges))):
            edges = [edges[n] for n in sorted(range(len(edges)), key=keys.__getitem__)]
    links = [
        (position[start], None if role is None else str(role).removeprefix(":"), position[end])
        for start, end, data in edges
        for role in [data.get(label)]
    ]
    names = [str(d.get("name", n) if is_ours else n) for n, d in zip(position, nodes, strict=True)]
    known = _NODE_KEYS if is_ours else ("top", "is_constant")
    attributes = [_scalars(data, (label, *known)) for data in nodes]
    for each, data in zip(attributes, nodes, strict=True) if is_ours else ():
        each.update(json.loads(data.get("json", "{}")))
    attributes += [_scalars(data, [label]) for _, _, data in edges if data.get(label) is not None]
    lines = [data.get("line") if is_ours else None for data in nodes]
    # An edit may have given a role node other edges, and then it is a role no more.
    roles = [
        number
        for (node, number), data in zip(position.items(), nodes, strict=True)
        if data.get("is_role", labels[number].startswith(":"))
        if network.in_degree(node) == 1 == network.out_degree(node)
    ]
    ranks = {number: data["top"] for number, data in enumerate(nodes) if data.get("top")}
    own = _GRAPH_KEYS if is_ours else _GRAPH_KEYS[:1]
    return unfold(
        LinkedGraph(labels, names, links),
        str(network.graph.get("id", network.name)),
        tops=sorted(ranks, key=ranks.__getitem__) if is_ours else list(ranks),
        constants=[number for number, data in enumerate(nodes) if data.get("is_constant")],
        role_nodes=roles,
        metadata={key: str(value) for key, value in _scalars(network.graph, own).items()},
        attributes=dict(enumerate(attributes)),
        lines=lines + [None] * (len(attributes) - len(nodes)),
        **{key: network.graph.get(key) for key in own[1:]},
    )


def _scalars(data: Mapping[Any, Any], known: Collection[str]) -> dict[str, Any]:
    return unescaped({str(k): v for k, v in data.items() if isinstance(v, _Scalar)}, known)


def to_networkx(graph: Graph) -> Any:
    """Return a ``MultiDiGraph`` on the node numbers, with each edge's number as its key.

    A node has ``label``, ``name``, ``is_constant``, ``is_role``, its attributes and, if known,
    ``line`` and ``top`` (1 for the first). So that networkx can write any file format, attributes
    that are neither text nor numbers stand together in the text ``json``.
    """
    import networkx

    network = networkx.MultiDiGraph()
    network.graph.update({k: v for k in _GRAPH_KEYS if (v := getattr(graph, k)) is not None})
    network.graph.update(escaped({k: str(v) for k, v in graph.metadata.items()}, _GRAPH_KEYS))
    ranks = {top: rank for rank, top in enumerate(graph.tops, 1)}
    for node, attributes in enumerate(graph.attributes):
        scalars = {key: value for key, value in attributes.items() if isinstance(value, _Scalar)}
        others = {key: value for key, value in attributes.items() if key not in scalars}
        data = {
            "label": graph.labels[node],
            "name": graph.names[node],
            "top": ranks.get(node),
            "is_constant": node in graph.constants,
            "is_role": node in graph.role_nodes,
            "line": graph.lines[node],
            "json": json.dumps(others, default=str) if others else None,
        }
        known = {key: value for key, value in data.items() if value is not None}
        network.add_nodes_from([(node, known | escaped(scalars, _NODE_KEYS))])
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
