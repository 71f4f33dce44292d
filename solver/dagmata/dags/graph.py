"""Node-labelled directed multigraphs (Definition 1)."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from dagmata.core.errors import InputError
from dagmata.core.notebook import Pictured
from dagmata.dags.attributes import Attributes, ByNode, SparseAttributes
from dagmata.dags.labels import all_composed

Incidence = tuple[tuple[int, ...], ...]

SENTENCE_KEYS = ("snt", "input", "text")
"""What the metadata of PENMAN, MRP and CoNLL-U call the sentence."""

NOT_A_ROLE = "a role node needs one edge in and one edge out"

_LONGEST_WORD = 30


class _Detail:
    """A field that automata never look at, and that is made on first use.

    The graph's ``_details`` has its value or a function that returns it. ``shape`` gets that, or
    None, with the graph, and returns what the field holds.
    """

    def __init__(self, shape: Callable[[Any, "Graph"], object]) -> None:
        self._shape = shape

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, graph: "Graph | None", owner: type) -> object:
        if graph is None:
            return self
        fields = vars(graph)
        given = fields["_details"].get(self._name)
        value = fields[self._name] = self._shape(given() if callable(given) else given, graph)
        return value


def _detail(shape: Callable[[Any, "Graph"], object]) -> Any:
    return field(default=_Detail(shape), compare=False, repr=False)


def _as_names(names: Sequence[str] | None, graph: "Graph") -> tuple[str, ...]:
    return tuple(map(str, range(len(graph.labels))) if names is None else names)


def _as_lines(lines: Sequence[int | None] | None, graph: "Graph") -> tuple[int | None, ...]:
    return (graph.line,) * len(graph.labels) if lines is None else tuple(lines)


def _as_attributes(
    given: Sequence[Attributes] | ByNode | None, graph: "Graph"
) -> Sequence[Attributes]:
    if given is None or isinstance(given, Mapping):
        return SparseAttributes(len(graph.labels), given or {})
    return given


@dataclass(frozen=True, init=False)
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
    tops: tuple[int, ...] = field(compare=False, repr=False)
    constants: frozenset[int] = field(compare=False, repr=False)
    role_nodes: frozenset[int] = field(compare=False, repr=False)
    source: str | None = field(compare=False, repr=False)
    line: int | None = field(compare=False, repr=False)
    incoming: Incidence = field(init=False, compare=False, repr=False)
    outgoing: Incidence = field(init=False, compare=False, repr=False)
    names: tuple[str, ...] = _detail(_as_names)
    metadata: Mapping[str, str] = _detail(lambda metadata, _: dict(metadata or ()))
    framework: str | None = _detail(lambda framework, _: framework)
    attributes: Sequence[Attributes] = _detail(_as_attributes)
    lines: tuple[int | None, ...] = _detail(_as_lines)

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
            raise InputError(NOT_A_ROLE)
        # The caller may go on changing what it gave, so all is copied now.
        details = {
            "names": None if names is None else tuple(names),
            "metadata": dict(metadata or ()),
            "framework": framework,
            "attributes": attributes,
            "lines": None if lines is None else tuple(lines),
        }
        fields = {
            "labels": all_composed(labels),
            "edges": tuple(map(tuple, edges)),
            "id": id,
            "tops": tuple(tops),
            "constants": frozenset(constants),
            "role_nodes": roles,
            "source": source,
            "line": line,
            "incoming": tuple(map(tuple, incoming)),
            "outgoing": tuple(map(tuple, outgoing)),
            "_details": details,
        }
        object.__setattr__(self, "__dict__", fields)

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
        if len(labels) != (size := len(self.labels)):
            raise InputError(f"{size} nodes need {size} labels, not {len(labels)}")
        return assembled({**vars(self), "labels": all_composed(labels)})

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
        return tuple([node for node, edges in enumerate(self.incoming) if not edges])

    @property
    def is_acyclic(self) -> bool:
        """Whether no directed path returns to its start."""
        return len(self.topological_order()) == len(self.labels)

    @property
    def is_connected(self) -> bool:
        """Whether the graph is one piece when directions are ignored."""
        if not self.labels:
            return False
        edges, incoming, outgoing = self.edges, self.incoming, self.outgoing
        is_new = [False] + [True] * (len(self.labels) - 1)
        reached = [0]
        for node in reached:
            for edge in incoming[node] + outgoing[node]:
                source, target = edges[edge]
                if is_new[end := target if source == node else source]:
                    is_new[end] = False
                    reached.append(end)
        return len(reached) == len(self.labels)

    def topological_order(self) -> list[int]:
        """List the nodes, parents first, leaving out those on or below a cycle."""
        edges, outgoing = self.edges, self.outgoing
        waiting = list(map(len, self.incoming))
        order = [node for node, count in enumerate(waiting) if not count]
        for node in order:
            for edge in outgoing[node]:
                target = edges[edge][1]
                if waiting[target] == 1:
                    order.append(target)
                else:
                    waiting[target] -= 1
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


def assembled(fields: dict[str, Any]) -> Graph:
    """Make a graph of fields that are known to agree, as `Graph` itself sets them.

    ``_details`` may hold functions, which must pickle, in place of names, metadata, framework,
    attributes and lines. Attributes may be a dictionary of those nodes that have any.
    """
    graph = object.__new__(Graph)
    object.__setattr__(graph, "__dict__", fields)
    return graph


def redescribed(graph: Graph, id: str, **details: Any) -> Graph:
    """Return a graph under another id, with other details as `assembled` takes them."""
    fields = {name: value for name, value in vars(graph).items() if name not in details}
    return assembled({**fields, "id": id, "_details": fields["_details"] | details})
