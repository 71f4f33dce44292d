"""Labelled edges, which a node-labelled graph simulates with a node each (section 2)."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from dagmata.dags.graph import Graph

Link = tuple[int, str | None, int]
"""A source, a role without its colon or None for a bare edge, and a target."""

_NOT_INVERSES = frozenset({"consist-of", "prep-on-behalf-of", "prep-out-of"})


class LinkedGraph(NamedTuple):
    """A graph as files write it, with labels on its edges."""

    labels: Sequence[str]
    names: Sequence[str]
    links: Sequence[Link]


def is_inverse(role: str) -> bool:
    """Tell whether an AMR role is written backwards.

    >>> is_inverse("ARG0-of"), is_inverse("consist-of")
    (True, False)
    """
    return role.endswith("-of") and role not in _NOT_INVERSES


def constant_name(owner: str, role: str, value: str) -> str:
    """Name a constant, which has no variable, by where it hangs."""
    return f"{value} (at {owner} :{role})"


def is_role_node(graph: Graph, node: int) -> bool:
    """Tell whether a node stands for a labelled edge."""
    return node in graph.role_nodes


def unfold(
    linked: LinkedGraph, id: str = "", *, constants: Collection[int] = (), **details: Any
) -> Graph:
    """Turn each labelled link into a node, after the other nodes, and two edges in its place.

    ``details`` go to `Graph`, and count the role nodes too.

    >>> graph = unfold(LinkedGraph(["cry", "gull"], ["c", "g"], [(0, "ARG0", 1)]))
    >>> graph.labels, graph.edges, graph.names[2]
    (('cry', 'gull', ':ARG0'), ((0, 2), (2, 1)), 'c :ARG0 g')
    """
    labels, names = list(linked.labels), list(linked.names)
    values = frozenset(constants)
    edges = []
    node = len(labels)
    for source, role, target in linked.links:
        if role is None:
            edges.append((source, target))
            continue
        edges += ((source, node), (node, target))
        labels.append(":" + role)
        names.append(f"{names[source]} :{role} {(labels if target in values else names)[target]}")
        node += 1
    roles = range(len(linked.labels), node)
    return Graph(labels, edges, id, names, constants=values, role_nodes=roles, **details)


def fold(graph: Graph) -> LinkedGraph:
    """Undo `unfold`: turn role nodes between other nodes back into labelled links."""
    folded = {
        node
        for node in range(len(graph.labels))
        if is_role_node(graph, node)
        and not is_role_node(graph, graph.edges[graph.incoming[node][0]][0])
        and not is_role_node(graph, graph.edges[graph.outgoing[node][0]][1])
    }
    kept = [node for node in range(len(graph.labels)) if node not in folded]
    position = {node: index for index, node in enumerate(kept)}
    links: list[Link] = []
    for source, target in graph.edges:
        if target in folded:
            end = graph.edges[graph.outgoing[target][0]][1]
            links.append((position[source], graph.labels[target][1:], position[end]))
        elif source not in folded:
            links.append((position[source], None, position[target]))
    return LinkedGraph([graph.labels[n] for n in kept], [graph.names[n] for n in kept], links)
