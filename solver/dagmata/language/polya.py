"""Exact masses of unambiguous automata without joins, by Pólya's counting of unordered trees.

Equal subtrees under one node are symmetries, for which the recurrence over frontiers gives only
bounds. A multiset of k trees is counted instead by the cycle, of any length i, that a permutation
of them has through the first: those i trees are copies, so their weights come to the power i.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from dagmata.core.limits import Budget
from dagmata.language.frontier import require_room
from dagmata.language.polynomial import Expression, Polynomial, bits_of
from dagmata.language.rules import PlainRules, StateCounts

ROOT: StateCounts = ((-1, 1),)
"""Stands for an edge into the root."""


class ForestKind(NamedTuple):
    """Trees below a multiset of states, with so many nodes, each standing in ``copies`` places."""

    states: StateCounts
    nodes: int
    copies: int = 1


class Decomposition(NamedTuple):
    """One way to make a forest: a rule with the forest below it, or two smaller forests."""

    weight: Expression
    parts: tuple[ForestKind, ...]
    rule: int | None = None


class ForestMasses:
    """The mass of every forest that a tree of at most ``max_nodes`` nodes can hold."""

    def __init__(
        self, rules: PlainRules, weights: Sequence[Expression], max_nodes: int, budget: Budget
    ) -> None:
        self.max_nodes = max_nodes
        self._weights = weights
        self._readers: dict[StateCounts, list[tuple[int, StateCounts]]] = {}
        sides = {ROOT}
        for shape in rules.shapes:
            if len(shape.outputs) < max_nodes:
                readers = self._readers.setdefault(shape.reads or ROOT, [])
                readers += ((rule, shape.writes) for rule in shape.rules)
                sides.update(shape.writes[place:] for place in range(len(shape.writes)))
                sides.update(((q, k),) for q, count in shape.writes for k in range(1, count + 1))
        cycles = range(2, max(side[0][1] for side in sides) + 1)
        powers = {1}
        for power in range(1, max_nodes):
            if power in powers:
                powers.update(power * i for i in cycles if power * i <= max_nodes)
        # Only masses other than 0 are kept, by the states and copies, then by the nodes.
        self._masses: dict[tuple[StateCounts, int], dict[int, Expression]] = {}
        entries = 0

        def affordable(way: Decomposition) -> Expression:
            budget.require_bits(2 * bits_of(way.weight))
            return way.weight

        for copies in sorted(powers, reverse=True):
            self._masses[(), copies] = {0: 1}
            for nodes in range(1, max_nodes // copies + 1):
                for states in sides:
                    budget.spend(1 + nodes // 4)
                    ways = self.decompositions(ForestKind(states, nodes, copies))
                    if total := Polynomial.sum(map(affordable, ways)):
                        mass = total if total.degree else total.constant
                        self._masses.setdefault((states, copies), {})[nodes] = mass
                        require_room(entries := entries + 1)

    def masses(self) -> list[Expression]:
        """Return the mass of the trees of each size from 0."""
        trees = self._masses.get((ROOT, 1), {})
        return [trees.get(nodes, Fraction(0)) for nodes in range(self.max_nodes + 1)]

    def decompositions(self, forest: ForestKind) -> Iterator[Decomposition]:
        """Yield the ways to make a forest, whose weights sum to its mass."""
        states, nodes, copies = forest
        (state, count), rest = states[0], states[1:]
        if not rest and count == 1:
            for rule, below in self._readers.get(states, ()):
                if mass := self._masses.get((below, copies), {}).get(nodes - 1):
                    weight = self._weights[rule] ** copies * mass
                    yield Decomposition(weight, (ForestKind(below, nodes - 1, copies),), rule)
            return
        # Split off the trees of the first state or, if all have one state, a cycle of them.
        first, share = (states[:1], 1) if rest else (((state, 1),), Fraction(1, count))
        for cycle in [1] if rest else range(1, count + 1):
            second = rest or (((state, count - cycle),) if cycle < count else ())
            seconds = self._masses.get((second, copies), {})
            for size, mass in self._masses.get((first, copies * cycle), {}).items():
                if (left := nodes - cycle * size) in seconds:
                    head = ForestKind(first, size, copies * cycle)
                    tail = ForestKind(second, left, copies)
                    yield Decomposition(mass * seconds[left] * share, (head, tail))
