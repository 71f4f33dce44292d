"""The mass with many roots, of the trees and of the graphs with one cycle.

A cycle with its hanging trees is a necklace, and is counted by Burnside's lemma through its
rotations and reflections. A *ring* is a strongly connected set of headings that holds a cycle.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import chain, product

from dagmata.core.components import strong_components
from dagmata.core.intervals import ANYTHING, NOTHING, ZERO, Interval
from dagmata.core.limits import Budget
from dagmata.mass.closed_walks import Heading, closed_walks, contraction
from dagmata.mass.equations import DivergesError, Term, bound_sums
from dagmata.mass.hanging_trees import DOWN, UP, Appearance, Arrivals, HangingTrees, WeightedNode

_MOST_HEADINGS = 100
_MOST_CANDIDATES = 2500
_SLIGHTLY_LESS = 1 - Fraction(1, 2**20)


def has_tree(nodes: Sequence[WeightedNode]) -> bool:
    hanging = HangingTrees(nodes, [UP, DOWN], 1, Budget())
    return any(all(hanging.can_close(side, n.sides[side]) for side in (UP, DOWN)) for n in nodes)


def tree_mass(nodes: Sequence[WeightedNode], order: int, steps: int, budget: Budget) -> Interval:
    """Bound the mass of the trees, or raise `DivergesError`."""
    try:
        return _by_dissymmetry(nodes, order, budget.part(steps), budget)
    except DivergesError:
        # Marking a node multiplies a tree by at most its size, which lower weights make up for.
        lower = [node._replace(weight=node.weight * _SLIGHTLY_LESS) for node in nodes]
        return Interval(_by_dissymmetry(lower, order, budget.part(steps), budget).low, None)


def _by_dissymmetry(
    nodes: Sequence[WeightedNode], order: int, writing: Budget, budget: Budget
) -> Interval:
    """Count trees with a marked node, less those with a marked edge (Otter's formula)."""
    hanging = HangingTrees(nodes, [UP, DOWN], order, writing)

    def at_edge() -> Iterator[Term]:
        for state in hanging.arrivals[UP].by_state:
            yield 1, [(hanging.trees, direction, (state,)) for direction in (UP, DOWN)]

    marked, edges = bound_sums([(lambda: hanging.closed([nodes]),), (at_edge,)], writing, budget)
    if marked.high is None or edges.high is None:
        return ANYTHING
    return Interval(max(ZERO, marked.low - edges.high), marked.high - edges.low)


class Cycles:
    """The graphs with one cycle, whose sums are written within ``writing``."""

    def __init__(self, nodes: Sequence[WeightedNode], order: int, writing: Budget) -> None:
        self.nodes, self.order, self.writing = nodes, order, writing
        self.hanging = HangingTrees(nodes, [UP, DOWN], order, writing)
        self.arrivals = [Arrivals(nodes, direction) for direction in (UP, DOWN)]
        self.steps, self._ways_on = cache(self._steps), cache(self._by_exit)
        self.ring = self._rings([(d, (q,)) for d in (UP, DOWN) for q in self.arrivals[d].by_state])

    def _exits(self, direction: int, node: WeightedNode) -> Iterator[tuple[str, WeightedNode]]:
        """Yield the edges by which a path can leave the node, if trees can close the others."""
        for state in dict.fromkeys(node.sides[direction]):
            rest = node.without(direction, state)
            if all(self.hanging.can_close(side, rest.sides[side]) for side in (UP, DOWN)):
                yield state, rest

    def _by_exit(
        self, way_in: int, state: str, shape: Appearance, way_out: int
    ) -> dict[str, list[WeightedNode]]:
        """Group the nodes of a shape that an edge arrives at by the state that leaves them."""
        by_exit = defaultdict(list)
        for node in self.arrivals[way_in].by_state[state][shape]:
            for leaving, rest in self._exits(way_out, node):
                by_exit[leaving].append(rest)
        return by_exit

    def _steps(self, heading: Heading) -> dict[Heading, list[Term]]:
        """Return the weight of passing through a node, by the next heading."""
        arrivals = self.arrivals[heading[0]]
        steps: dict[Heading, list[Term]] = defaultdict(list)
        for shape, direction in product(arrivals.shared(heading[1]), (UP, DOWN)):
            exits = [self._ways_on(heading[0], state, shape, direction) for state in heading[1]]
            for states in product(*exits):
                self.writing.spend()
                choices = [by_exit[state] for by_exit, state in zip(exits, states, strict=True)]
                steps[direction, states] += self.hanging.closed(choices)
        return {following: terms for following, terms in steps.items() if terms}

    def _step(self, here: Heading, there: Heading) -> Iterator[Term]:
        return iter(self.steps(here)[there])

    def _rings(self, headings: list[Heading]) -> dict[Heading, int]:
        """Number the components that hold a cycle which turns, as every cycle in a DAG does."""
        parts = strong_components((here, there) for here in headings for there in self.steps(here))
        turning = (part for part in parts if len({direction for direction, _ in part}) == 2)
        return {heading: number for number, part in enumerate(turning) for heading in sorted(part)}

    def nodes_by_ring(self) -> list[set[int]]:
        """Return, for each ring, the positions of the nodes that can lie on its cycles."""
        members = defaultdict(set)
        for position, node in enumerate(self.nodes):
            for side, direction in product((UP, DOWN), repeat=2):
                for entry in node.sides[side]:
                    ring = self.ring.get((1 - side, (entry,)))
                    for state, _ in self._exits(direction, node.without(side, entry)):
                        if ring is not None and self.ring.get((direction, (state,))) == ring:
                            members[ring].add(position)
        return list(members.values())

    def _walks(self, heading: Heading) -> Iterator[Term]:
        """Sum the walks within a ring, which diverge just when its cycles do."""
        yield 1, []
        for there in self.steps(heading):
            if self.ring.get(there) == self.ring[heading]:
                yield 1, [(self._step, heading, there), (self._walks, there)]

    def _reflected(self) -> Iterator[Term]:
        """Sum the cycles with a mirror axis, which passes through two nodes where they turn."""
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

    def mass(self, budget: Budget) -> Interval:
        """Bound the mass of the graphs with one cycle, or raise `DivergesError`."""
        if not self.ring:
            return NOTHING
        levels = self._levels()
        links = [
            [(here, there) for here in level for there in self._onward(here, level)]
            for level in levels
        ]
        steps = [(self._step, *link) for link in chain(*links)]
        walks = [(self._walks, heading) for heading in self.ring]
        reflected, *values = bound_sums([(self._reflected,), *steps, *walks], self.writing, budget)
        if any(value.high is None for value in values):
            return Interval(reflected.low, None)
        weights = dict(zip(chain(*links), values, strict=False))
        matrices = [{link: weights[link] for link in linked} for linked in links]
        scale, rate = contraction(levels[0], matrices[0])
        if rate >= 1:
            return Interval(reflected.low, None)
        total = reflected
        for turns, (level, matrix) in enumerate(zip(levels, matrices, strict=True), 1):
            totient = sum(math.gcd(turns, i) == 1 for i in range(turns))
            rotated, higher = closed_walks(level, matrix, scale, rate, budget)
            total += rotated.times(Fraction(totient, 2 * turns))
        return total + Interval(ZERO, higher).times(Fraction(1, 2))

    def _onward(self, here: Heading, level: dict[Heading, int]) -> Iterator[Heading]:
        """Yield the headings of the level that can follow, without leaving the ring."""
        ring = self.ring[here[0], here[1][:1]]
        for there in self.steps(here):
            if there in level and self.ring[there[0], there[1][:1]] == ring:
                yield there

    def _levels(self) -> list[dict[Heading, int]]:
        """Number the headings of 1, 2, ... edges that a rotation can map each to the next.

        Such a heading lies on a cycle with another that is shifted by one edge. Less its first or
        its last edge it is such a heading too.
        """
        levels, end = [list(self.ring)], self.writing.spent + self.writing.steps_left / 16
        while len(levels) < self.order and self.writing.spent < end:
            by_prefix = defaultdict(list)
            for direction, states in levels[-1]:
                by_prefix[direction, states[:-1], self.ring[direction, states[:1]]].append(states)
            longer = [
                (direction, (states[0], *rest))
                for direction, states in levels[-1]
                for rest in by_prefix[direction, states[1:], self.ring[direction, states[:1]]]
                if self.arrivals[direction].shared((states[0], *rest))
            ]
            if len(longer) > _MOST_CANDIDATES:
                break
            part = self._rings(longer)
            shifted = {(number, way, states[:-1]) for (way, states), number in part.items()}
            longer = [h for h, number in part.items() if (number, h[0], h[1][1:]) in shifted]
            if len(longer) > _MOST_HEADINGS:
                break
            levels.append(longer)
        return [{heading: index for index, heading in enumerate(level)} for level in levels]
