"""The mass of a planar automaton with one root.

The leftmost edge that has not been looked at either waits, or is the last input of a node whose
other inputs are the latest to wait. While few edges wait, that is a pushdown automaton.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction

from dagmata.core.intervals import ANYTHING, Interval
from dagmata.core.limits import Budget
from dagmata.mass.equations import UNKNOWN, UNSURE, Term, bound_sums
from dagmata.mass.hanging_trees import DOWN, UP, Arrivals, States, WeightedNode


def planar_mass(nodes: Sequence[WeightedNode], order: int, steps: int, budget: Budget) -> Interval:
    """Bound the mass, reading from the left or, if that bounds nothing, also from the right."""
    mirrored = [n._replace(sides=(n.sides[UP][::-1], n.sides[DOWN][::-1])) for n in nodes]
    mass = ANYTHING
    for reading in (nodes, mirrored):
        if mass.high is None:
            with budget.attempt(steps) as writing:
                stack = _Stack(reading, order, writing)
                mass &= bound_sums([(stack.graphs,)], writing, budget)[0]
    return mass


class _Stack:
    def __init__(self, nodes: Sequence[WeightedNode], order: int, budget: Budget) -> None:
        self.by_last: dict[States, list[WeightedNode]] = defaultdict(list)
        for node in nodes:
            self.by_last[node.sides[UP][-1:]].append(node)
        self.can_wait = {state for node in nodes for state in node.sides[UP][:-1]}
        self.kind = Arrivals(nodes, DOWN).kind
        self.deepest = order + max(len(node.sides[UP]) for node in nodes)
        self.overflows = False
        # For the waiting edges and some edges to look at: the edges that can wait afterwards.
        self.ends: dict[tuple[States, States], dict[States, None]] = {}
        for root in self.by_last[()]:
            self._ends_of((), root.sides[DOWN])
        size = None
        while size != (size := (len(self.ends), sum(map(len, self.ends.values())))):
            budget.spend(1 + size[0] // 20)
            for (waiting, edges), ends in reversed(list(self.ends.items())):
                for _, then in list(self._moves(waiting, edges)):
                    ends.update(self._ends_of(*then))

    def _ends_of(self, waiting: States, edges: States) -> dict[States, None]:
        return self.ends.setdefault((waiting, edges), {}) if edges else {waiting: None}

    def _moves(
        self, waiting: States, edges: States
    ) -> Iterator[tuple[WeightedNode | None, tuple[States, States]]]:
        """Yield what can come next: of one edge, its node or its wait; of several, the others."""
        if len(edges) > 1:
            yield from ((None, (end, edges[1:])) for end in list(self._ends_of(waiting, edges[:1])))
            return
        stacked = waiting + edges
        if edges[0] in self.can_wait:
            self.overflows |= len(stacked) > self.deepest
            if len(stacked) <= self.deepest:
                yield None, (stacked, ())
        for node in self.by_last[edges]:
            if stacked[-len(node.sides[UP]) :] == node.sides[UP]:
                yield node, (stacked[: -len(node.sides[UP])], node.sides[DOWN])

    def graphs(self) -> Iterator[Term]:
        if self.overflows:
            yield 1, [UNKNOWN]
        for root in self.by_last[()]:
            yield 1, [(self._weight, root), (self._passes, (), root.sides[DOWN], ())]

    def _passes(self, waiting: States, edges: States, end: States) -> Iterator[Term]:
        """Sum the ways to look at all the edges so that ``end`` waits afterwards."""
        if end not in self._ends_of(waiting, edges):
            return
        if not edges:
            yield 1, []
            return
        for node, then in self._moves(waiting, edges):
            before = [(self._passes, waiting, edges[:1], then[0])] if len(edges) > 1 else []
            own = [(self._weight, node)] if node else []
            yield 1, [(self._passes, *then, end), *before, *own]

    def _weight(self, node: WeightedNode) -> Iterator[Term]:
        """Bound a node's factor: a run can have several drawings, and a drawing several runs."""
        outputs = node.sides[DOWN]
        drawings, runs = (
            math.prod(map(math.factorial, Counter(items).values()))
            for items in (outputs, map(self.kind.get, outputs))
        )
        yield node.weight / drawings, []
        if runs > 1:
            yield node.weight * (runs - Fraction(1, drawings)), [UNSURE]
