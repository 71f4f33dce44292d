"""An upper bound on the mass of any summable language, which is finite for low weights.

Each graph is a spanning tree with marks that say where the other edges go (Theorems 2, 5 and 8).
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction

from dagmata.core.limits import Budget
from dagmata.mass.bounds import SummableLanguage
from dagmata.mass.equations import DivergesError, Term, bound_sums
from dagmata.mass.hanging_trees import DOWN, UP, Arrivals, WeightedNode


def overcount(
    language: SummableLanguage, weights: Sequence[Fraction], budget: Budget
) -> Fraction | None:
    """Return the weight of all marked trees, or None if no bound on it is found."""
    with suppress(DivergesError):
        return bound_sums([(_MarkedTrees(language, weights).graphs,)], budget, budget)[0].high
    return None


class _MarkedTrees:
    def __init__(self, language: SummableLanguage, weights: Sequence[Fraction]) -> None:
        nodes = self.nodes = language.nodes(weights)
        self.one_root = language.has_one_root
        self.waiting = 1 if language.is_planar else max(language.waiting, 1)
        self.arrivals = [Arrivals(nodes, direction) for direction in (UP, DOWN)]
        self.joined = {q for node in nodes if len(node.sides[UP]) > 1 for q in node.sides[UP]}

    def graphs(self) -> Iterator[Term]:
        return self._onward([n for n in self.nodes if not (self.one_root and n.sides[UP])])

    def _edge(self, direction: int, state: str) -> Iterator[Term]:
        if not self.one_root or state in self.joined:
            # With many roots a mark opens or closes an edge; with one, the edge waits.
            yield (1 if self.one_root else 2), []
        for nodes in self.arrivals[direction].by_state[state].values():
            yield from self._onward(nodes)

    def _onward(self, nodes: list[WeightedNode]) -> Iterator[Term]:
        weights: dict[tuple[tuple[str, ...], ...], Fraction] = defaultdict(Fraction)
        for node in nodes:
            weights[node.sides] += node.weight
        for (inputs, outputs), weight in weights.items():
            below = [(self._edge, DOWN, state) for state in outputs]
            if self.one_root:
                yield weight * math.factorial(len(outputs)) * self.waiting ** len(inputs), below
            else:
                above = [(self._edge, UP, state) for state in inputs]
                yield weight * math.factorial(len(inputs + outputs) + 1), above + below
