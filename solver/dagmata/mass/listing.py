"""Bounds on the mass for any language: small graphs are listed, and the rest overcounted."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import takewhile

from dagmata.core.errors import TooCostlyError
from dagmata.core.intervals import ZERO, Interval
from dagmata.core.limits import Budget
from dagmata.language.count import count
from dagmata.mass.bounds import TOLERANCE, SummableLanguage
from dagmata.mass.equations import DivergesError, Term, TermLimit, bound_sums
from dagmata.mass.hanging_trees import DOWN, UP, Arrivals, WeightedNode

_RAISES = (Fraction(256), Fraction(16), Fraction(4), Fraction(2), Fraction(5, 4), Fraction(1))
_MOST_LISTED = 3000


def overcount(
    measure: SummableLanguage, weights: Sequence[Fraction], budget: Budget
) -> Fraction | None:
    """Return an upper bound on the mass from spanning trees, which is finite for low weights."""
    if not budget.seconds_left:
        return None
    waiting = 1 if measure.is_planar else measure.waiting
    codes = _Codes(measure.nodes(weights), measure.has_one_root, waiting)
    with suppress(DivergesError, TooCostlyError):
        return bound_sums([(codes.graphs,)], TermLimit(10**7, budget))[0].high
    return None


def small_masses(
    measure: SummableLanguage, weights: Sequence[Fraction], nodes: int, budget: Budget
) -> list[Fraction]:
    """Return the exact mass of each size from 1, up to ``nodes`` or as far as is quick."""
    rows = []
    with suppress(TooCostlyError):
        budget.spend()
        automaton, turn = measure.automaton.with_weights(weights), budget.within(1)
        rows = count(automaton, measure.roots, nodes, max_graphs=_MOST_LISTED, timeout=turn)
    exact = takewhile(lambda row: not isinstance(row.mass, Interval), rows)
    return [row.mass for row in exact if not isinstance(row.mass, Interval)]


def by_listing(
    measure: SummableLanguage, weights: Sequence[Fraction], budget: Budget
) -> tuple[Interval, int]:
    """Return bounds whose lower end is the mass up to some size, and that size.

    The larger graphs weigh little if higher weights still have a finite mass.
    """
    bounds = ((x, overcount(measure, [x * w for w in weights], budget)) for x in _RAISES)
    factor, most = next(((x, most) for x, most in bounds if most is not None), (1, None))
    mass, size = Interval(ZERO, most), 0
    for nodes in (8, 12, 16, 24, 48):
        masses = small_masses(measure, weights, nodes, budget)
        if len(masses) > size:
            low, size = sum(masses, ZERO), len(masses)
            mass = Interval(low, None if most is None else low + most / factor ** (size + 1))
        if size < nodes or mass.is_within(TOLERANCE):
            break
    return mass, size


class _Codes:
    """A graph as a spanning tree, with marks that say where the other edges go."""

    def __init__(self, nodes: list[WeightedNode], one_root: bool, waiting: int) -> None:
        self.nodes, self.one_root, self.waiting = nodes, one_root, max(waiting, 1)
        self.entries = [Arrivals(nodes, direction) for direction in (UP, DOWN)]
        self.joined = {q for node in nodes if len(node.sides[UP]) > 1 for q in node.sides[UP]}

    def graphs(self) -> Iterator[Term]:
        return self._onward([n for n in self.nodes if not (self.one_root and n.sides[UP])])

    def _edge(self, direction: int, state: str) -> Iterator[Term]:
        if not self.one_root or state in self.joined:
            # With many roots a mark opens or closes an edge; with one, the edge waits.
            yield (1 if self.one_root else 2), []
        for nodes in self.entries[direction].by_state[state].values():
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
