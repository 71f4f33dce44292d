"""From witnesses to graphs that can be looked at."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, permutations
from typing import NamedTuple

from dagmata.certificates.checker.rules import can_stretch, is_instance, longest_wildcard
from dagmata.certificates.data import Derivation, Flow, Pump, Rule, Witness
from dagmata.dags.automaton import Automaton
from dagmata.dags.graph import Graph
from dagmata.dags.labels import composed
from dagmata.dags.transition import Transition, side_ranges
from dagmata.proofs.whole.searches import realize


@dataclass(frozen=True)
class Specimen:
    """An accepted graph, with a state for each edge and a transition's name for each node.

    ``piling`` lists the edges that can trade targets, in a family that grows factorially.
    """

    graph: Graph
    run: tuple[str, ...]
    transitions: tuple[str, ...]
    piling: tuple[int, ...] = ()


class Edge(NamedTuple):
    source: int
    target: int
    state: str
    piling: bool = False


class Sketch(NamedTuple):
    """A graph without labels: the rule of each node, and the edges."""

    nodes: list[Rule]
    edges: list[Edge]

    @property
    def excess(self) -> int:
        return len(self.edges) - len(self.nodes)


class Catalogue:
    """Which transition and which label can stand at a node that has a given rule."""

    def __init__(self, automaton: Automaton) -> None:
        self.automaton = automaton
        self._exact: dict[Rule, list[int]] = defaultdict(list)
        self._repeating: list[int] = []
        self._readers: dict[str, set[int]] = defaultdict(set)
        self._writers: dict[str, set[int]] = defaultdict(set)
        for position, t in enumerate(automaton.transitions):
            if not t.by_class or t.label in self.samples:
                rule = Rule(t.inputs, t.outputs)
                (self._exact[rule] if t.is_exact else self._repeating).append(position)
                if not t.is_exact:
                    for state in side_ranges(t.inputs, t.more_inputs):
                        self._readers[state].add(position)
                    for state in side_ranges(t.outputs, t.more_outputs):
                        self._writers[state].add(position)

    @cached_property
    def samples(self) -> dict[str, str]:
        """A label for each class in which one was found, if possible one that can stretch."""
        samples: dict[str, str] = {}
        for label in map(composed, _likely_labels(self.automaton)):
            name, by_class = self.automaton.resolve(label)
            if by_class:
                samples.setdefault(name, label)
        return samples

    def is_endless(self, transition: Transition) -> bool:
        """Return True if the transition is sure to stand for infinitely many labels."""
        sample = self.samples.get(transition.label) if transition.by_class else None
        return sample is not None and can_stretch(self.automaton, sample)

    def positions(self, rule: Rule) -> list[int]:
        """Return the transitions that allow a node with these edges."""
        return sorted(self._allowing(rule))

    def allows(self, rule: Rule) -> bool:
        """Return whether some transition allows a node with these edges."""
        return next(self._allowing(rule), None) is not None

    def _allowing(self, rule: Rule) -> Iterator[int]:
        yield from self._exact.get(rule, ())
        sides = (self._readers, rule.inputs), (self._writers, rule.outputs)
        having = sorted((users[state] for users, side in sides for state in set(side)), key=len)
        for position in set.intersection(*having) if having else self._repeating:
            if is_instance(rule, self.automaton.transitions[position]):
                yield position

    def specimen(self, sketch: Sketch, name: str, wanted: Container[Transition] = ()) -> Specimen:
        """Label a sketch; where there is a choice, by the wanted transitions, or literal ones."""
        transitions = self.automaton.transitions
        choice = {
            rule: min(
                self.positions(rule),
                key=lambda i: (transitions[i] not in wanted, transitions[i].by_class),
            )
            for rule in set(sketch.nodes)
        }
        used = [transitions[choice[rule]] for rule in sketch.nodes]
        labels = [self.samples[t.label] if t.by_class else t.label for t in used]
        return Specimen(
            Graph(labels, [edge[:2] for edge in sketch.edges], name),
            tuple(edge.state for edge in sketch.edges),
            tuple(self.automaton.names[choice[rule]] for rule in sketch.nodes),
            tuple(number for number, edge in enumerate(sketch.edges) if edge.piling),
        )


def _likely_labels(automaton: Automaton) -> Iterator[str]:
    length = max(2, longest_wildcard(automaton)) + 1
    for filler in "x0X-":
        yield filler * length
        for pattern in (pattern for group in automaton.classes for pattern in group.patterns):
            pieces = [_filled(wildcard, filler, length) for wildcard in pattern[:4]]
            yield from pieces
            yield from map("".join, permutations(pieces))
    for group in automaton.classes:
        yield from sorted(group.labels)


def _filled(wildcard: str, filler: str, length: int) -> str:
    def fill(match: re.Match[str]) -> str:
        text = match[0]
        return filler * length if text == "*" else filler if text[:2] in ("?", "[!") else text[1]

    return re.sub(r"\[!?.[^\]]*\]|[*?]", fill, wildcard)


def wire(rules: Iterable[Rule], mark: int = -1, state: str | None = None) -> Sketch:
    """Connect each node to the newest open edges; flag those in ``state`` that pass the mark."""
    nodes, edges = list(rules), []
    waiting: dict[str, list[int]] = defaultdict(list)
    for node, rule in enumerate(nodes):
        for read in rule.inputs:
            source = waiting[read].pop()
            edges.append(Edge(source, node, read, read == state and source < mark <= node))
        for written in rule.outputs:
            waiting[written].append(node)
    return _contracted(Sketch(nodes, edges))


def _contracted(sketch: Sketch) -> Sketch:
    """Merge each path that spells a node with repeats into that node."""
    links = [edge for edge in sketch.edges if re.fullmatch(r"#\d+\.\d+", edge.state)]
    if not links:
        return sketch
    head = list(range(len(sketch.nodes)))
    for link in links:
        head[link.target] = head[link.source]
    number = {node: new for new, node in enumerate(sorted(set(head)))}
    sides: list[tuple[list[str], list[str]]] = [([], []) for _ in number]
    edges, hidden = [], set(links)
    for edge in sketch.edges:
        if edge not in hidden:
            source, target = number[head[edge.source]], number[head[edge.target]]
            edges.append(edge._replace(source=source, target=target))
            sides[target][0].append(edge.state)
            sides[source][1].append(edge.state)
    return Sketch([Rule(tuple(sorted(i)), tuple(sorted(o))) for i, o in sides], edges)


def _rewritten(derivation: Derivation) -> Sketch:
    frontier: list[int] = []
    edges: list[Edge] = []
    for node, (rule, start) in enumerate(derivation.rewrites):
        place = slice(start, start + len(rule.inputs))
        edges += (Edge(s, node, q) for s, q in zip(frontier[place], rule.inputs, strict=True))
        frontier[place] = [node] * len(rule.outputs)
    return Sketch([rule for rule, _ in derivation.rewrites], edges)


def pumped(pump: Pump, rounds: int) -> Sketch:
    """Return the graph in which each loop is taken so many times."""
    parts = [part * (rounds if index % 2 else 1) for index, part in enumerate(pump.parts)]
    return wire(chain(*parts), sum(map(len, parts[: 2 * pump.mark])), pump.state)


def pieces(witness: Witness) -> list[Sketch]:
    """Return the connected graphs of a witness; none if it is too large to spell out."""
    if isinstance(witness, Pump):
        return [pumped(witness, 1)]
    if isinstance(witness, Derivation):
        return _components(_rewritten(witness))
    run = realize(witness) if isinstance(witness, Flow) else witness
    return _components(wire(run.rules)) if run else []


def _spanning(sketch: Sketch) -> tuple[list[int], list[int]]:
    """Return a representative of each node's component, and the edges that close cycles."""
    leader = list(range(len(sketch.nodes)))

    def find(node: int) -> int:
        while leader[node] != node:
            leader[node] = leader[leader[node]]
            node = leader[node]
        return node

    closing = []
    for number, edge in enumerate(sketch.edges):
        source, target = find(edge.source), find(edge.target)
        leader[target] = source
        if source == target:
            closing.append(number)
    return [find(node) for node in range(len(leader))], closing


def _components(sketch: Sketch) -> list[Sketch]:
    leaders, _ = _spanning(sketch)
    parts: dict[int, Sketch] = defaultdict(lambda: Sketch([], []))
    number = []
    for leader, rule in zip(leaders, sketch.nodes, strict=True):
        number.append(len(parts[leader].nodes))
        parts[leader].nodes.append(rule)
    for edge in sketch.edges:
        renumbered = edge._replace(source=number[edge.source], target=number[edge.target])
        parts[leaders[edge.source]].edges.append(renumbered)
    return sorted(parts.values(), key=lambda part: len(part.nodes))


def cover(sketch: Sketch, sheets: int) -> Sketch:
    """Return copies of a graph with two cycles, tied in a ring by one; the other's are flagged."""
    free, ring = _spanning(sketch)[1][:2]
    size = len(sketch.nodes)
    edges = [
        Edge(source + sheet * size, target + (sheet + (i == ring)) % sheets * size, q, i == free)
        for sheet in range(sheets)
        for i, (source, target, q, _) in enumerate(sketch.edges)
    ]
    return Sketch(sketch.nodes * sheets, edges)
