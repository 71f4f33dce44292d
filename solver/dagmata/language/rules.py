"""An automaton of any listable variant, as plain numbered rules for one root mode."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import factorial, prod

from dagmata.core.errors import InputError
from dagmata.core.limits import Budget
from dagmata.core.reachability import forward_chain
from dagmata.dags.automaton import Automaton, Roots
from dagmata.dags.lowering.expansion import exact_transitions
from dagmata.dags.lowering.parameters import parameter_products
from dagmata.dags.transition import Transition
from dagmata.language.polynomial import Expression, Polynomial

StateCounts = tuple[tuple[int, int], ...]
"""A multiset, as (state, count) pairs in the order of the states."""


@dataclass(frozen=True)
class RuleShape:
    """The rules that share both sides, and so act alike on a frontier."""

    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    rules: tuple[int, ...]

    @cached_property
    def reads(self) -> StateCounts:
        """The inputs as a multiset."""
        return tuple(sorted(Counter(self.inputs).items()))

    @cached_property
    def writes(self) -> StateCounts:
        """The outputs as a multiset."""
        return tuple(sorted(Counter(self.outputs).items()))

    @cached_property
    def twins(self) -> int:
        """The ways to permute the outgoing edges that keep their states."""
        return prod(factorial(count) for _, count in self.writes)


class PlainRules:
    """The transitions that may occur in a language, with repeats and listed classes spelt out.

    Each rule's weight is a polynomial in the *parameters* of `dagmata.dags.lowering.parameters`.
    With ``max_nodes``, repeats go only as far as the graphs up to that size can use them.
    """

    def __init__(
        self,
        automaton: Automaton,
        roots: Roots | str | None,
        max_degree: int | None,
        max_nodes: int | None,
        budget: Budget,
    ) -> None:
        self.automaton = automaton
        self.roots = required_root_mode(automaton, roots)
        self.max_degree = max_degree
        self.is_planar = automaton.is_planar
        self._all_rules, self._origins = exact_transitions(automaton, max_degree, max_nodes, budget)
        self._kept = _connectable(self._all_rules)
        self.transitions = [self._all_rules[rule] for rule in self._kept]
        self.labels = [transition.label for transition in self.transitions]
        numbers = _state_numbers(self.transitions)
        self.state_count = len(numbers)
        arrange = list if self.is_planar else sorted
        by_sides: dict[tuple[tuple[int, ...], ...], list[int]] = {}
        for rule, transition in enumerate(self.transitions):
            sides = transition.inputs, transition.outputs
            key = tuple(tuple(arrange(numbers[state] for state in side)) for side in sides)
            by_sides.setdefault(key, []).append(rule)
        self.shapes = [
            RuleShape(ins, outs, tuple(rules)) for (ins, outs), rules in by_sides.items()
        ]
        self.shape_of = {rule: shape for shape in self.shapes for rule in shape.rules}
        self.joined = {q for shape in self.shapes if len(shape.inputs) > 1 for q in shape.inputs}
        # A connected graph with two roots has a node with two incoming edges.
        self.many_roots = self.roots == Roots.MULTI and bool(self.joined)

    @cached_property
    def plain(self) -> Automaton:
        """The automaton whose transitions are the rules, in their order."""
        return Automaton(self.transitions, self.roots)

    @cached_property
    def formulas(self) -> list[Polynomial]:
        """Each rule's weight as a polynomial in the parameters."""
        return [self.spelt_out[rule][1] for rule in self._kept]

    @cached_property
    def spelt_out(self) -> list[tuple[Transition, Polynomial]]:
        """The rules and their weights in the parameters, with those that no graph can use."""
        products = parameter_products(self.automaton, self._origins)
        formulas = (Polynomial(dict.fromkeys(terms, 1)) for terms in products)
        return list(zip(self._all_rules, formulas, strict=True))

    def weights(self, parameters: Sequence[Expression] | None = None) -> list[Expression]:
        """Return each rule's weight under these parameters, or under the automaton's own."""
        if parameters is None:
            return [transition.weight for transition in self.transitions]
        if self.automaton.is_plain:
            return [parameters[self._origins[rule][0].transition] for rule in self._kept]
        return [formula.at(parameters) for formula in self.formulas]


def required_root_mode(automaton: Automaton, roots: Roots | str | None) -> Roots:
    """Return the root mode of the call, else of the automaton. The two languages differ."""
    mode = automaton.root_mode(roots)
    if mode is None:
        raise InputError(
            "say which language is meant: roots 'single' or 'multi' "
            "(--roots, or a line 'roots: single' in the file)"
        )
    return mode


def _connectable(transitions: Sequence[Transition]) -> list[int]:
    """Return the rules that both a root and a leaf can be reached from, state by state."""
    sides = {rule: (t.inputs, t.outputs) for rule, t in enumerate(transitions)}
    while True:
        down = forward_chain(sides).rules
        both = forward_chain({rule: sides[rule][::-1] for rule in down}).rules
        if len(both) == len(sides):
            return list(sides)
        sides = {rule: sides[rule] for rule in sorted(both)}


def _state_numbers(transitions: Sequence[Transition]) -> dict[str, int]:
    """Number the states in the order in which a frontier's edges are followed.

    States that can only wait for a join come first, then those that open the fewest edges.
    Any order is right; this one keeps the frontiers few.
    """
    growth = dict.fromkeys(sorted({q for t in transitions for q in t.inputs}), -1)
    for transition in transitions:
        if len(transition.inputs) == 1:
            [state] = transition.inputs
            growth[state] = max(growth[state], len(transition.outputs))
    return {state: number for number, state in enumerate(sorted(growth, key=growth.__getitem__))}
