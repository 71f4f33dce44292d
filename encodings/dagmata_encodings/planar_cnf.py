"""Planar runs as CNF. Many models can share a run, which is the states and the selectors."""

from collections.abc import Callable, Sequence
from itertools import combinations, permutations

from dagmata_encodings.cnf import Tick
from dagmata_encodings.planar import Dag, Step
from dagmata_encodings.run_problem import NodeConstraint, RunProblem
from dagmata_encodings.runs_cnf import RunFormula


class PlanarFormula(RunFormula):
    """The multiset formula, plus an order of nodes, an order of edges, and each side's sequence.

    Its size is cubic in the number of nodes.
    """

    def __init__(self, problem: RunProblem, dag: Dag, tick: Tick, guarded: bool = False) -> None:
        nodes = list(problem.nodes)
        super().__init__(RunProblem(problem.domains, nodes), guarded, selecting=True, tick=tick)
        self._dag = dag
        self._true = self.formula.conjunction(())
        self._earlier = self._order(dag.size, self._known_time)
        self._left = self._order(len(dag.edges), self._known_side)
        for node in range(dag.size):
            self.formula.tick()
            self._keep_together(node)
        for entry in nodes:
            self.formula.tick()
            self._add_sequences(entry, 0, entry.incoming)
            self._add_sequences(entry, 1, entry.outgoing)

    def choices(self, model: Sequence[int]) -> dict[int, int]:
        """Return which of its options each node uses."""
        return {
            node: [selector and model[selector - 1] > 0 for selector in selectors].index(True)
            for node, selectors in self.selectors.items()
        }

    def blocking_clause(self, model: Sequence[int]) -> list[int]:
        chosen = (-self.selectors[node][option] for node, option in self.choices(model).items())
        return [*super().blocking_clause(model), *chosen]

    def derivation(self, model: Sequence[int]) -> list[Step]:
        """Return the steps that derive the graph."""

        def holds(literal: int) -> bool:
            return model[abs(literal) - 1] == literal

        return self._dag.derivation(
            lambda a, b: holds(self._earlier[a][b]), lambda e, f: holds(self._left[e][f])
        )

    def _known_time(self, a: int, b: int) -> int | None:
        if self._dag.reaches(a, b):
            return self._true
        return -self._true if self._dag.reaches(b, a) else None

    def _known_side(self, e: int, f: int) -> int | None:
        # Edges on one path are never open together, so they need no order, which 0 stands for.
        (e_source, e_target), (f_source, f_target) = self._dag.edges[e], self._dag.edges[f]
        apart = self._dag.reaches(e_target, f_source) or self._dag.reaches(f_target, e_source)
        return 0 if apart else None

    def _order(self, size: int, known: Callable[[int, int], int | None]) -> list[list[int]]:
        before = [[0] * size for _ in range(size)]
        open_pairs = []
        for a, b in combinations(range(size), 2):
            literal = known(a, b)
            if literal is None:
                literal = self.formula.fresh()
                open_pairs.append((a, b))
            before[a][b], before[b][a] = literal, -literal
        fixed = {self._true, -self._true}
        for a, b in open_pairs:
            self.formula.tick()
            ab = before[a][b]
            for c in range(size):
                bc, ca = before[b][c], before[c][a]
                # Each triple is handled once, from the first of its open pairs.
                if not bc or not ca or (c < b and ca not in fixed) or (c < a and bc not in fixed):
                    continue
                for cycle in (ab, bc, ca), (-ab, -bc, -ca):
                    if self._true not in cycle:
                        self.formula.clauses.append(cycle)
        return before

    def _keep_together(self, node: int) -> None:
        dag = self._dag
        own = dag.incoming[node] + dag.outgoing[node]
        for edge in dag.passing(node) if len(own) > 1 else ():
            source, target = dag.edges[edge]
            closed = -self._earlier[source][node], -self._earlier[node][target]
            sides = self._left[edge]
            for e, f in zip(own, own[1:] + own[:1], strict=True):
                self.formula.clauses.append((*closed, -sides[e], sides[f]))

    def _add_sequences(self, node: NodeConstraint, side: int, edges: Sequence[int]) -> None:
        if len(edges) < 2:
            return
        formula = self.formula
        formula.tick(len(edges) * (len(edges) - 1) ** 2)
        places = {edge: formula.one_of(len(edges)) for edge in edges}
        for column in zip(*places.values(), strict=True):
            formula.require_any(column)
            formula.exclusive.append(column)
        for e, f in permutations(edges, 2):
            formula.tick()
            steps = zip(places[e], places[f][1:], strict=False)
            formula.clauses += ((-here, -there, self._left[e][f]) for here, there in steps)
        for selector, option in zip(self.selectors[node.number], node.options, strict=True):
            for edge in edges if selector else ():
                formula.tick()
                literal_of = dict(zip(self.domains[edge], self.literals[edge], strict=True))
                for place, state in zip(places[edge], option.sequences[side], strict=True):
                    formula.clauses.append((-selector, -place, literal_of.get(state, -self._true)))
