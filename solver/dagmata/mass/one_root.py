"""The mass with one root: a core of the edges that lead to joins, with trees hanging from it.

Each open core edge is looked at once, and either waits or becomes the last input of a node. That
gives each graph one derivation, and as few edges ever wait, the derivations have finitely many
situations. Symmetries are counted by following edges in *orbits*, the cycles of a symmetry.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import chain, product
from math import prod

from dagmata.core.errors import TooCostlyError
from dagmata.core.limits import Budget
from dagmata.core.reachability import forward_chain
from dagmata.mass.equations import Sum, Term
from dagmata.mass.hanging_trees import (
    DOWN,
    UP,
    Arrivals,
    Bundles,
    HangingTrees,
    States,
    WeightedNode,
)

Orbits = tuple[States, ...]
Firing = tuple[Fraction, Orbits, list[Sum]]

_MOST_CORE_OUTPUTS = 60


class Core:
    """The sum ``graphs``, given that at most ``waiting`` open edges lead to joins (Theorem 2)."""

    def __init__(
        self, nodes: Sequence[WeightedNode], waiting: int, order: int, budget: Budget
    ) -> None:
        self.most, self.budget = waiting, budget
        self.hanging = HangingTrees(nodes, [DOWN], order, budget)
        self.reading: dict[States, dict[tuple[str, int], list[WeightedNode]]] = defaultdict(dict)
        for node in nodes:
            outward = node.label, len(node.sides[DOWN])
            self.reading[node.sides[UP]].setdefault(outward, []).append(node)
        self.joins = [Counter(inputs) for inputs in self.reading if len(inputs) > 1]
        self.joined = set(chain(*self.joins))
        upward = [([q], node.sides[UP]) for node in nodes for q in node.sides[DOWN]]
        self.core = forward_chain(dict(enumerate([([], tuple(self.joined)), *upward]))).givers
        self.arrivals = Arrivals(nodes, DOWN)
        self.firings = cache(self._firings)
        self.orbits = cache(self._orbits)
        self.is_partial_join = cache(lambda edges: any(Counter(edges) <= j for j in self.joins))

    def graphs(self) -> Iterator[Term]:
        yield from self._fire(((),), (), (), 1)

    def _completions(self, fresh: Orbits, waiting: Orbits) -> Iterator[Term]:
        orbit, others = fresh[0], fresh[1:]
        if others and self.joined.issuperset(orbit):
            yield 1, [(self._completions, others, tuple(sorted((*waiting, orbit))))]
        for nodes in range(1, len(orbit) + 1):
            if len(orbit) % nodes == 0:
                for inputs, left, ways in self._gather(orbit, nodes, waiting):
                    yield from self._fire(inputs, others, left, ways)

    def _gather(
        self, orbit: States, nodes: int, waiting: Orbits
    ) -> Iterator[tuple[Bundles, Orbits, int]]:
        """Yield the inputs of a cycle of nodes: the orbit and some waiting ones, at any offset."""
        first = tuple(tuple(sorted(orbit[start::nodes])) for start in range(nodes))
        # Each option is the inputs so far, the orbits taken, and the ways to take them.
        options: list[tuple[Bundles, Orbits, int]] = [(first, (), 1)]
        for other, available in Counter(waiting).items():
            level = options if len(other) % nodes == 0 else []
            for taken in range(available):
                level = [
                    (more, (*used, other), ways * (available - taken) // (taken + 1))
                    for inputs, used, ways in level
                    for offset in range(nodes)
                    if self.is_partial_join((more := _added(inputs, other, offset))[0])
                ]
                if not level:
                    break
                options = options + level
        self.budget.spend(len(options))
        for inputs, used, ways in options:
            if all(side in self.reading for side in inputs):
                left = list(waiting)
                for other in used:
                    left.remove(other)
                yield inputs, tuple(left), ways

    def _fire(self, inputs: Bundles, fresh: Orbits, waiting: Orbits, ways: int) -> Iterator[Term]:
        room = self.most - sum(map(len, fresh + waiting))
        for weight, orbits, trees in self.firings(inputs):
            if not (orbits or fresh or waiting):
                yield ways * weight, trees
            elif (orbits or fresh) and sum(map(len, orbits)) <= room:
                then = self._completions, tuple(sorted(fresh + orbits)), waiting
                yield ways * weight, [then, *trees]

    def _firings(self, inputs: Bundles) -> list[Firing]:
        """List what a cycle of nodes with these inputs can write: core orbits, and trees."""
        groups = [self.reading.get(side, {}) for side in inputs]
        merged: dict[tuple[Orbits, tuple[Sum, ...]], Fraction] = defaultdict(Fraction)
        for outward in groups[0]:
            options = [
                [way for n in g.get(outward, ()) for way in self._divisions(n)] for g in groups
            ]
            # A node with one input is in the core only if one of its outputs is.
            sizes = {len(core) for core, _, _ in options[0] if core or len(inputs[0]) != 1}
            for size in sorted(sizes):
                fitting = ([way for way in ways if len(way[0]) == size] for ways in options)
                for picked in product(*fitting):
                    self.budget.spend()
                    cores, rests, weights = zip(*picked, strict=True)
                    trees = self.hanging.forest(DOWN, rests)
                    for orbits, share in self.orbits(cores).items() if trees is not None else ():
                        merged[orbits, tuple(trees or ())] += share * prod(weights)
        return [(weight, orbits, list(trees)) for (orbits, trees), weight in merged.items()]

    def _divisions(self, node: WeightedNode) -> Iterator[tuple[States, States, Fraction]]:
        """Yield the ways to divide the outputs into core edges and edges with trees."""
        counts = Counter(node.sides[DOWN])
        ranges = [
            range(0 if self.hanging.can_close(DOWN, (q,)) else n, n + 1 if q in self.core else 1)
            for q, n in counts.items()
        ]
        for numbers in product(*ranges):
            self.budget.spend()
            if sum(numbers) <= self.most:
                core = Counter(dict(zip(counts, numbers, strict=True)))
                yield tuple(core.elements()), tuple((counts - core).elements()), node.weight

    def _orbits(self, bundles: Bundles) -> dict[Orbits, Fraction]:
        """Return each way to arrange the edges in orbits, with its share of the symmetries."""
        size = len(bundles[0])
        if size > _MOST_CORE_OUTPUTS:
            raise TooCostlyError("a node has too many edges that lead to joins")
        shares: dict[Orbits, Fraction] = defaultdict(Fraction, {} if size else {(): Fraction(1)})
        for cycle, rest, _ in self.arrivals.cycles(bundles, True, self.budget):
            turned = min(cycle[start:] + cycle[:start] for start in range(len(cycle)))
            for others, share in self.orbits(rest).items():
                shares[tuple(sorted((*others, turned)))] += share / size
        self.budget.spend(len(shares))
        return shares


def _added(inputs: Bundles, orbit: States, offset: int) -> Bundles:
    nodes = len(inputs)
    return tuple(
        tuple(sorted(side + orbit[(node + offset) % nodes :: nodes]))
        for node, side in enumerate(inputs)
    )
