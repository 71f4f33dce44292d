"""Labelled edges, which a node-labelled graph simulates with a node each (section 2)."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

from dagmata.dags.attributes import ByNode, SparseAttributes
from dagmata.dags.graph import Graph

Link = tuple[int, str | None, int]
"""A source, a role without its colon or None for a bare edge, and a target."""

_NOT_INVERSES = frozenset({"consist-of", "prep-on-behalf-of", "prep-out-of"})


class LinkedGraph(NamedTuple):
    """A graph as files write it, with labels on its edges."""

    labels: Sequence[str]
    names: Sequence[str]
    links: Sequence[Link]


class Arc(NamedTuple):
    """A link between two nodes of a graph, and the role node that stands for it."""

    source: int
    role: str | None
    target: int
    node: int | None


def is_inverse(role: str) -> bool:
    """Tell whether an AMR role is written backwards.

    >>> is_inverse("ARG0-of"), is_inverse("consist-of")
    (True, False)
    """
    return role.endswith("-of") and role not in _NOT_INVERSES


def constant_name(owner: str, role: str, value: str) -> str:
    """Name a constant, which has no variable, by where it hangs."""
    return f"{value} (at {owner} :{role})"


def unfold(
    linked: LinkedGraph,
    id: str = "",
    *,
    constants: Collection[int] = (),
    role_nodes: Collection[int] = (),
    attributes: ByNode | Callable[[], ByNode] = dict,
    **details: Any,
) -> Graph:
    """Turn each labelled link into a node, after the other nodes, and two edges in its place.

    ``role_nodes`` are those that are nodes already. ``attributes`` go to `SparseAttributes`, and
    ``details`` to `Graph`.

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
    roles = [*role_nodes, *range(len(linked.labels), node)]
    details["attributes"] = SparseAttributes(node, attributes)
    return Graph(labels, edges, id, names, constants=values, role_nodes=roles, **details)


def arcs_of(graph: Graph) -> tuple[list[int], list[Arc]]:
    """Undo `unfold`: return the nodes that remain, and the arcs that join them.

    A role node next to another has nothing to join, and remains.
    """
    roles = graph.role_nodes
    ends = {node: pair for node in roles if roles.isdisjoint(pair := graph.role_ends(node))}
    arcs = []
    for source, target in graph.edges:
        if target in ends:
            arcs.append(
                Arc(source, graph.labels[target].removeprefix(":"), ends[target][1], target)
            )
        elif source not in ends:
            arcs.append(Arc(source, None, target, None))
    return [node for node in range(len(graph.labels)) if node not in ends], arcs


def values_among(graph: Graph, constants: Collection[int], arcs: Sequence[Arc]) -> frozenset[int]:
    """Return those constants that files can write as a role's value: leaves of one role."""
    return frozenset(
        target
        for _, role, target, _ in arcs
        if role is not None and target in constants
        if len(graph.incoming[target]) == 1 and not graph.outgoing[target]
    )
