"""Labelled edges, which a node-labelled graph simulates with a node each (section 2)."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import Any, NamedTuple

from dagmata.core.errors import InputError
from dagmata.dags.graph import NOT_A_ROLE, Graph, assembled
from dagmata.dags.labels import all_composed

Link = tuple[int, str | None, int]
"""A source, a role without its colon or None for a bare edge, and a target."""

_NOT_INVERSES = frozenset({"consist-of", "prep-on-behalf-of", "prep-out-of"})


class LinkedGraph(NamedTuple):
    """A graph as files write it, with labels on its edges.

    ``names`` may stop short of the last nodes if these are constants, each the target of one link.
    """

    labels: Sequence[str]
    names: Sequence[str]
    links: Sequence[Link]


class Arc(NamedTuple):
    """A link between two nodes of a graph, and the role node that stands for it."""

    source: int
    role: str | None
    target: int
    node: int | None


_arc = partial(tuple.__new__, Arc)  # A third of the time that `Arc` itself takes.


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
    tops: Sequence[int] = (),
    constants: Collection[int] = (),
    role_nodes: Collection[int] = (),
    source: str | None = None,
    line: int | None = None,
    **details: Any,
) -> Graph:
    """Turn each labelled link into a node, after the other nodes, and two edges in its place.

    ``role_nodes`` are those that are nodes already. ``details`` are as `assembled` takes them.

    >>> graph = unfold(LinkedGraph(["cry", "gull"], ["c", "g"], [(0, "ARG0", 1)]))
    >>> graph.labels, graph.edges, graph.names[2]
    (('cry', 'gull', ':ARG0'), ((0, 2), (2, 1)), 'c :ARG0 g')
    """
    labels = list(linked.labels)
    incoming: list[Any] = [[] for _ in labels]
    outgoing: list[Any] = [[] for _ in labels]
    edges = []
    into_roles, out_of_roles = [], []
    node, edge = len(labels), 0
    for start, role, end in linked.links:
        outgoing[start].append(edge)
        if role is None:
            edges.append((start, end))
        else:
            labels.append(":" + role)
            edges.append((start, node))
            edges.append((node, end))
            into_roles.append((edge,))
            edge += 1
            out_of_roles.append((edge,))
            node += 1
        incoming[end].append(edge)
        edge += 1
    if role_nodes and not all(len(incoming[n]) == 1 == len(outgoing[n]) for n in role_nodes):
        raise InputError(NOT_A_ROLE)
    values = frozenset(constants)
    details["names"] = partial(_names, linked, values)
    return assembled(
        {
            "labels": all_composed(labels),
            "edges": tuple(edges),
            "id": id,
            "tops": tuple(tops),
            "constants": values,
            "role_nodes": frozenset((*role_nodes, *range(len(incoming), node))),
            "source": source,
            "line": line,
            "incoming": (*map(tuple, incoming), *into_roles),
            "outgoing": (*map(tuple, outgoing), *out_of_roles),
            "_details": details,
        }
    )


def _names(linked: LinkedGraph, constants: Collection[int]) -> list[str]:
    labels, given, links = linked
    names = [*given, *labels[len(given) :]]
    for source, role, target in links:
        if role is not None:
            if target >= len(given):
                names[target] = constant_name(names[source], role, labels[target])
            value = (labels if target in constants else names)[target]
            names.append(f"{names[source]} :{role} {value}")
    return names


def role_targets(graph: Graph) -> dict[int, int]:
    """Map each role node that joins two other nodes to its target.

    A role node next to another has nothing to join.
    """
    roles, edges, incoming, outgoing = graph.role_nodes, graph.edges, graph.incoming, graph.outgoing
    return {
        node: end
        for node in roles
        if edges[incoming[node][0]][0] not in roles
        and (end := edges[outgoing[node][0]][1]) not in roles
    }


def arcs_of(graph: Graph) -> tuple[list[int], list[Arc]]:
    """Undo `unfold`: return the nodes that remain, and the arcs that join them."""
    labels, edges, ends = graph.labels, graph.edges, role_targets(graph)
    arcs = []
    for source, target in edges:
        if target in ends:
            arcs.append(_arc((source, labels[target].removeprefix(":"), ends[target], target)))
        elif source not in ends:
            arcs.append(_arc((source, None, target, None)))
    return [node for node in range(len(labels)) if node not in ends], arcs


def values_among(graph: Graph, constants: Collection[int], arcs: Sequence[Arc]) -> frozenset[int]:
    """Return those constants that files can write as a role's value: leaves of one role."""
    return frozenset(
        [
            target
            for _, role, target, _ in arcs
            if role is not None and target in constants
            if len(graph.incoming[target]) == 1 and not graph.outgoing[target]
        ]
    )
