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

from dagmata.core.intervals import ANYTHING, NOTHING, ZERO, Interval
from dagmata.core.limits import Budget
from dagmata.mass.closed_walks import Heading, closed_walks, contraction, longer_rotations
from dagmata.mass.equations import DivergesError, Term, bound_sums
from dagmata.mass.hanging_trees import DOWN, UP, Appearance, Arrivals, HangingTrees, WeightedNode

_MOST_HEADINGS = 100
_SLIGHTLY_LESS = 1 - Fraction(1, 2**20)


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
        self.steps = cache(self._steps)
        self.ring = self._rings([(d, (q,)) for d in (UP, DOWN) for q in self.arrivals[d].by_state])

    def _exits(self, direction: int, node: WeightedNode) -> Iterator[tuple[str, WeightedNode]]:
        """Yield the edges by which a path can leave the node, if trees can close the others."""
        for state in dict.fromkeys(node.sides[direction]):
            rest = node.without(direction, state)
            if all(self.hanging.can_close(side, rest.sides[side]) for side in (UP, DOWN)):
                yield state, rest

    def _steps(self, heading: Heading, only: Appearance | None) -> dict[Heading, list[Term]]:
        """Return the weight of passing through a node, of any shape or one, by the next heading."""
        arrivals = self.arrivals[heading[0]]
        steps: dict[Heading, list[Term]] = defaultdict(list)
        for shape, direction in product(
            [only] if only else arrivals.shared(heading[1]), (UP, DOWN)
        ):
            exits: list[dict[str, list[WeightedNode]]] = [defaultdict(list) for _ in heading[1]]
            for state, by_exit in zip(heading[1], exits, strict=True):
                for node in arrivals.by_state[state][shape]:
                    for leaving, rest in self._exits(direction, node):
                        by_exit[leaving].append(rest)
            for states in product(*exits):
                self.writing.spend()
                choices = [by_exit[state] for by_exit, state in zip(exits, states, strict=True)]
                steps[direction, states] += self.hanging.closed(choices)
        return {following: terms for following, terms in steps.items() if terms}

    def _step(
        self, here: Heading, there: Heading, shape: Appearance | None = None
    ) -> Iterator[Term]:
        return iter(self.steps(here, shape)[there])

    def _rings(self, headings: list[Heading]) -> dict[Heading, int]:
        """Number the components that hold a cycle which turns, as every cycle in a DAG does."""
        import networkx

        graph = networkx.DiGraph(
            (here, there) for here in headings for there in self.steps(here, None)
        )
        parts = networkx.strongly_connected_components(graph)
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
        for there in self.steps(heading, None):
            if self.ring.get(there) == self.ring[heading]:
                yield 1, [(self._step, heading, there), (self._walks, there)]

    def _reflected(self) -> Iterator[Term]:
        """Sum the cycles with a mirror axis, which passes through two nodes where they turn."""
        for direction, (one,) in self.ring:
            for (turned, (other,)), terms in self.steps((direction, (one,)), None).items():
                if turned != direction:
                    half = self._half, (turned, (one, other))
                    yield from ((Fraction(weight, 4), [*trees, half]) for weight, trees in terms)

    def _half(self, pair: Heading) -> Iterator[Term]:
        """Sum the paths that both edges of a pair follow until they meet in one node."""
        direction, (one, other) = pair
        yield from self.steps((direction, (one,)), None).get((1 - direction, (other,)), ())
        for there in self.steps(pair, None):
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
        by_shape = [
            (here, there, shape)
            for here in self.ring
            for shape in self.arrivals[here[0]].shared(here[1])
            for there in self._onward(here, levels[0], shape)
        ]
        steps = [(self._step, *link) for link in chain(*links, by_shape)]
        walks = [(self._walks, heading) for heading in self.ring]
        reflected, *values = bound_sums([(self._reflected,), *steps, *walks], self.writing, budget)
        if any(value.high is None for value in values):
            return Interval(reflected.low, None)
        weights = {step[1:]: value for step, value in zip(steps, values, strict=False)}
        matrices = [{link: weights[link] for link in linked} for linked in links]
        scale, rate = contraction(levels[0], matrices[0])
        if rate >= 1:
            return Interval(reflected.low, None)
        tail = longer_rotations({link: weights[link] for link in by_shape}, rate, len(levels) + 1)
        total = reflected + Interval(ZERO, len(self.ring) * tail)
        for turns, (level, matrix) in enumerate(zip(levels, matrices, strict=True), 1):
            totient = sum(math.gcd(turns, i) == 1 for i in range(turns))
            rotated = closed_walks(level, matrix, scale, rate**turns, budget)
            total += rotated.times(Fraction(totient, 2 * turns))
        return total

    def _onward(
        self, here: Heading, level: dict[Heading, int], shape: Appearance | None = None
    ) -> Iterator[Heading]:
        """Yield the headings of the level that can follow, without leaving the ring."""
        ring = self.ring[here[0], here[1][:1]]
        for there in self.steps(here, shape):
            if there in level and self.ring[there[0], there[1][:1]] == ring:
                yield there

    def _levels(self) -> list[dict[Heading, int]]:
        """Number the headings of 1, 2, ... edges that can lie on a cycle together.

        A rotation maps each of these edges to the next, so they are all in one ring.
        """
        singles = list(self.ring)
        pairs = [
            (d, a + b)
            for d, a in singles
            for e, b in singles
            if d == e and self.ring[d, a] == self.ring[d, b] and self.arrivals[d].shared(a + b)
        ]
        together = self._rings(pairs)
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
