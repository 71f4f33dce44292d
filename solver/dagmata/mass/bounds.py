"""The mass of a language whose growth is known to be at most exponential."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from dagmata.core.errors import TooCostlyError
from dagmata.core.intervals import ANYTHING, NOTHING, Interval
from dagmata.core.limits import NEVER, Budget
from dagmata.dags.automaton import Automaton, Roots
from dagmata.mass.equations import DivergesError, TermLimit
from dagmata.mass.hanging_trees import WeightedNode
from dagmata.mass.many_roots import ManyRoots
from dagmata.mass.one_root import one_root_mass
from dagmata.mass.planar import planar_mass

TOLERANCE = Fraction(1, 10**10)
"""The relative width at which an interval is narrow enough."""

ORDERS = (1, 2, 4, 8, 16, 32, 64)
_SLIGHTLY_LESS = 1 - Fraction(1, 2**20)


@dataclass(frozen=True)
class SummableLanguage:
    """The mass as a function of the weights; ``waiting`` is the bound proved for one root."""

    automaton: Automaton
    roots: Roots
    waiting: int
    live: list[int]
    terms: int = 400_000
    budget: Budget = NEVER

    @cached_property
    def has_joins(self) -> bool:
        return any(len(self.automaton.transitions[i].inputs) > 1 for i in self.live)

    @property
    def is_planar(self) -> bool:
        """Whether the order of edges matters; in a tree that only forks, every order will do."""
        return self.automaton.is_planar and self.has_joins

    @property
    def has_one_root(self) -> bool:
        return self.roots == Roots.SINGLE or not self.has_joins

    def nodes(self, weights: Sequence[Fraction]) -> list[WeightedNode]:
        arrange = tuple if self.is_planar else lambda states: tuple(sorted(states))
        transitions = ((self.automaton.transitions[i], weights[i]) for i in self.live)
        return [
            WeightedNode(t.label, (arrange(t.inputs), arrange(t.outputs)), w)
            for t, w in transitions
        ]

    def parts(
        self, weights: Sequence[Fraction], tolerance: Fraction, budget: Budget
    ) -> tuple[Interval, Interval]:
        """Bound the mass in two parts, or raise `DivergesError`.

        The second is that of the graphs with a cycle where those are counted apart, else nothing.
        """
        nodes, best = self.nodes(weights), (ANYTHING, ANYTHING)
        with suppress(TooCostlyError):
            for order in ORDERS:
                allowance = TermLimit(self.terms, budget)
                first, second = self.at_order(nodes, order, allowance)
                before, best = best[0] + best[1], (best[0] & first, best[1] & second)
                total = best[0] + best[1]
                stalled = order > 2 and total.width > before.width * Fraction(9, 10)
                if total.is_within(tolerance) or allowance.left < 0 or stalled:
                    break
        return best

    def at_order(
        self, nodes: list[WeightedNode], order: int, allowance: TermLimit
    ) -> tuple[Interval, Interval]:
        """Bound the two parts, following symmetries that have cycles of up to ``order``."""
        if self.is_planar:
            bounds = planar_mass(nodes, order, allowance)
            return (bounds if self.has_one_root else Interval(bounds.low, None)), NOTHING
        if self.has_one_root:
            return one_root_mass(nodes, self.waiting, order, allowance), NOTHING
        sums = ManyRoots(nodes, order, allowance)
        try:
            trees = sums.trees()
        except DivergesError:
            # Marking a node multiplies a tree by at most its size, which lower weights make up for.
            lower = [node._replace(weight=node.weight * _SLIGHTLY_LESS) for node in nodes]
            trees = Interval(ManyRoots(lower, order, allowance).trees().low, None)
        return trees, sums.cycles()
