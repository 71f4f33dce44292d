"""Planar runs as SMT-LIB in QF_LIA: a time per node, a place per edge, and a Boolean per option."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

from dagmata_encodings.cnf import Tick
from dagmata_encodings.planar import Dag, Step
from dagmata_encodings.run_problem import NodeConstraint, RunProblem
from dagmata_encodings.runs_smt import RunScript, count, variable
from dagmata_encodings.smtlib import all_of, any_of


class PlanarScript(RunScript):
    """Many models can share a run, which is the states and the options. The size is quadratic."""

    def __init__(self, problem: RunProblem, dag: Dag, tick: Tick) -> None:
        super().__init__(RunProblem(problem.domains, ()), tick)
        self._dag = dag
        self._options: dict[int, list[str]] = {}
        self.commands += (f"(declare-const time{node} Int)" for node in range(dag.size))
        self.commands += (f"(declare-const place{edge} Int)" for edge in range(len(dag.edges)))
        self.commands += (f"(assert (< time{source} time{target}))" for source, target in dag.edges)
        for node in range(dag.size):
            self._keep_together(node)
        for entry in problem.nodes:
            self._add_sequences(entry)

    def choices(self, model: Mapping[str, Any]) -> dict[int, int]:
        """Return which of its options each node uses."""
        return {
            node: next(n for n, name in enumerate(names) if model.get(name))
            for node, names in self._options.items()
        }

    def derivation(self, model: Mapping[str, Any]) -> list[Step]:
        """Return the steps that derive the graph."""
        return self._dag.derivation(
            lambda a, b: (model.get(f"time{a}", 0), a) < (model.get(f"time{b}", 0), b),
            lambda e, f: model.get(f"place{e}", 0) < model.get(f"place{f}", 0),
        )

    def _chosen(self, model: Mapping[str, Any]) -> list[str]:
        options = (self._options[node][option] for node, option in self.choices(model).items())
        return [*super()._chosen(model), *options]

    def _keep_together(self, node: int) -> None:
        dag = self._dag
        own = dag.incoming[node] + dag.outgoing[node]
        for edge in dag.passing(node) if own else ():
            self._grow(2 * len(own))
            source, target = dag.edges[edge]
            # Nodes at one time go in the order of their numbers.
            after = f"({'<' if node > source else '<='} time{node} time{source})"
            before = f"({'<' if target > node else '<='} time{target} time{node})"
            sides = (all_of(f"({less} place{edge} place{e})" for e in own) for less in "<>")
            self.commands.append(f"(assert {any_of([after, before, *sides])})")

    def _add_sequences(self, node: NodeConstraint) -> None:
        names = self._options[node.number] = [
            f"node{node.number}option{number}" for number in range(len(node.options))
        ]
        self.commands += (f"(declare-const {name} Bool)" for name in names)
        self.commands.append(f"(assert {any_of(names)})")
        for side, edges in enumerate((node.incoming, node.outgoing)):
            pairs = combinations(edges, 2)
            self.commands += (f"(assert (distinct place{e} place{f}))" for e, f in pairs)
            for name, option in zip(names, node.options, strict=True):
                fits = all_of(self._fits(edge, edges, option.sequences[side]) for edge in edges)
                self.commands.append(f"(assert (=> {name} {fits}))")

    def _fits(self, edge: int, edges: Sequence[int], sequence: Sequence[int]) -> str:
        self._grow(len(edges) * len(sequence))
        rank = count([f"(< place{other} place{edge})" for other in edges if other != edge])
        return any_of(
            f"(and {variable(edge, state)} (= {rank} {position}))"
            for position, state in enumerate(sequence)
            if state in self.domains[edge]
        )
