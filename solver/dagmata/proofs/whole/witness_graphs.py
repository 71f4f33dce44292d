"""From witnesses to graphs that can be looked at."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from dagmata.certificates.data import FiringSequence, Flow, PlanarDerivation, Pump, Witness
from dagmata.core.components import Components
from dagmata.dags.graph import Graph
from dagmata.dags.lowering.lowered import Lowering
from dagmata.dags.lowering.paths import PlainRule, is_link
from dagmata.dags.transition import Transition
from dagmata.proofs.whole.control_graph import PetriNet, covers
from dagmata.proofs.whole.searches import MOST_NODES

_MOST_RULES_TRIED = 500_000


@dataclass(frozen=True)
class ExampleGraph:
    """An accepted graph, with a state for each edge and a transition's name for each node.

    ``piling`` lists the edges that can trade targets, in a family that grows factorially.
    """

    graph: Graph
    run: tuple[str, ...]
    transitions: tuple[str, ...]
    piling: tuple[int, ...] = ()


class RunEdge(NamedTuple):
    source: int
    target: int
    state: str
    piling: bool = False


class UnlabelledGraph(NamedTuple):
    """A graph without labels: the rule of each node, and the edges."""

    nodes: list[PlainRule]
    edges: list[RunEdge]

    @property
    def excess(self) -> int:
        return len(self.edges) - len(self.nodes)


def labelled(
    lowering: Lowering, graph: UnlabelledGraph, name: str, wanted: Container[Transition] = ()
) -> ExampleGraph:
    """Label a graph; where there is a choice, by the wanted transitions, or literal ones."""
    choice = {rule: lowering.choice(rule, wanted) for rule in set(graph.nodes)}
    labels = [lowering.label(lowering.automaton.transitions[choice[rule]]) for rule in graph.nodes]
    return ExampleGraph(
        Graph(labels, [edge[:2] for edge in graph.edges], name),
        tuple(edge.state for edge in graph.edges),
        tuple(lowering.automaton.names[choice[rule]] for rule in graph.nodes),
        tuple(number for number, edge in enumerate(graph.edges) if edge.piling),
    )


def wire(rules: Iterable[PlainRule], mark: int = -1, state: str | None = None) -> UnlabelledGraph:
    """Connect each node to the newest open edges; flag those in ``state`` that pass the mark."""
    nodes, edges = list(rules), []
    waiting: dict[str, list[int]] = defaultdict(list)
    for node, rule in enumerate(nodes):
        for read in rule.inputs:
            source = waiting[read].pop()
            edges.append(RunEdge(source, node, read, read == state and source < mark <= node))
        for written in rule.outputs:
            waiting[written].append(node)
    return _contracted(UnlabelledGraph(nodes, edges))


def _contracted(graph: UnlabelledGraph) -> UnlabelledGraph:
    """Merge each path that spells a node with repeats into that node."""
    links = [edge for edge in graph.edges if is_link(edge.state)]
    if not links:
        return graph
    head = list(range(len(graph.nodes)))
    for link in links:
        head[link.target] = head[link.source]
    number = {node: new for new, node in enumerate(sorted(set(head)))}
    sides: list[tuple[list[str], list[str]]] = [([], []) for _ in number]
    edges, hidden = [], set(links)
    for edge in graph.edges:
        if edge not in hidden:
            source, target = number[head[edge.source]], number[head[edge.target]]
            edges.append(edge._replace(source=source, target=target))
            sides[target][0].append(edge.state)
            sides[source][1].append(edge.state)
    return UnlabelledGraph([PlainRule(tuple(sorted(i)), tuple(sorted(o))) for i, o in sides], edges)


def _rewritten(derivation: PlanarDerivation) -> UnlabelledGraph:
    frontier: list[int] = []
    edges: list[RunEdge] = []
    for node, (rule, start) in enumerate(derivation.rewrites):
        place = slice(start, start + len(rule.inputs))
        edges += (RunEdge(s, node, q) for s, q in zip(frontier[place], rule.inputs, strict=True))
        frontier[place] = [node] * len(rule.outputs)
    return UnlabelledGraph([rule for rule, _ in derivation.rewrites], edges)


def pumped(pump: Pump, rounds: int) -> UnlabelledGraph:
    """Return the graph in which each loop is taken so many times."""
    parts = [part * (rounds if index % 2 else 1) for index, part in enumerate(pump.parts)]
    return wire(chain(*parts), sum(map(len, parts[: 2 * pump.mark])), pump.state)


def connected_graphs(witness: Witness) -> list[UnlabelledGraph]:
    """Return the connected graphs of a witness; none if it is too large to spell out."""
    if isinstance(witness, Pump):
        return [pumped(witness, 1)]
    if isinstance(witness, PlanarDerivation):
        return _components(_rewritten(witness))
    run = _realize(witness) if isinstance(witness, Flow) else witness
    return _components(wire(run.rules)) if run else []


def _spanning(graph: UnlabelledGraph) -> tuple[list[int], list[int]]:
    """Return the number of each node's component, and the edges that close cycles."""
    components = Components[int]()
    closing = [n for n, edge in enumerate(graph.edges) if not components.join(*edge[:2])]
    return components.numbers(range(len(graph.nodes))), closing


def _components(graph: UnlabelledGraph) -> list[UnlabelledGraph]:
    leaders, _ = _spanning(graph)
    parts: dict[int, UnlabelledGraph] = defaultdict(lambda: UnlabelledGraph([], []))
    number = []
    for leader, rule in zip(leaders, graph.nodes, strict=True):
        number.append(len(parts[leader].nodes))
        parts[leader].nodes.append(rule)
    for edge in graph.edges:
        renumbered = edge._replace(source=number[edge.source], target=number[edge.target])
        parts[leaders[edge.source]].edges.append(renumbered)
    return sorted(parts.values(), key=lambda part: len(part.nodes))


def cover(graph: UnlabelledGraph, sheets: int) -> UnlabelledGraph:
    """Return a covering graph as in Theorem 4, of a graph with two undirected cycles.

    An edge of one cycle ties the copies in a ring. The copies of an edge of the other are flagged.
    """
    free, ring = _spanning(graph)[1][:2]
    size = len(graph.nodes)
    edges = [
        RunEdge(source + sheet * size, target + (sheet + (i == ring)) % sheets * size, q, i == free)
        for sheet in range(sheets)
        for i, (source, target, q, _) in enumerate(graph.edges)
    ]
    return UnlabelledGraph(graph.nodes * sheets, edges)


def _realize(flow: Flow) -> FiringSequence | None:
    """Order a small multiple of a flow, if that is quickly done."""
    net = PetriNet(rule for rule, _ in flow.counts)
    steps_left = _MOST_RULES_TRIED // max(1, len(net.rules))
    for multiple in (1, 2, 3, 4, 8, 16, 64):
        counts = [multiple * n for _, n in flow.counts]
        steps = min(2 * sum(counts) + 2000, steps_left)
        steps_left -= steps
        if sum(counts) <= min(MOST_NODES, steps) and (order := _order(net, counts, steps)):
            return FiringSequence(tuple(net.rules[rule] for rule in order))
    return None


def _order(net: PetriNet, counts: list[int], steps: int) -> list[int] | None:
    """Fire the rules evenly, depth first, backing out of dead ends."""
    left, edges = counts.copy(), Counter[str]()
    order: list[int] = []
    untried: list[list[int]] = []
    dead_ends = set()
    for _ in range(steps):
        if not any(left):
            return order
        if len(untried) == len(order):
            ready = (r for r, n in enumerate(left) if n and covers(edges, net.reads[r]))
            options = () if tuple(left) in dead_ends else ready
            untried.append(
                sorted(options, key=lambda rule: (left[rule] / counts[rule], left[rule]))
            )
        if untried[-1]:
            order.append(untried[-1].pop())
            left[order[-1]] -= 1
            edges.update(net.effects[order[-1]])
        elif order:
            dead_ends.add(tuple(left))
            untried.pop()
            left[order[-1]] += 1
            edges.subtract(net.effects[order.pop()])
        else:
            break
    return None
