"""Ever narrower bounds on the mass of a language that has only exponentially many graphs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from dagmata.core.intervals import ANYTHING, NOTHING, Interval
from dagmata.core.limits import Budget
from dagmata.dags.automaton import Automaton, Roots
from dagmata.mass.equations import bound_sums
from dagmata.mass.hanging_trees import WeightedNode
from dagmata.mass.many_roots import Cycles, tree_mass
from dagmata.mass.one_root import Core
from dagmata.mass.planar import planar_mass

TOLERANCE = Fraction(1, 10**10)
"""The relative width at which an interval is narrow enough."""

_ORDERS = (1, 2, 4, 8, 16, 32, 64)


@dataclass(frozen=True)
class SummableLanguage:
    """An automaton without repeats or classes, and what is proved about it.

    With one root, at most ``waiting`` open edges ever lead to joins (Theorem 2); with many, no
    graph has more edges than nodes (Theorem 5). Transitions outside ``useful`` are in no graph.
    """

    automaton: Automaton
    roots: Roots
    waiting: int
    useful: list[int]

    @cached_property
    def has_joins(self) -> bool:
        return any(len(self.automaton.transitions[i].inputs) > 1 for i in self.useful)

    @property
    def is_planar(self) -> bool:
        """Whether the order of edges matters; in a tree that only forks, every order will do."""
        return self.automaton.is_planar and self.has_joins

    @property
    def has_one_root(self) -> bool:
        return self.roots == Roots.SINGLE or not self.has_joins

    def nodes(self, weights: Sequence[Fraction]) -> list[WeightedNode]:
        """Return the useful transitions under these weights."""
        arrange = tuple if self.is_planar else lambda states: tuple(sorted(states))
        weighted = ((self.automaton.transitions[i], weights[i]) for i in self.useful)
        return [
            WeightedNode(t.label, (arrange(t.inputs), arrange(t.outputs)), w) for t, w in weighted
        ]


class MassParts(NamedTuple):
    """Graphs whose weights one factor can scale alike, and those with many roots and a cycle."""

    scalable: Interval = ANYTHING
    cycles: Interval = ANYTHING

    @property
    def total(self) -> Interval:
        return self.scalable + self.cycles

    def __and__(self, other: "MassParts") -> "MassParts":
        return MassParts(self.scalable & other.scalable, self.cycles & other.cycles)


def narrowing_bounds(
    language: SummableLanguage, weights: Sequence[Fraction], steps: int, budget: Budget
) -> Iterator[MassParts]:
    """Follow symmetries of ever higher order while that helps, or raise `DivergesError`.

    Each order may take ``steps`` to write its equations.
    """
    nodes, best = language.nodes(weights), MassParts()
    for order in _ORDERS:
        found = MassParts()
        with budget.attempt() as part:
            found = _at_order(language, nodes, order, steps, part)
        before, best = best, best & found
        yield best
        is_too_large = found.total.high is None and part.spent > steps
        if is_too_large or (order > 2 and best.total.width > before.total.width * Fraction(9, 10)):
            return


def _at_order(
    language: SummableLanguage, nodes: list[WeightedNode], order: int, steps: int, budget: Budget
) -> MassParts:
    writing = budget.part(steps)
    if language.is_planar:
        mass = planar_mass(nodes, order, steps, budget)
        return MassParts(mass if language.has_one_root else Interval(mass.low, None), NOTHING)
    if language.has_one_root:
        core = Core(nodes, language.waiting, order, writing)
        return MassParts(bound_sums([(core.graphs,)], writing, budget)[0], NOTHING)
    trees = tree_mass(nodes, order, steps, budget)
    return MassParts(trees, Cycles(nodes, order, budget.part(steps)).mass(budget))
