"""One bounded question, as conditions on the weights.

Besides the user's constraints there are the paper's two requirements: R1', that every graph has a
positive weight, and R2, that the weights of all graphs sum to 1.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from dagmata.core.limits import Budget
from dagmata.dags.graph import Graph
from dagmata.dags.lowering.labels import listed_labels
from dagmata.dags.lowering.parameters import parameters_of
from dagmata.language.bounded import BoundedLanguage
from dagmata.language.polynomial import Expression, Polynomial
from dagmata.proofs.bounded.algebraic import Algebraic, Real
from dagmata.proofs.bounded.conditions import Condition, defining, script_of, solve
from dagmata.proofs.bounded.constraints import (
    Constraint,
    Local,
    MinProbability,
    Target,
    Tie,
    WeightLimit,
)
from dagmata.proofs.bounded.weight_ranges import WeightRanges

_MOST_DEFERRED = 2
"""The most long fractions that a check keeps as variables until the masses are known."""


@dataclass(frozen=True)
class BoundedQuestion:
    """The graphs of at most ``max_nodes`` nodes, whose mass is 1 or, if ``partial``, at most 1.

    Methods take a *value* for each weight: a variable to state the question, a number to check it.
    """

    language: BoundedLanguage
    max_nodes: int
    partial: bool
    constraints: list[Constraint]

    @property
    def budget(self) -> Budget:
        """What the whole question may spend."""
        return self.language.budget

    @cached_property
    def names(self) -> list[str]:
        """The names of the weights."""
        return list(parameters_of(self.language.rules.automaton))

    @cached_property
    def variables(self) -> list[Expression]:
        """A variable for each weight."""
        return [Polynomial.variable(number) for number in range(len(self.names))]

    @cached_property
    def limits(self) -> list[WeightLimit | Tie]:
        """The constraints that speak of weights alone."""
        return [c for c in self.constraints if isinstance(c, WeightLimit | Tie)]

    @cached_property
    def box(self) -> WeightRanges:
        """What those constraints leave of each weight."""
        return WeightRanges.of(parameters_of(self.language.rules.automaton).values(), self.limits)

    @property
    def largest_target(self) -> int:
        """The most nodes that a target speaks of, or 0."""
        return max((c.nodes for c in self.constraints if isinstance(c, Target)), default=0)

    @property
    def scope(self) -> str:
        """The bounded language, in words."""
        rules = self.language.rules
        degree = "" if rules.max_degree is None else f" and degree at most {rules.max_degree}"
        return f"the {rules.roots}-rooted graphs of at most {self.max_nodes} nodes{degree}"

    @property
    def total_note(self) -> str:
        """R2, in words."""
        return f"R2: the mass is {'at most ' if self.partial else ''}1"

    def masses(self, values: Sequence[Expression]) -> list[Expression]:
        """Return the mass of each size from 0."""
        return self.language.masses(self.language.rules.weights(values), self.max_nodes)

    def total(self, values: Sequence[Expression]) -> Polynomial:
        """Return the mass of all sizes."""
        return Polynomial.sum(self.masses(values))

    def support(self, values: Sequence[Expression]) -> Iterator[Condition]:
        """Yield R1': each graph has a positive weight. With R2 it is then at most 1."""
        for weight in self.distinct_weights(values):
            yield Condition(weight, ">", 0, "R1': every graph has a positive weight")

    def conditions(
        self, constraints: Sequence[Constraint], values: Sequence[Expression]
    ) -> Iterator[Condition]:
        """Yield R2 and the constraints."""
        masses = self.masses(values)
        yield Condition(Polynomial.sum(masses), "<=" if self.partial else "=", 1, self.total_note)
        for constraint in constraints:
            text = constraint.text
            match constraint:
                case WeightLimit() | Tie():
                    yield from weight_conditions(constraint, values)
                case Local():
                    yield from (Condition(side, "=", 1, text) for side in self._sums(values))
                case MinProbability(value=least):
                    for weight in self.distinct_weights(values):
                        yield Condition(weight, ">=", least, text)
                case Target(graph=None, nodes=nodes):
                    yield Condition(Polynomial.of(masses[nodes]), "=", constraint.value, text)
                case Target(graph=Graph() as graph):
                    yield Condition(self.weight_of(graph, values), "=", constraint.value, text)

    def formula(self, weights: Sequence[Real] = ()) -> str:
        """Return the unreduced question in SMT-LIB, or the claim that some weights meet it."""
        conditions = [Condition(Polynomial.of(v), ">=", 0, "weights") for v in self.variables]
        conditions += self.support(self.variables)
        conditions += self.conditions(self.constraints, self.variables)
        for number, weight in enumerate(weights):
            conditions += defining(number, weight, "the weights found")
        heading = f"Can weights make {self.scope} a distribution?"
        return script_of(conditions, self.budget, dict(enumerate(self.names)), [heading])

    def holds(self, weights: Sequence[Real]) -> bool:
        """Check weights by substitution, into masses that are worked out afresh."""
        least = min(w.low if isinstance(w, Algebraic) else w for w in weights)
        if least < 0:
            return False
        deferred = _deferred(weights)
        variables = {weight: Polynomial.variable(number) for number, weight in enumerate(deferred)}
        values: list[Expression] = [
            variables[w] if isinstance(w, Algebraic) else variables.get(w, w) for w in weights
        ]
        conditions = list(self.conditions(self.constraints, values))
        if not least:
            conditions += self.support(values)
        # The long fractions go in now. Irrational weights stay variables, known by intervals.
        last: list[Expression] = [variables[w] if isinstance(w, Algebraic) else w for w in deferred]
        roots = {number: w for number, w in enumerate(deferred) if isinstance(w, Algebraic)}
        substituted = (condition.at(last) for condition in conditions)
        doubtful = [condition for condition in substituted if not condition.is_surely_true(roots)]
        if not (doubtful and roots):
            return not doubtful
        definitions = [part for number, root in roots.items() for part in defining(number, root)]
        return solve(script_of(definitions + doubtful, self.budget), (), self.budget) is not None

    def weight_of(self, graph: Graph, values: Sequence[Expression]) -> Polynomial:
        """Return the weight of one graph."""
        return Polynomial.of(self.language.weight_of(graph).at(self.language.rules.weights(values)))

    def distinct_weights(self, values: Sequence[Expression]) -> list[Polynomial]:
        """Return each weight that a graph has, once."""
        weights = self.language.rules.weights(values)
        in_rules = self.budget.each(self.language.distinct_weights(self.max_nodes))
        return list(dict.fromkeys(Polynomial.of(weight.at(weights)) for weight in in_rules))

    def _sums(self, values: Sequence[Expression]) -> list[Polynomial]:
        """Return the total weight of each left side, counting rules that no graph uses too."""
        rules = self.language.rules
        sides: dict[tuple[str, ...], list[Expression]] = {}
        for transition, formula in rules.spelt_out:
            sides.setdefault(transition.inputs, []).append(formula.at(values))
        if rules.max_degree is not None:
            # A degree limit leaves out graphs, but the transitions past it stay in the automaton.
            for transition, value in zip(rules.automaton.transitions, values, strict=False):
                if transition.is_exact and transition.degree > rules.max_degree:
                    for _ in listed_labels(rules.automaton, transition) or ():
                        sides.setdefault(transition.inputs, []).append(value)
        return [Polynomial.sum(side) for side in sides.values()]


def _deferred(weights: Sequence[Real]) -> list[Real]:
    """Return the irrational weights, and a few fractions that would swell the recurrence."""
    distinct = dict.fromkeys(weights)
    irrational: list[Real] = [w for w in distinct if isinstance(w, Algebraic)]
    long = [w for w in distinct if isinstance(w, Fraction) and w.denominator.bit_length() > 64]
    return irrational + long if len(irrational) + len(long) <= _MOST_DEFERRED else irrational


def weight_conditions(
    constraint: WeightLimit | Tie, values: Sequence[Expression]
) -> list[Condition]:
    """Return the conditions of a constraint that speaks of weights alone."""
    weights = [Polynomial.of(values[number]) for number in constraint.weights]
    if isinstance(constraint, Tie):
        first, *others = weights
        return [Condition(first + other * -1, "=", 0, constraint.text) for other in others]
    return [Condition(w, constraint.relation, constraint.value, constraint.text) for w in weights]
