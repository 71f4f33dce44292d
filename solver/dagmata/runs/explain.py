"""Why a graph was rejected, in the user's own names."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from dagmata.core.limits import Budget
from dagmata.core.notebook import Pictured
from dagmata.core.text import abridged
from dagmata.dags.automaton import Roots
from dagmata.dags.graph import Graph
from dagmata.runs.conflicts import minimal_conflict
from dagmata.runs.misfits import Examiner, Misfit, clipped
from dagmata.runs.propagation import Propagator
from dagmata.runs.query import Query

_MOST_NAMED = 8
_MOST_LINES = 10


class Cause(StrEnum):
    """The kinds of rejection, in the order in which they are looked for."""

    CYCLE = "cycle"
    ROOTS = "roots"
    DISCONNECTED = "disconnected"
    MISFIT = "misfit"
    CONFLICT = "conflict"
    CROSSING = "crossing"


@dataclass(frozen=True)
class Explanation(Pictured):
    """A cause and the nodes that show it; ``str`` puts it in words.

    For a conflict, no states satisfy all of ``nodes``. If ``minimal``, each one is needed.
    Under an automaton with repeats or classes, ``clashes`` has those of them that no transition
    fits beside their own neighbours.
    """

    graph: Graph
    cause: Cause
    nodes: tuple[int, ...] = ()
    misfits: tuple[Misfit, ...] = ()
    minimal: bool = True
    pins: tuple[tuple[int, str], ...] = ()
    is_ordered: bool = False
    clashes: tuple[Misfit, ...] = ()

    @property
    def source(self) -> str | None:
        """The file that the graph was read from."""
        return self.graph.source

    @property
    def line(self) -> int | None:
        """The line of the first node at fault, or else of the graph."""
        nodes = [clash.node for clash in self.clashes] or self.nodes
        return self.graph.lines[nodes[0]] if nodes else self.graph.line

    def __str__(self) -> str:
        graph = self.graph
        match self.cause:
            case Cause.CYCLE:
                advice = "no planar run has a cycle" if self.is_ordered else "see --allow-cycles"
                return f"cyclic: {self._cycle()}; {advice}"
            case Cause.ROOTS:
                return f"{len(self.nodes)} roots where one is allowed: {self._listed(self.nodes)}"
            case Cause.DISCONNECTED:
                return "the graph is not connected" if graph.labels else "the graph has no node"
            case Cause.MISFIT:
                return self._lines(self.misfits)
            case Cause.CROSSING:
                return "every order of the edges makes two of them cross"
        if self.clashes:
            return self._lines(self.clashes)
        if not self.nodes:
            return "the nodes conflict, but the search for the culprits reached a limit"
        pins = abridged((f"edge {edge} pinned to {clipped(q)}" for edge, q in self.pins), 3)
        given = pins and f", with {pins}"
        doubt = "" if self.minimal else " (a limit was reached before this set was minimal)"
        choice = "states and of an order without crossings" if self.is_ordered else "states"
        return f"no choice of {choice} suits all of {self._listed(self.nodes)}{given}{doubt}"

    def _named(self, node: int) -> str:
        return clipped(self.graph.describe(node))

    def _listed(self, nodes: Sequence[int]) -> str:
        return abridged(map(self._named, nodes), _MOST_NAMED)

    def _cycle(self) -> str:
        steps = list(map(self._named, self.nodes[:_MOST_NAMED]))
        if len(self.nodes) > len(steps):
            steps.append(f"{len(self.nodes) - len(steps):,} more")
        return " -> ".join([*steps, steps[0]])

    def _lines(self, misfits: Sequence[Misfit]) -> str:
        shown = misfits[:_MOST_LINES]
        lines = [f"no transition fits {self._named(m.node)}: {m.account}" for m in shown]
        if len(misfits) > len(shown):
            lines.append(f"and {len(misfits) - len(shown):,} more")
        return "\n".join(lines)


def explain_rejection(query: Query, budget: Budget) -> Explanation:
    """Explain a query that is known to have no run."""
    graph = query.graph
    if not query.is_well_formed():
        if query.forbids_cycles() and (cycle := graph.find_cycle()):
            return Explanation(graph, Cause.CYCLE, cycle, is_ordered=query.automaton.is_planar)
        if query.roots is Roots.SINGLE and len(graph.roots) > 1:
            return Explanation(graph, Cause.ROOTS, graph.roots)
        return Explanation(graph, Cause.DISCONNECTED)
    propagator = Propagator(query, budget)
    examiner = Examiner(propagator)
    if unfit := tuple(node for node, options in enumerate(propagator.alive) if not options):
        return Explanation(graph, Cause.MISFIT, unfit, tuple(map(examiner.misfit, unfit)))
    nodes, minimal = minimal_conflict(propagator)
    cause = Cause.CROSSING if minimal and not nodes else Cause.CONFLICT
    culprits = set(nodes)
    pins = tuple(pin for pin in query.pins.items() if culprits.intersection(graph.edges[pin[0]]))
    clashes = () if pins else examiner.clashes(sorted(nodes))
    is_ordered = query.order_matters()
    return Explanation(graph, cause, tuple(sorted(nodes)), (), minimal, pins, is_ordered, clashes)
