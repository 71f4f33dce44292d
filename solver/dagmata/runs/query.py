"""One question about one graph: the automaton, the language meant, and pinned edges."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dagmata.core.errors import InputError
from dagmata.dags.automaton import Automaton, Roots
from dagmata.dags.graph import Graph
from dagmata.dags.labels import composed
from dagmata.dags.networks import as_graph
from dagmata.runs.index import Index

Pins = Mapping[int, str]
"""States that given edges, by number, must take."""

Run = tuple[str, ...]
"""A state for each edge, in edge order."""


class NumberedRun(NamedTuple):
    """Each edge's state by number; for a planar automaton, also transitions and a derivation."""

    states: Sequence[int]
    transitions: Sequence[int] = ()
    steps: Sequence[tuple[int, int, Sequence[int]]] = ()


class Query(NamedTuple):
    """A validated question."""

    automaton: Automaton
    graph: Graph
    roots: Roots | None
    pins: Pins
    allow_cycles: bool = False

    @classmethod
    def of(
        cls,
        automaton: Automaton,
        graph: Graph,
        roots: Roots | str | None,
        pins: Pins | None,
        allow_cycles: bool = False,
    ) -> "Query":
        """Check a call's arguments."""
        graph = as_graph(graph)
        pins = {edge: composed(state) for edge, state in pins.items()} if pins else {}
        for edge, state in pins.items():
            if edge not in range(len(graph.edges)):
                raise InputError(
                    f"cannot pin edge {edge!r}: graph {graph.id} has {len(graph.edges)} edges, "
                    "numbered from 0"
                )
            if state not in automaton.derived(Index).numbers:
                raise InputError(f"cannot pin edge {edge}: the automaton has no state {state!r}")
        return cls(automaton, graph, automaton.root_mode(roots), pins, allow_cycles)

    def is_well_formed(self) -> bool:
        """Tell whether the graph is of the kind that the language holds."""
        graph, is_dag = self.graph, self.forbids_cycles()
        if not graph.labels or (is_dag and not graph.is_acyclic):
            return False
        if self.roots is Roots.SINGLE:
            # Everything in a DAG hangs from some root, so there one root means connected.
            return graph.incoming.count(()) <= 1 and (is_dag or graph.is_connected)
        return self.roots is None or graph.is_connected

    def forbids_cycles(self) -> bool:
        """Tell whether a cycle rules out every run, as it does every planar derivation."""
        return not self.allow_cycles or self.automaton.is_planar

    def order_matters(self) -> bool:
        """Tell whether the order of planar sides can rule a run out, as it cannot in a forest."""
        return self.automaton.is_planar and any(len(edges) > 1 for edges in self.graph.incoming)
