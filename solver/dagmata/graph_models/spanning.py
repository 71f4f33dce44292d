"""The one derivation by which a graph is scored: a spanning tree, and pointers for other edges."""

from collections.abc import Sequence
from typing import NamedTuple

from dagmata.dags.graph import Graph
from dagmata.dags.roles import Link, LinkedGraph, arcs_of, constant_name, unfold, values_among
from dagmata.graph_models import tokens as t
from dagmata.graph_models.ties import Branch, sort_branches


class GraphDerivation(NamedTuple):
    """The choices that build a graph, in the order in which they are made.

    The tree is built depth first, from a root that stands above the graph's tops and pieces. An
    edge to a new node is followed by that node's label, and a concept's edges by a stop.
    """

    tokens: list[str]
    targets: list[int]
    """Each pointer's target, where concepts are numbered from 1 in the order of their labels."""
    places: Sequence[int] = ()
    """The graph's node that each token is about: a role node, a labelled node, or -1."""

    @property
    def size(self) -> int:
        """How many concepts and constants there are."""
        return sum(map(t.FRAME.__le__, self.tokens))


def derivation_of(graph: Graph) -> GraphDerivation:
    """Return the same derivation for all graphs that differ only in how they are written.

    The tree grows breadth first along edges from the tops, and against an edge only when nothing
    else is left. A piece without a top is entered at a node without parents, if it has one.
    """
    nodes, arcs = arcs_of(graph)
    labels = graph.labels
    values = values_among(graph, graph.constants, arcs).difference(graph.tops)
    root = len(labels)
    tokens = [""] * root + [t.TOP]
    for node in nodes:
        tokens[node] = (t.constant_token if node in values else t.concept_token)(labels[node])
    branches: list[list[Branch]] = [[] for _ in tokens]
    for edge, (source, role, target, _) in enumerate(arcs):
        stem = t.role_token(role, "")
        way = t.CONSTANT if target in values else t.CHILD
        branches[source].append((stem + way, tokens[target], target, edge))
        branches[target].append((stem + t.PARENT, tokens[source], source, edge))
    tops = [node for node in dict.fromkeys(graph.tops) if tokens[node]]
    for way, entrances in (t.TOP, tops), (t.PIECE, _entrances(nodes, tops, branches)):
        for node in entrances:
            branches[root].append((way, tokens[node], node, -1))
            branches[node].append((t.LAST_PIECE + way, t.TOP, root, -1))

    sort_branches(tokens, branches)
    steps = _span(branches, len(nodes))

    result, places, pointed = [], [], []
    number: dict[int, int] = {}
    open_nodes = [(root, iter(steps[root]))]
    while open_nodes:
        node, rest = open_nodes[-1]
        for way, token, other, edge in rest:
            role_node = arcs[edge][3] if edge >= 0 else None
            result.append(way)
            places.append(other if role_node is None else role_node)
            if way[-1] == t.POINTER:
                pointed.append(other)
                continue
            result.append(token)
            places.append(other)
            if way[-1] != t.CONSTANT:
                number[other] = len(number) + 1
                open_nodes.append((other, iter(steps[other])))
                break
        else:
            open_nodes.pop()
            result.append(t.STOP if open_nodes else t.LAST_PIECE)
            places.append(node if open_nodes else -1)
    return GraphDerivation(result, [number[node] for node in pointed], places)


def first_copies(bank: Sequence[GraphDerivation]) -> list[int]:
    """Return, for each graph of a bank, the position of the first that is the same graph."""
    firsts: dict[tuple[str | int, ...], int] = {}
    return [firsts.setdefault((*d.tokens, *d.targets), index) for index, d in enumerate(bank)]


def _entrances(nodes: list[int], tops: list[int], branches: list[list[Branch]]) -> list[int]:
    """List the nodes at which the pieces without a top could be entered."""
    seen: set[int] = set()
    entrances = []
    for position, start in enumerate((*tops, *nodes)):
        if len(seen) == len(nodes):
            break
        if start in seen:
            continue
        seen.add(start)
        piece = [start]
        for node in piece:
            for _, _, other, _ in branches[node]:
                if other not in seen:
                    seen.add(other)
                    piece.append(other)
        if position >= len(tops):
            sources = [n for n in piece if all(b[0][-1] != t.PARENT for b in branches[n])]
            entrances += sources or piece
    return entrances


def _span(branches: list[list[Branch]], size: int) -> list[list[Branch]]:
    """Return each node's edges in the tree, and its pointers, in the order of their tokens."""
    root = len(branches) - 1
    steps: list[list[Branch]] = [[] for _ in branches]
    steps[root] = [branch for branch in branches[root] if branch[0] == t.TOP]
    order = [branch[2] for branch in steps[root]]
    reached = {*order, root}
    pieces = ((root, branch) for branch in branches[root])
    backwards: list[tuple[int, Branch]] = []
    unsorted = set()
    done = tried = 0
    used = None
    while done < size:
        if done == len(order):
            while tried < len(backwards) and backwards[tried][1][2] in reached:
                tried += 1
            node, branch = (
                backwards[tried]
                if tried < len(backwards)
                else next(way for way in pieces if way[1][2] not in reached)
            )
            steps[node].append(branch)
            unsorted.add(node)
            order.append(branch[2])
            reached.add(branch[2])
            used = branch[3]
        node = order[done]
        done += 1
        for branch in branches[node]:
            way, token, other, edge = branch
            if way[-1] == t.PARENT:
                if other not in reached:
                    backwards.append((node, branch))
            elif other not in reached:
                reached.add(other)
                order.append(other)
                steps[node].append(branch)
            elif edge != used and other != root:
                steps[node].append((way[:-1] + t.POINTER, token, other, edge))
                unsorted.add(node)
    for node in unsorted:
        steps[node].sort(key=lambda branch: branch[0])
    return steps


def graph_of(derivation: GraphDerivation, id: str, framework: str | None) -> Graph:
    """Build the graph that any derivation leads to."""
    labels: list[str] = []
    names: list[str] = []
    links: list[Link] = []
    tops, constants, concepts, pointers, open_nodes = [], [], [], [], [-1]
    tokens = iter(derivation.tokens)
    for token in tokens:
        way, parent, node = token[-1], open_nodes[-1], len(labels)
        if token in (t.STOP, t.LAST_PIECE):
            open_nodes.pop()
            continue
        role = t.role_of(token)
        if way == t.POINTER:
            pointers.append((parent, role))
            continue
        labels.append(next(tokens)[1:])
        if token == t.TOP:
            tops.append(node)
        elif token != t.PIECE:
            links.append((node, role, parent) if way == t.PARENT else (parent, role, node))
        if way == t.CONSTANT:
            constants.append(node)
            names.append(constant_name(names[parent], role or "", labels[node]))
        else:
            concepts.append(node)
            open_nodes.append(node)
            names.append(f"v{len(concepts)}")
    for (source, role), target in zip(pointers, derivation.targets, strict=True):
        links.append((source, role, concepts[target - 1]))
    linked = LinkedGraph(labels, names, links)
    return unfold(linked, id, constants=constants, tops=tops, framework=framework)
