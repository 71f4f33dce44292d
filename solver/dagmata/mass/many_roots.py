"""The mass with many roots, of the trees and of the graphs with one cycle.

A tree has one more orbit of nodes than of edges. A cycle with its hanging trees is a necklace, and
is counted through its rotations and reflections.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import chain, product

from dagmata.core.intervals import ANYTHING, NOTHING, ZERO, Interval
from dagmata.mass.closed_walks import (
    Heading,
    contraction,
    longer_rotations,
    necklaces,
    step_norms,
)
from dagmata.mass.equations import Term, TermLimit, bound_sums
from dagmata.mass.hanging_trees import DOWN, UP, Appearance, Arrivals, HangingTrees, WeightedNode

_MOST_HEADINGS = 100


class ManyRoots:
    """The sums for a language in which no graph has more edges than nodes."""

    def __init__(self, nodes: Sequence[WeightedNode], order: int, allowance: TermLimit) -> None:
        self.nodes, self.order, self.allowance = nodes, order, allowance
        self.branches = HangingTrees(nodes, [UP, DOWN], order, allowance)
        self.entries = [Arrivals(nodes, direction) for direction in (UP, DOWN)]
        self.steps = cache(self._steps)
        self.ring = self._on_cycles(
            [(d, (q,)) for d in (UP, DOWN) for q in self.entries[d].by_state]
        )

    def trees(self) -> Interval:
        """Bound the mass of the trees. `DivergesError` is about trees with a marked node."""
        nodes, edges = bound_sums([(self._at_node,), (self._at_edge,)], self.allowance)
        if nodes.high is None or edges.high is None:
            return ANYTHING
        return Interval(max(ZERO, nodes.low - edges.high), nodes.high - edges.low)

    def _at_node(self) -> Iterator[Term]:
        return self.branches.closed([self.nodes])

    def _at_edge(self) -> Iterator[Term]:
        for state in self.entries[UP].by_state:
            yield 1, [(self.branches.trees, direction, (state,)) for direction in (UP, DOWN)]

    def _exits(self, direction: int, node: WeightedNode) -> Iterator[tuple[str, WeightedNode]]:
        """Yield the edges by which a path can leave the node, if trees can close the others."""
        for state in dict.fromkeys(node.sides[direction]):
            rest = node.without(direction, state)
            if all(self.branches.can_close(side, rest.sides[side]) for side in (UP, DOWN)):
                yield state, rest

    def _steps(self, heading: Heading, only: Appearance | None = None) -> dict[Heading, list[Term]]:
        """Return the weight of passing through a node, of any shape or one, by the next heading."""
        entries = self.entries[heading[0]]
        steps: dict[Heading, list[Term]] = defaultdict(list)
        for shape, direction in product([only] if only else entries.shared(heading[1]), (UP, DOWN)):
            exits: list[dict[str, list[WeightedNode]]] = [defaultdict(list) for _ in heading[1]]
            for state, by_exit in zip(heading[1], exits, strict=True):
                for node in entries.by_state[state][shape]:
                    for leaving, rest in self._exits(direction, node):
                        by_exit[leaving].append(rest)
            for states in product(*exits):
                self.allowance.spend()
                choices = [by_exit[state] for by_exit, state in zip(exits, states, strict=True)]
                steps[direction, states] += self.branches.closed(choices)
        return {following: terms for following, terms in steps.items() if terms}

    def _step(
        self, here: Heading, there: Heading, shape: Appearance | None = None
    ) -> Iterator[Term]:
        return iter((self.steps(here, shape) if shape else self.steps(here))[there])

    def _on_cycles(self, headings: list[Heading]) -> dict[Heading, int]:
        """Number the components that hold a cycle which turns, as every cycle in a DAG does."""
        import networkx

        graph = networkx.DiGraph((here, there) for here in headings for there in self.steps(here))
        parts = networkx.strongly_connected_components(graph)
        turning = (part for part in parts if len({direction for direction, _ in part}) == 2)
        return {heading: number for number, part in enumerate(turning) for heading in sorted(part)}

    def on_ring(self, component: int) -> set[int]:
        """Return the positions of the nodes that can lie on the cycles of a component."""
        return {
            position
            for position, node in enumerate(self.nodes)
            for side, direction in product((UP, DOWN), repeat=2)
            for entry in set(node.sides[side])
            if self.ring.get((1 - side, (entry,))) == component
            for state, _ in self._exits(direction, node.without(side, entry))
            if self.ring.get((direction, (state,))) == component
        }

    def _walks(self, heading: Heading) -> Iterator[Term]:
        yield 1, []
        for there in self.steps(heading):
            if self.ring.get(there) == self.ring[heading]:
                yield 1, [(self._step, heading, there), (self._walks, there)]

    def _reflected(self) -> Iterator[Term]:
        for direction, (one,) in self.ring:
            for (turned, (other,)), terms in self.steps((direction, (one,))).items():
                if turned != direction:
                    half = self._half, (turned, (one, other))
                    yield from ((Fraction(weight, 4), [*trees, half]) for weight, trees in terms)

    def _half(self, pair: Heading) -> Iterator[Term]:
        """Sum the paths that both edges of a pair follow until they meet in one node."""
        direction, (one, other) = pair
        yield from self.steps((direction, (one,))).get((1 - direction, (other,)), ())
        for there in self.steps(pair):
            yield 1, [(self._step, pair, there), (self._half, there)]

    def cycles(self) -> Interval:
        """Bound the mass of the graphs with one cycle, or raise `DivergesError`."""
        if not self.ring:
            return NOTHING
        levels = self._levels()
        links = [
            [
                (here, there)
                for here in level
                for there in self.steps(here)
                if self._linked(here, there, level)
            ]
            for level in levels
        ]
        shaped = [
            (here, there, shape)
            for here in self.ring
            for shape in self.entries[here[0]].shared(here[1])
            for there in self.steps(here, shape)
            if self._linked(here, there, levels[0])
        ]
        steps = [(self._step, *link) for link in chain(*links, shaped)]
        walks = [(self._walks, heading) for heading in self.ring]
        reflected, *values = bound_sums([(self._reflected,), *steps, *walks], self.allowance)
        weights = {step[1:]: value for step, value in zip(steps, values, strict=False)}
        if any(value.high is None for value in values):
            return Interval(reflected.low, None)
        scale, rate = contraction(levels[0], {link: weights[link] for link in links[0]})
        if rate >= 1:
            return Interval(reflected.low, None)
        size, beyond = len(self.ring), len(levels) + 1
        by_shape = {link: weights[link] for link in shaped}
        norms = (step_norms(by_shape, each) for each in (scale, dict.fromkeys(scale, Fraction(1))))
        tails = (longer_rotations(each, size, beyond) for each in (*norms, [[rate]]))
        total = reflected + Interval(ZERO, min(tail for tail in tails if tail is not None))
        for turns, (level, linked) in enumerate(zip(levels, links, strict=True), 1):
            self.allowance.budget.spend()
            share = Fraction(sum(math.gcd(turns, i) == 1 for i in range(turns)), 2 * turns)
            entries = {link: weights[link] for link in linked}
            total += necklaces(level, entries, scale, rate**turns, size).times(share)
        return total

    def _linked(self, here: Heading, there: Heading, level: dict[Heading, int]) -> bool:
        first, second = ((direction, states[:1]) for direction, states in (here, there))
        return there in level and self.ring[first] == self.ring[second]

    def _levels(self) -> list[dict[Heading, int]]:
        """Number the headings of 1, 2, ... edges that can lie on a cycle together."""
        singles = list(self.ring)
        pairs = [
            (d, a + b)
            for d, a in singles
            for e, b in singles
            if d == e and self.entries[d].shared(a + b)
        ]
        together = self._on_cycles(pairs)
        levels = [singles]
        while len(levels) < self.order:
            longer = [
                (direction, (*states, state))
                for direction, states in levels[-1]
                for other, (state,) in singles
                if other == direction and all((other, (q, state)) in together for q in set(states))
            ]
            if len(longer) > _MOST_HEADINGS:
                break
            levels.append(longer)
        return [{heading: index for index, heading in enumerate(level)} for level in levels]
