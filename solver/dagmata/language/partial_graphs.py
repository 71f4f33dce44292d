"""Partly derived graphs: the moves between frontiers, carried out on actual edges."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from itertools import product
from math import comb, prod
from typing import NamedTuple

from dagmata.dags.graph import Graph
from dagmata.language.canonical import ColouredGraph, mark
from dagmata.language.frontier import START, FrontierMove
from dagmata.language.rules import PlainRules, RuleShape

OpenEdge = tuple[int, int, int]
"""An open edge: its state, and the mark and the number of its source."""

OpenEdges = tuple[OpenEdge, ...]

Choice = tuple[OpenEdges, OpenEdges, OpenEdges, int]
"""The edges that a move takes, those left active and waiting, and the ways to take them."""


class PartialGraph(NamedTuple):
    """The nodes so far, each with its rule, mark and parents, and the edges that are open.

    ``parts`` holds the connected pieces as bit sets, and ``digest`` is the sum of the marks.
    """

    frontier: int = START
    rules: tuple[int, ...] = ()
    marks: tuple[int, ...] = ()
    parents: tuple[tuple[int, ...], ...] = ()
    active: OpenEdges = ()
    waiting: OpenEdges = ()
    parts: tuple[int, ...] = ()
    digest: int = 0


class GraphBuilder:
    """Grows partial graphs and compares them.

    Two of them are alike if they are isomorphic with their labels and open edges. With
    ``by_run``, the rules at the nodes and the states on the edges must agree as well.
    """

    def __init__(self, rules: PlainRules, by_run: bool = False) -> None:
        self._rules = rules
        self._by_run = by_run
        self._label_numbers = {label: n for n, label in enumerate(dict.fromkeys(rules.labels))}
        self._label_colours = [self._label_numbers[label] for label in rules.labels]
        self._colours = list(range(len(rules.labels))) if by_run else self._label_colours

    def choices(self, partial: PartialGraph, move: FrontierMove) -> Iterator[Choice]:
        """Yield each choice of the edges that a move takes."""
        shape, place = self._rules.shapes[move.shape], move.place
        active, waiting = partial.active, partial.waiting
        if self._rules.is_planar or not shape.inputs:
            end = place + len(shape.inputs)
            yield active[place:end], active[:place] + active[end:], waiting, 1
            return
        if place:
            waiting = tuple(sorted(waiting + active[:place]))
        last, active = active[place], active[place + 1 :]
        if len(shape.inputs) == 1:
            yield (last,), active, waiting, 1
            return
        if len(shape.inputs) == 2:
            # The usual join, spared the general search.
            wanted = sum(shape.inputs) - last[0]
            for place, edge in enumerate(waiting):
                if edge[0] == wanted and not (place and waiting[place - 1] == edge):
                    rest = waiting[:place] + waiting[place + 1 :]
                    yield (last, edge), active, rest, waiting.count(edge)
            return
        for taken, ways in _subsets(waiting, shape, last[0]):
            others = list(waiting)
            for edge in taken:
                others.remove(edge)
            yield (last, *taken), active, tuple(others), ways

    def grow(
        self, partial: PartialGraph, move: FrontierMove, rule: int, choice: Choice
    ) -> PartialGraph | None:
        """Add a node. Return None if that closes one piece of a graph that has others."""
        taken, active, waiting, _ = choice
        node = len(partial.rules)
        own = mark(self._colours[rule], [edge[1] for edge in taken])
        parents = tuple([edge[2] for edge in taken])
        opened = tuple([(q, own, node) for q in self._rules.shapes[move.shape].outputs])
        if self._rules.is_planar:
            active = active[: move.place] + opened + active[move.place :]
        elif opened:
            active = tuple(sorted(active + opened)) if active else opened
        parts: tuple[int, ...] = (-1,)
        if self._rules.many_roots:
            parts = _merged(partial.parts, parents, node)
            is_open = opened or any(parts[0] >> edge[2] & 1 for edge in active + waiting)
            if len(parts) > 1 and not is_open:
                return None
        return PartialGraph(
            move.target,
            (*partial.rules, rule),
            (*partial.marks, own),
            (*partial.parents, parents),
            active,
            waiting,
            parts,
            partial.digest + own,
        )

    def children(
        self, partial: PartialGraph, moves: Iterable[FrontierMove]
    ) -> Iterator[tuple[PartialGraph, int]]:
        """Yield each graph with one more node, and the choices of edges that give it."""
        for move in moves:
            rules = self._rules.shapes[move.shape].rules
            for choice in self.choices(partial, move):
                for rule in rules:
                    if child := self.grow(partial, move, rule, choice):
                        yield child, choice[-1]

    def coloured(self, partial: PartialGraph) -> ColouredGraph:
        """Return all that decides whether two partial graphs on one frontier are alike."""
        ports: list[tuple[int, ...]] = [()] * len(partial.rules)
        for place, (state, _, node) in enumerate(partial.active):
            ports[node] += (place if self._rules.is_planar else state,)
        for state, _, node in partial.waiting:
            ports[node] += (~state,)
        own = map(self._colours.__getitem__, partial.rules)
        colours = list(zip(partial.marks, own, ports, strict=True))
        if self._by_run:
            shapes = map(self._rules.shape_of.__getitem__, partial.rules)
            arcs = [
                (parent, node, state)
                for node, (parents, shape) in enumerate(zip(partial.parents, shapes, strict=True))
                for parent, state in zip(parents, shape.inputs, strict=True)
            ]
        else:
            arcs = [(p, node, 0) for node, parents in enumerate(partial.parents) for p in parents]
        return ColouredGraph(colours, arcs)

    def graph(self, partial: PartialGraph, id: str = "") -> Graph:
        """Return a closed partial graph as a graph, with parents numbered before children."""
        labels = self._rules.labels
        edges = [(p, node) for node, parents in enumerate(partial.parents) for p in parents]
        return Graph([labels[rule] for rule in partial.rules], edges, id)

    def coloured_graph(self, graph: Graph) -> ColouredGraph:
        """Return what decides whether two DAGs over the rules' labels are isomorphic."""
        marks = [0] * len(graph.labels)
        colours = [self._label_numbers.get(label, -1) for label in graph.labels]
        for node in graph.topological_order():
            parents = [marks[graph.edges[edge][0]] for edge in graph.incoming[node]]
            marks[node] = mark(colours[node], parents)
        arcs = [(source, target, 0) for source, target in graph.edges]
        return ColouredGraph(list(zip(marks, colours, strict=True)), arcs)


class IsomorphismClasses:
    """Numbers partial graphs from 0, giving alike ones the same number.

    A canonical form is worked out only for graphs whose digests meet.
    """

    def __init__(self, builder: GraphBuilder) -> None:
        self._builder = builder
        self._first: dict[tuple[int, int], tuple[PartialGraph, int] | None] = {}
        self._numbers: dict[Hashable, int] = {}
        self.count = 0

    def number(self, partial: PartialGraph) -> int:
        """Return the number of the graph's class, which is the old ``count`` if it is new."""
        digest = partial.frontier, partial.digest
        if digest not in self._first:
            self._first[digest] = partial, self.count
            number = self.count
        else:
            if first := self._first[digest]:
                self._numbers[self._key(first[0])] = first[1]
                self._first[digest] = None
            number = self._numbers.setdefault(self._key(partial), self.count)
        self.count += number == self.count
        return number

    def _key(self, partial: PartialGraph) -> Hashable:
        return partial.frontier, self._builder.coloured(partial).form()


def _merged(parts: tuple[int, ...], parents: tuple[int, ...], node: int) -> tuple[int, ...]:
    """Return the pieces after a new node, with that node's piece first."""
    own = 1 << node
    for parent in parents:
        own |= 1 << parent
    others = []
    for part in parts:
        if part & own:
            own |= part
        else:
            others.append(part)
    return own, *others


def _subsets(
    waiting: OpenEdges, shape: RuleShape, last_state: int
) -> Iterator[tuple[OpenEdges, int]]:
    """Yield the ways to take a join's other inputs; parallel edges count as one choice."""
    per_state = []
    for state, count in shape.reads:
        if needed := count - (state == last_state):
            pool = Counter([edge for edge in waiting if edge[0] == state])
            per_state.append(_from_pool(pool, needed))
    if len(per_state) == 1:
        yield from per_state[0]
        return
    for picks in product(*per_state):
        edges, ways = zip(*picks, strict=True)
        yield sum(edges, ()), prod(ways)


def _from_pool(pool: dict[OpenEdge, int], needed: int) -> Iterator[tuple[OpenEdges, int]]:
    groups = list(pool.items())
    stack: list[tuple[int, int, OpenEdges, int]] = [(0, sum(pool.values()), (), 1)]
    while stack:
        place, available, taken, ways = stack.pop()
        missing = needed - len(taken)
        if not missing:
            yield taken, ways
            continue
        edge, count = groups[place]
        for n in range(max(0, missing - available + count), min(count, missing) + 1):
            stack.append((place + 1, available - count, taken + (edge,) * n, ways * comb(count, n)))
