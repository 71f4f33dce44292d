"""A graph as its annotator sees it: nodes joined by roles."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

from dagmata.core.errors import InputError
from dagmata.dags.graph import Graph
from dagmata.dags.labels import composed
from dagmata.dags.roles import LinkedGraph, role_targets, unfold

Frames = Mapping[str, Mapping[str, str]]
"""For each frame, such as ``go-02``, what each of its roles, such as ``:ARG0``, means."""

RoleEdge = tuple[int, str, int]
"""A source, a role with its colon or "" for a bare edge, and a target."""

ABOVE = -1
"""The source of the edge into the root of a basic tree. No rule counts that edge."""


class Change(NamedTuple):
    """A new label for a node, or a new form of an edge."""

    place: int
    new: str | RoleEdge


class View:
    """The labels and roles of one graph, which `changed` alters for a while. Nodes keep numbers.

    With ``basic`` the edges are those of CoNLL-U's HEAD and DEPREL, whatever the graph was read as.
    """

    def __init__(self, graph: Graph, frames: Frames | None = None, basic: bool = False) -> None:
        self.graph, self.frames = graph, frames or {}
        self.labels = list(graph.labels)
        self.tops = graph.tops
        self.nodes: list[int]
        self.edges: list[RoleEdge]
        self.places: list[int]
        """For each edge, the graph's node that has its line: the role's, or else the target."""
        self._basic = basic and graph.framework == "ud"
        if self._basic:
            self._read_basic_tree()
        else:
            self._read_arcs()

    def _read_arcs(self) -> None:
        labels, ends = self.graph.labels, role_targets(self.graph)
        self.nodes = [node for node in range(len(labels)) if node not in ends]
        self.edges, self.places = [], []
        for source, target in self.graph.edges:
            if target in ends:
                role = labels[target]
                self.edges.append((source, role if role[:1] == ":" else f":{role}", ends[target]))
                self.places.append(target)
            elif source not in ends:
                self.edges.append((source, "", target))
                self.places.append(target)

    def _read_basic_tree(self) -> None:
        graph = self.graph
        rows = {node: row for node, row in enumerate(self.attributes) if "head" in row}
        if not rows:
            cause = f"graph {graph.id} has no basic tree: its HEAD column is empty"
            raise InputError(cause, graph.source, graph.line)
        words = {graph.names[node]: node for node in rows} | {"0": ABOVE}
        try:
            self.edges = [
                (words[row["head"]], ":" + row.get("deprel", "_"), node)
                for node, row in rows.items()
            ]
        except KeyError as error:
            cause = f"the head {error.args[0]} is no word of this sentence"
            raise InputError(cause, graph.source, graph.line) from None
        self.nodes = self.places = list(rows)
        self.tops = tuple([target for source, _, target in self.edges if source == ABOVE])

    @cached_property
    def attributes(self) -> list[Mapping[str, Any]]:
        """The attributes of each node."""
        return list(self.graph.attributes)

    @cached_property
    def around(self) -> tuple[list[list[int]], list[list[int]]]:
        """The edges into each node, and the edges out of each."""
        incoming: list[list[int]] = [[] for _ in self.labels]
        outgoing: list[list[int]] = [[] for _ in self.labels]
        for edge, (source, _, target) in enumerate(self.edges):
            if source != ABOVE:
                outgoing[source].append(edge)
                incoming[target].append(edge)
        return incoming, outgoing

    def edges_at(self, node: int) -> list[int]:
        """List the edges into and out of a node."""
        return list(dict.fromkeys(self.around[0][node] + self.around[1][node]))

    def far_end(self, edge: int, outward: bool) -> int:
        """Return an edge's target, or its source."""
        return self.edges[edge][2] if outward else self.edges[edge][0]

    def value(self, node: int, field: str) -> str | None:
        """Return a node's label or an attribute, or ``yes`` for a mark that it has."""
        if field == "label":
            return self.labels[node]
        if field in MARKS:
            return "yes" if node in self.marked(field) else None
        value = self.attributes[node].get(field)
        return None if value is None else composed(str(value))

    def marked(self, mark: str) -> Sequence[int] | frozenset[int]:
        """Return the nodes that are tops, or constants."""
        return self.tops if mark == "top" else self.graph.constants

    def name(self, node: int) -> str:
        """Return what the user calls a node: its variable or number, or a constant's text."""
        if node == ABOVE:
            return "0"
        return self.graph.labels[node] if node in self.graph.constants else self.graph.names[node]

    def is_inverted(self, edge: int) -> bool:
        """Tell whether an edge is written from its target, as with ``:ARG0-of``."""
        return bool(self.graph.attributes[self.places[edge]].get("inverted"))

    def line(self, edge: int) -> int | None:
        """Return the line on which an edge is written."""
        return self.graph.lines[self.places[edge]]

    @contextmanager
    def changed(self, changes: Sequence[Change]) -> Iterator[None]:
        """Make the changes, and undo them after the block."""
        undone = [self._make(change) for change in changes]
        try:
            yield
        finally:
            for change in reversed(undone):
                self._make(change)

    def _make(self, change: Change) -> Change:
        place, new = change
        if isinstance(new, str):
            label, self.labels[place] = self.labels[place], new
            self._follow(place, "upos", label, new)
            return Change(place, label)
        incoming, outgoing = self.around
        old, self.edges[place] = self.edges[place], new
        for lists, end, new_end in (outgoing, old[0], new[0]), (incoming, old[2], new[2]):
            if end != new_end:
                lists[end].remove(place)
                lists[new_end] = sorted([*lists[new_end], place])
        self._follow(new[2], "deprel", old[1][1:], new[1][1:])
        return Change(place, old)

    def _follow(self, node: int, column: str, old: str, new: str) -> None:
        """A word's label and relation are also among its attributes."""
        if self.attributes[node].get(column) == old:
            self.attributes[node] = {**self.attributes[node], column: new}

    def to_graph(self) -> Graph:
        """Return the graph as it now stands, without a constant that an edge has left."""
        graph = self.graph
        kept = [n for n in self.nodes if n not in graph.constants or self.edges_at(n)] or self.nodes
        number = {node: position for position, node in enumerate(kept)}
        links = [(number[s], r[1:] or None, number[t]) for s, r, t in self.edges if s != ABOVE]
        return unfold(
            LinkedGraph([self.labels[n] for n in kept], [graph.names[n] for n in kept], links),
            graph.id,
            constants=[number[node] for node in kept if node in graph.constants],
            tops=[number[node] for node in self.tops if node in number],
            framework=graph.framework,
        )


MARKS = ("top", "constant")
"""What a node is or is not, besides its label and attributes."""
