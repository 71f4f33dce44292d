"""Infinite sums that are defined in terms of each other, and bounds on their values."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache, partial, reduce
from operator import add
from typing import Any

from dagmata.core.components import strong_components
from dagmata.core.intervals import ZERO, Interval
from dagmata.core.limits import Budget
from dagmata.core.numbers import rounded
from dagmata.core.reachability import forward_chain
from dagmata.mass.newton import Equations, Point, RightSide, newton_bounds

Sum = tuple[Any, ...]
"""A function that yields terms, followed by its arguments."""
Term = tuple[Fraction | int, Sequence[Sum]]
"""A positive number times some sums."""
_NumberedTerms = list[tuple[Fraction | int, list[int]]]

UNSURE: Sum = ("between 0 and 1",)
UNKNOWN: Sum = ("between 0 and infinity",)

_MOST_EXACT_BITS = 4000


class DivergesError(Exception):
    """A lower bound on a sum that was asked for is infinite."""


def bound_sums(targets: Sequence[Sum], writing: Budget, budget: Budget) -> list[Interval]:
    """Bound each sum, or raise `DivergesError`.

    The equations are written within ``writing``, a part of the budget. Those that it leaves
    unfinished still give lower bounds.
    """
    system: dict[Sum, list[Term]] = {UNSURE: [], UNKNOWN: []}
    queue, finished = list(targets), set(system)
    with budget.attempt():
        for name in queue:
            if name not in system:
                terms = system[name] = []
                for term in name[0](*name[1:]):
                    terms.append(term)
                    queue += term[1]
                finished.add(name)
                writing.spend(1 + len(terms))
    for name in dict.fromkeys(name for name in queue if name not in finished):
        system.setdefault(name, []).append((1, [UNKNOWN]))

    number = {name: index for index, name in enumerate(system)}
    equations = [[(c, [number[s] for s in sums]) for c, sums in terms] for terms in system.values()]
    wanted = [number[target] for target in targets]
    # Many components are alike, or are the same for both bounds.
    solve = cache(partial(newton_bounds, budget=budget))
    lows = _one_bound(equations, wanted, False, solve, budget)
    if None in lows:
        raise DivergesError
    equations[number[UNSURE]] = [(1, [])]
    equations[number[UNKNOWN]] = [(1, []), (1, [number[UNKNOWN]])]
    highs = _one_bound(equations, wanted, True, solve, budget)
    return [Interval(low or ZERO, high) for low, high in zip(lows, highs, strict=True)]


def _one_bound(
    equations: list[_NumberedTerms],
    wanted: list[int],
    upper: bool,
    solve: Callable[[Equations], tuple[Point | None, Point | None]],
    budget: Budget,
) -> list[Fraction | None]:
    """Return a lower or an upper bound on each wanted unknown; None stands for infinity."""
    positive = _without_zeros(equations, budget)
    values: dict[int, Fraction | None] = {}
    for component in _components(positive, wanted, budget):
        places = {unknown: place for place, unknown in enumerate(component)}
        sides = [_substituted(positive[unknown], places, values, budget) for unknown in component]
        point = solve(tuple(sides))[upper] if all(sides) else None
        for unknown, place in places.items():
            value = point[place] if point else None
            if value and value.denominator.bit_length() >= _MOST_EXACT_BITS:
                value = rounded(value, upper, 128)
            values[unknown] = value
    return [values.get(unknown, ZERO) for unknown in wanted]


def _without_zeros(equations: list[_NumberedTerms], budget: Budget) -> dict[int, _NumberedTerms]:
    """Keep the unknowns and terms that are not 0; each unknown follows those of its first term."""
    terms = [(owner, term) for owner, own in enumerate(equations) for term in own]
    budget.spend(len(terms))
    rules = {index: (term[1], (owner,)) for index, (owner, term) in enumerate(terms)}
    positive: dict[int, _NumberedTerms] = {}
    for owner, term in map(terms.__getitem__, forward_chain(rules).rules):
        positive.setdefault(owner, []).append(term)
    return positive


def _components(
    equations: dict[int, _NumberedTerms], wanted: list[int], budget: Budget
) -> Iterator[list[int]]:
    """Yield the strongly connected components that are needed, each after those that it needs."""
    queue = [unknown for unknown in wanted if unknown in equations]
    seen, needs = set(queue), list[tuple[int, int]]()
    for unknown in budget.each(queue):
        needed = {other for _, unknowns in equations[unknown] for other in unknowns}
        queue += (other for other in needed if other not in seen)
        seen |= needed
        needs += ((unknown, other) for other in needed)
    rank = {unknown: place for place, unknown in enumerate(equations)}
    for component in strong_components(needs, queue):
        yield sorted(component, key=rank.__getitem__)


def _substituted(
    terms: _NumberedTerms,
    places: dict[int, int],
    values: dict[int, Fraction | None],
    budget: Budget,
) -> RightSide:
    """Put in the values from outside a component. If one is infinite, return no terms."""
    budget.spend(1 + len(terms))
    # Reducing a fraction costs more than all else, so terms are first summed by denominator.
    merged: dict[tuple[int, ...], dict[int, int]] = defaultdict(lambda: defaultdict(int))
    for factor, unknowns in terms:
        numerator, denominator = factor.numerator, factor.denominator
        inner = []
        for unknown in unknowns:
            if unknown in places:
                inner.append(places[unknown])
            elif (value := values[unknown]) is None:
                return ()
            else:
                numerator, denominator = (
                    numerator * value.numerator,
                    denominator * value.denominator,
                )
                if (bits := numerator.bit_length() + denominator.bit_length()) > _MOST_EXACT_BITS:
                    budget.require_bits(bits // 2)
        merged[tuple(sorted(inner))][denominator] += numerator
    return tuple(
        (reduce(add, map(Fraction, parts.values(), parts)), unknowns)
        for unknowns, parts in merged.items()
    )
