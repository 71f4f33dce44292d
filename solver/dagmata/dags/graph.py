"""Node-labelled directed multigraphs (Definition 1)."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from dagmata.core.errors import InputError
from dagmata.core.notebook import Pictured
from dagmata.dags.attributes import Attributes, SparseAttributes
from dagmata.dags.labels import composed

Incidence = tuple[tuple[int, ...], ...]

SENTENCE_KEYS = ("snt", "input", "text")
"""What the metadata of PENMAN, MRP and CoNLL-U call the sentence."""

_LONGEST_WORD = 30


@dataclass(frozen=True, init=False, slots=True)
class Graph(Pictured):
    """An immutable graph whose nodes and edges are numbered from 0.

    Parallel edges and cycles can be stored. An automaton sees only labels and edges, and graphs
    are equal when these are. The rest is what the file said:

    - ``names``: what the user calls the nodes, such as AMR variables.
    - ``tops``: the nodes marked as top, or as root of a dependency graph.
    - ``constants``: the leaves that are values, such as ``-`` and ``"Ann"``, and not concepts.
    - ``role_nodes``: the nodes that stand for labelled edges. If not given, those with a label
      like ``:ARG0``, one edge in and one edge out.
    - ``metadata``: the comments, such as ``snt``, in order. ``framework``: such as ``amr``.
    - ``attributes``: a mapping for each node, with keys such as ``lemma`` and ``anchors``.
    - ``source``, ``line``, ``lines``: the file, the graph's first line, and each node's line.

    >>> graph = Graph(["a", "c", "e"], [(0, 1), (1, 2)])
    >>> graph.roots, graph.outgoing[1], graph.is_acyclic
    ((0,), (1,), True)
    """

    labels: tuple[str, ...]
    edges: tuple[tuple[int, int], ...]
    id: str = field(compare=False)
    names: tuple[str, ...] = field(compare=False, repr=False)
    tops: tuple[int, ...] = field(compare=False, repr=False)
    constants: frozenset[int] = field(compare=False, repr=False)
    role_nodes: frozenset[int] = field(compare=False, repr=False)
    metadata: Mapping[str, str] = field(compare=False, repr=False)
    framework: str | None = field(compare=False, repr=False)
    attributes: Sequence[Attributes] = field(compare=False, repr=False)
    source: str | None = field(compare=False, repr=False)
    line: int | None = field(compare=False, repr=False)
    lines: tuple[int | None, ...] = field(compare=False, repr=False)
    incoming: Incidence = field(init=False, compare=False, repr=False)
    outgoing: Incidence = field(init=False, compare=False, repr=False)

    def __init__(
        self,
        labels: Sequence[str],
        edges: Sequence[tuple[int, int]] = (),
        id: str = "",
        names: Sequence[str] | None = None,
        *,
        tops: Sequence[int] = (),
        constants: Collection[int] = frozenset(),
        role_nodes: Collection[int] | None = None,
        metadata: Mapping[str, str] | None = None,
        framework: str | None = None,
        attributes: Sequence[Attributes] | None = None,
        source: str | None = None,
        line: int | None = None,
        lines: Sequence[int | None] | None = None,
    ) -> None:
        size = len(labels)
        for what, each in ("names", names), ("sets of attributes", attributes), ("lines", lines):
            if each is not None and len(each) != size:
                raise InputError(f"{size} nodes need {size} {what}, not {len(each)}")
        for marked in tops, constants, role_nodes:
            if marked and not 0 <= min(marked) <= max(marked) < size:
                raise InputError(f"a top, a constant or a role node is none of the {size} nodes")
        incoming: list[list[int]] = [[] for _ in labels]
        outgoing: list[list[int]] = [[] for _ in labels]
        for edge, (start, end) in enumerate(edges):
            if not (0 <= start < size and 0 <= end < size):
                raise InputError(f"the edge {start} -> {end} leaves the {size} nodes")
            outgoing[start].append(edge)
            incoming[end].append(edge)
        claimed = role_nodes
        if claimed is None:
            claimed = [n for n, label in enumerate(labels) if label[:1] == ":"]
        roles = frozenset([n for n in claimed if len(incoming[n]) == 1 == len(outgoing[n])])
        if role_nodes is not None and not roles.issuperset(role_nodes):
            raise InputError("a role node needs one edge in and one edge out")
        assign = object.__setattr__
        assign(
            self, "labels", tuple(labels if "".join(labels).isascii() else map(composed, labels))
        )
        assign(self, "edges", tuple(map(tuple, edges)))
        assign(self, "id", id)
        assign(self, "names", tuple(map(str, range(size)) if names is None else names))
        assign(self, "tops", tuple(tops))
        assign(self, "constants", frozenset(constants))
        assign(self, "role_nodes", roles)
        assign(self, "metadata", dict(metadata or ()))
        assign(self, "framework", framework)
        assign(self, "attributes", SparseAttributes(size) if attributes is None else attributes)
        assign(self, "source", source)
        assign(self, "line", line)
        assign(self, "lines", (line,) * size if lines is None else tuple(lines))
        assign(self, "incoming", tuple(map(tuple, incoming)))
        assign(self, "outgoing", tuple(map(tuple, outgoing)))

    @property
    def top(self) -> int | None:
        """The first top, if there is any."""
        return self.tops[0] if self.tops else None

    @property
    def sentence(self) -> str | None:
        """The sentence, whatever the file's format calls it."""
        return next((self.metadata[key] for key in SENTENCE_KEYS if key in self.metadata), None)

    def relabelled(self, labels: Sequence[str]) -> "Graph":
        """Return the graph with other labels, and all else as it is."""
        return replace(self, labels=tuple(labels))

    def role_ends(self, node: int) -> tuple[int, int]:
        """Return the source and the target of the labelled edge that a role node stands for."""
        return self.edges[self.incoming[node][0]][0], self.edges[self.outgoing[node][0]][1]

    def word(self, node: int) -> str | None:
        """Return the node's word: its form, or the start of the text that it is anchored to."""
        attributes = self.attributes[node]
        if "form" in attributes:
            return str(attributes["form"])
        try:
            spans = [(anchor["from"], anchor["to"]) for anchor in attributes.get("anchors", ())]
            text = " ".join((self.sentence or "")[start:end] for start, end in spans).strip()
        except (KeyError, TypeError):
            return None  # MRP also has anchors that are no spans of characters.
        return f"{text[:_LONGEST_WORD]}…" if len(text) > _LONGEST_WORD else text or None

    def describe(self, node: int) -> str:
        """Name a node for a message, in the user's own words.

        >>> graph = Graph(["go", "-", ":polarity"], [(0, 2), (2, 1)], "", "g12", constants=[1])
        >>> [graph.describe(node) for node in range(3)]
        ['(g / go)', '- (at g :polarity)', '(g :polarity -)']
        """
        label = self.labels[node]
        if node in self.role_nodes:
            source, target = map(self._mention, self.role_ends(node))
            return f"({source} {label} {target})"
        if node in self.constants and self.incoming[node]:
            role = self.edges[self.incoming[node][0]][0]
            if role in self.role_nodes:
                return f"{label} (at {self._mention(self.role_ends(role)[0])} {self.labels[role]})"
        return (
            f"({self.names[node] if self.word(node) == label else self._mention(node)} / {label})"
        )

    def _mention(self, node: int) -> str:
        if node in self.constants:
            return self.labels[node]
        word = self.word(node)
        return self.names[node] if word is None else f"{self.names[node]} {word}"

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
