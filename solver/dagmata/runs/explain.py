"""Why a graph was rejected, in the user's own names."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from enum import StrEnum
from typing import NamedTuple

from dagmata.dags.automaton import Automaton, Roots
from dagmata.dags.graph import Graph
from dagmata.dags.transition import Transition
from dagmata.deadline import Deadline
from dagmata.display import Pictured
from dagmata.runs.conflicts import minimal_conflict
from dagmata.runs.index import Memo
from dagmata.runs.matching import best_effort
from dagmata.runs.narrowing import Narrowing
from dagmata.runs.query import Query

_MOST_NAMED = 20


class Cause(StrEnum):
    """The kinds of rejection, in the order in which they are looked for."""

    CYCLE = "cycle"
    ROOTS = "roots"
    DISCONNECTED = "disconnected"
    MISFIT = "misfit"
    CONFLICT = "conflict"
    CROSSING = "crossing"


class Misfit(NamedTuple):
    """A node for whose label and degrees there is no transition, and the nearest one there is."""

    node: int
    problem: str
    nearest: Transition | None


@dataclass(frozen=True)
class Explanation(Pictured):
    """A cause and the nodes that show it; ``str`` puts it in words.

    For a conflict, no states satisfy all of ``nodes``. If ``minimal``, each one is needed.
    """

    graph: Graph
    cause: Cause
    nodes: tuple[int, ...] = ()
    misfits: tuple[Misfit, ...] = ()
    minimal: bool = True
    pins: tuple[tuple[int, str], ...] = ()
    is_ordered: bool = False

    def __str__(self) -> str:
        graph = self.graph
        match self.cause:
            case Cause.CYCLE:
                advice = "no planar run has a cycle" if self.is_ordered else "see --allow-cycles"
                return f"cyclic: {self._listed([*self.nodes, self.nodes[0]], ' -> ')}; {advice}"
            case Cause.ROOTS:
                return f"{len(self.nodes)} roots where one is allowed: {self._listed(self.nodes)}"
            case Cause.DISCONNECTED:
                return "the graph is not connected" if graph.labels else "the graph has no node"
            case Cause.MISFIT:
                return "\n".join(
                    f"no transition fits {describe_node(graph, node)}: {problem}"
                    + (f"; nearest: {nearest.rule}" if nearest else "")
                    for node, problem, nearest in self.misfits
                )
            case Cause.CROSSING:
                return "every order of the edges makes two of them cross"
        if not self.nodes:
            return "the nodes conflict, but the search for the culprits reached a limit"
        given = "".join(f", with edge {edge} pinned to {state}" for edge, state in self.pins)
        doubt = "" if self.minimal else " (a limit was reached before this set was minimal)"
        choice = "states and of an order without crossings" if self.is_ordered else "states"
        return f"no choice of {choice} suits all of {self._listed(self.nodes)}{given}{doubt}"

    def _listed(self, nodes: Sequence[int], separator: str = ", ") -> str:
        more = [f"and {len(nodes) - _MOST_NAMED} more"] if len(nodes) > _MOST_NAMED else []
        return separator.join([describe_node(self.graph, n) for n in nodes[:_MOST_NAMED]] + more)


def describe_node(graph: Graph, node: int) -> str:
    """Give a node's name, and its label unless the name shows it."""
    name, label = graph.names[node], graph.labels[node]
    if name.startswith(f"{label} (at "):
        return name
    return f"({name})" if f" {label} " in name else f"({name} / {label})"


def explain_rejection(query: Query, deadline: Deadline) -> Explanation:
    """Explain a query that is known to have no run."""
    graph = query.graph
    if query.forbids_cycles() and (cycle := graph.find_cycle()):
        return Explanation(graph, Cause.CYCLE, cycle, is_ordered=query.automaton.is_planar)
    if not query.is_well_formed():
        if query.roots is Roots.SINGLE and len(graph.roots) > 1:
            return Explanation(graph, Cause.ROOTS, graph.roots)
        return Explanation(graph, Cause.DISCONNECTED)
    narrowing = Narrowing(query)
    if unfit := tuple(node for node, options in enumerate(narrowing.alive) if not options):
        misfits = tuple(_misfit(narrowing, node) for node in unfit)
        return Explanation(graph, Cause.MISFIT, unfit, misfits)
    nodes, minimal = minimal_conflict(query, narrowing, deadline)
    cause = Cause.CROSSING if minimal and not nodes else Cause.CONFLICT
    pins = tuple(pin for pin in query.pins.items() if set(graph.edges[pin[0]]) & set(nodes))
    return Explanation(graph, cause, tuple(sorted(nodes)), (), minimal, pins, query.order_matters())


def _misfit(narrowing: Narrowing, node: int) -> Misfit:
    graph, shapes, index = narrowing.graph, narrowing.shapes, narrowing.index
    automaton, label = index.automaton, graph.labels[node]
    degrees = shapes[node].degrees
    candidates = automaton.by_label.get(automaton.resolve(label))
    problem = f"none for its label has {degrees[0]} incoming and {degrees[1]} outgoing edges"
    if candidates is None:
        problem = "none has its label"
        candidates = automaton.derived(_lookalikes)[label]
    # What the neighbours could put on the edges tells transitions of equal degree apart.
    into = [shapes[graph.edges[e][0]].outputs.states or -1 for e in graph.incoming[node]]
    out_of = [shapes[graph.edges[e][1]].inputs.states or -1 for e in graph.outgoing[node]]

    def distance(position: int) -> int:
        option = index.options[position]
        attempts = best_effort(option.inputs, into), best_effort(option.outputs, out_of)
        return sum(chosen.count(0) + unfilled for chosen, unfilled in attempts)

    nearest = automaton.transitions[min(candidates, key=distance)] if candidates else None
    return Misfit(node, problem, nearest)


def _lookalikes(automaton: Automaton) -> Memo[str, list[int]]:
    """Map an unknown label to the transitions of the labels that are spelled most like it."""
    labels = sorted(label for label, by_class in automaton.by_label if not by_class)

    def transitions(label: str) -> list[int]:
        kind = [other for other in labels if other[:1] == label[:1]] or labels
        close = get_close_matches(label[:200], kind, n=1) or kind[:100]
        return [position for other in close for position in automaton.by_label[other, False]]

    return Memo(transitions)
