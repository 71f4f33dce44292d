"""Runs as CNF: a variable per edge and state, and a selector per node and option.

A selector bounds how many of the node's edges take each state, so a multiset's orderings are never
listed. Models correspond one to one to runs.
"""

from collections.abc import Sequence
from itertools import combinations, product
from operator import attrgetter

from dagmata_encodings.cnf import Formula, Tick, unlimited
from dagmata_encodings.pairwise import pairwise_form
from dagmata_encodings.run_problem import NodeConstraint, NodeOption, RunProblem, SideRanges

_SMALL = 4
"""The most edges, and states, on a side of a node that may be written as clashes."""

_MANY_EDGES = 64

_LARGEST_UNARY_COUNTER = 50_000
"""Unary counters propagate better than binary sums, but grow with edges times count."""

_is_exact = attrgetter("exact")

Holders = dict[int, list[int]]
"""For each state, the literals that put one of a side's edges in it."""


class RunFormula:
    """The CNF of a run problem, and the way back from a model to a run.

    With ``guarded``, a node constrains its edges only while its literal in ``guards`` is assumed.
    Only with that or ``selecting`` is every node sure to have ``selectors``.

    >>> node = NodeConstraint(0, [0], [1], [NodeOption(((0, 1, 1),), ((1, 1, 1),))])
    >>> encoding = RunFormula(RunProblem([[0, 1], [0, 1]], [node]))
    >>> [list(clause) for clause in encoding.formula.clauses]
    [[1, 2], [3, 4], [-5, 1], [-5, 4], [5]]
    >>> encoding.run([1, -2, -3, 4, 5])
    [0, 1]
    """

    def __init__(
        self,
        problem: RunProblem,
        guarded: bool = False,
        selecting: bool = False,
        tick: Tick = unlimited,
    ) -> None:
        self.formula = Formula(tick)
        self.domains = problem.domains
        self.literals = [self.formula.one_of(len(domain)) for domain in problem.domains]
        self.selectors: dict[int, list[int]] = {}
        """For each node, a literal per option, or 0 for an option that cannot fit."""
        self.guards: dict[int, int] = {}
        self._counters: dict[tuple[int, ...], list[int]] = {}
        self._sums: dict[tuple[int, ...], list[int]] = {}
        for node in problem.nodes:
            self.formula.tick()
            holders = self._holders(node.incoming), self._holders(node.outgoing)
            if not all(map(_is_exact, node.options)):
                selectors = [self._define(option, *holders) for option in node.options]
            elif guarded or selecting or not self._add_clashes(node, holders):
                selectors = self._select(node, *holders)
            else:
                continue
            self.selectors[node.number] = selectors
            clause = list(filter(None, selectors))
            if guarded:
                self.guards[node.number] = self.formula.fresh()
                clause.append(-self.guards[node.number])
            self.formula.require_any(clause)

    def run(self, model: Sequence[int]) -> list[int]:
        """Return each edge's state in a model that lists the literals in variable order."""
        return [
            domain[max(model[literals.start - 1 : literals.stop - 1]) - literals.start]
            for domain, literals in zip(self.domains, self.literals, strict=True)
        ]

    def blocking_clause(self, model: Sequence[int]) -> list[int]:
        """Return the clause that excludes just this model's run."""
        return [-max(model[literals.start - 1 : literals.stop - 1]) for literals in self.literals]

    def _holders(self, edges: Sequence[int]) -> Holders:
        holders: Holders = {}
        for edge in edges:
            if len(edges) > _MANY_EDGES:
                self.formula.tick()
            for literal, state in enumerate(self.domains[edge], self.literals[edge].start):
                holders.setdefault(state, []).append(literal)
        return holders

    def _add_clashes(self, node: NodeConstraint, holders: tuple[Holders, Holders]) -> bool:
        degrees = len(node.incoming), len(node.outgoing)
        if not 1 < max(degrees) <= _SMALL or max(map(len, holders)) > _SMALL:
            return False
        form = pairwise_form(tuple(node.options), tuple(map(tuple, holders)), degrees)
        if form is None:
            return False
        clashes, needed = form
        for first, second in clashes:
            a, b = holders[first[0]][first[1]], holders[second[0]][second[1]]
            pairs = combinations(a, 2) if first == second else product(a, b)
            self.formula.clauses += [(-x, -y) for x, y in pairs]
        for state in needed:
            self.formula.require_any(holders[0].get(state, []) + holders[1].get(state, []))
        return True

    def _select(self, node: NodeConstraint, inputs: Holders, outputs: Holders) -> list[int]:
        # Lower bounds that add up to the degree are tight, and exact options exclude each other,
        # so one direction of the implication determines the selector.
        formula = self.formula
        add = formula.clauses.append
        selectors = []
        for option in node.options:
            if not formula.variables % 64:
                formula.tick()
            formula.variables += 1
            selectors.append(formula.variables)
            unless = -formula.variables
            for side, holders in (option.inputs, inputs), (option.outputs, outputs):
                for state, least, _ in side:
                    literals = holders.get(state, ())
                    if least == 1:
                        add((unless, *literals))
                    elif least > len(literals):
                        add((unless,))
                    elif least == len(literals):
                        formula.clauses += [(unless, literal) for literal in literals]
                    else:
                        add((unless, self._at_least(literals, least)))
        return selectors

    def _define(self, option: NodeOption, inputs: Holders, outputs: Holders) -> int:
        # Options with ranges can overlap, so the selector is defined in both directions.
        self.formula.tick()
        into = self._conditions(option.inputs, inputs)
        out_of = self._conditions(option.outputs, outputs)
        return 0 if into is None or out_of is None else self.formula.conjunction(into + out_of)

    def _conditions(self, side: SideRanges, holders: Holders) -> list[int] | None:
        allowed = {state for state, _, _ in side}
        conditions = [-x for state, xs in holders.items() if state not in allowed for x in xs]
        for state, least, most in side:
            literals = holders.get(state, [])
            if len(literals) < least:
                return None
            if least:
                conditions.append(self._at_least(literals, least))
            if most < len(literals):
                conditions.append(-self._at_least(literals, most + 1))
        return conditions

    def _at_least(self, literals: Sequence[int], count: int) -> int:
        key = tuple(literals)
        if len(literals) * count > _LARGEST_UNARY_COUNTER:
            if key not in self._sums:
                self._sums[key] = self.formula.binary_sum(literals)
            return self.formula.reaches(self._sums[key], count)
        if len(self._counters.get(key, ())) < count:
            # Rounding up lets a node's options share a few counters.
            self._counters[key] = self.formula.counter(literals, 1 << (count - 1).bit_length())
        return self._counters[key][count - 1]
