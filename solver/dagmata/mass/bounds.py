"""Ever narrower bounds on the mass of a language that has only exponentially many graphs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from dagmata.core.intervals import ANYTHING, ZERO, Interval
from dagmata.core.limits import Budget
from dagmata.dags.automaton import Automaton, Roots
from dagmata.mass.equations import DivergesError, bound_sums
from dagmata.mass.hanging_trees import WeightedNode
from dagmata.mass.many_roots import Cycles, tree_mass
from dagmata.mass.one_root import Core
from dagmata.mass.planar import planar_mass

TOLERANCE = Fraction(1, 10**10)
"""The relative width at which an interval is narrow enough."""

_ORDERS = (1, 2, 4, 8, 16, 32, 64)
_STEPS_PER_TRANSITION = 20
_COSTLY = 50_000
_ROUGH_STEPS = 60_000


@dataclass(frozen=True)
class SummableLanguage:
    """An automaton without repeats or classes, and what is proved about it.

    With one root, at most ``waiting`` open edges ever lead to joins (Theorem 2); with many, no
    graph has more edges than nodes (Theorem 5). Transitions outside ``useful`` are in no graph.
    ``most_nodes`` looks for a bound on the size of the graphs.
    """

    automaton: Automaton
    roots: Roots
    waiting: int
    useful: list[int]
    most_nodes: Callable[[], int | None] = lambda: None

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

    @property
    def reach(self) -> Fraction:
        """The most by which the mass of weights that are handed out may differ from 1."""
        return Fraction(1, 10**6 if self.has_one_root else 10**3)

    def only(self, positions: Iterable[int]) -> "SummableLanguage":
        """Return the part of the language whose equations have just these transitions."""
        return replace(self, useful=list(positions), most_nodes=lambda: None)

    def nodes(self, weights: Sequence[Fraction]) -> list[WeightedNode]:
        """Return the useful transitions under these weights."""
        arrange = tuple if self.is_planar else lambda states: tuple(sorted(states))
        weighted = ((self.automaton.transitions[i], weights[i]) for i in self.useful)
        return [
            WeightedNode(t.label, (arrange(t.inputs), arrange(t.outputs)), w) for t, w in weighted
        ]


class Mass(NamedTuple):
    """Bounds on a mass, and about how much of it is known to lie in cycles with many roots."""

    total: Interval = ANYTHING
    cycles: Fraction = ZERO

    def __and__(self, later: "Mass") -> "Mass":
        return Mass(self.total & later.total, later.cycles or self.cycles)


def narrowing_bounds(
    language: SummableLanguage, weights: Sequence[Fraction], steps: int, budget: Budget
) -> Iterator[Mass]:
    """Follow symmetries of ever higher order while that helps, or raise `DivergesError`.

    Each order may take ``steps`` to write its equations, and some more for each transition.
    """
    nodes, best = language.nodes(weights), Mass()
    steps += _STEPS_PER_TRANSITION * len(nodes)
    for order in _ORDERS:
        found = Mass()
        with budget.attempt() as part:
            found = _at_order(language, nodes, order, steps, part)
        spent, before, best = part.spent, best.total, best & found
        yield best
        is_too_large = found.total.high is None and spent > steps
        is_stuck = order > 2 and best.total.width > before.width * Fraction(9, 10)
        enough = language.reach / 2 if spent > _COSTLY else TOLERANCE
        if is_too_large or is_stuck or best.total.is_within(enough):
            return


def rough_bounds(language: SummableLanguage, weights: Sequence[Fraction], budget: Budget) -> Mass:
    """Return the first bounds with an upper end that few steps give, or else any."""
    with suppress(DivergesError):
        for mass in narrowing_bounds(language, weights, _ROUGH_STEPS, budget):
            if mass.total.high is not None:
                return mass
    return Mass()


def _at_order(
    language: SummableLanguage, nodes: list[WeightedNode], order: int, steps: int, budget: Budget
) -> Mass:
    writing = budget.part(steps)
    if language.is_planar:
        mass = planar_mass(nodes, order, steps, budget)
        return Mass(mass if language.has_one_root else Interval(mass.low, None))
    if language.has_one_root:
        core = Core(nodes, language.waiting, order, writing)
        return Mass(bound_sums([(core.graphs,)], writing, budget)[0])
    trees = tree_mass(nodes, order, steps, budget)
    cycles = Cycles(nodes, order, budget.part(steps)).mass(budget)
    return Mass(trees + cycles, cycles.middle)
