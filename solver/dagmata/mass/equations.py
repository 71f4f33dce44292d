"""Infinite sums that are defined in terms of each other, and bounds on their values."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any

from dagmata.core.errors import OutOfTimeError, TooCostlyError
from dagmata.core.intervals import ZERO, Interval
from dagmata.core.limits import Budget
from dagmata.core.numbers import rounded
from dagmata.language.polynomial import bits_of
from dagmata.mass.newton import Equations, Point, least_solution

Sum = tuple[Any, ...]
"""A function that yields terms, followed by its arguments."""
Term = tuple[Fraction | int, Sequence[Sum]]
"""A positive number times some sums."""

UNSURE: Sum = ("between 0 and 1",)
UNKNOWN: Sum = ("between 0 and infinity",)

_LONGEST = 4000


class DivergesError(Exception):
    """A lower bound on a sum that was asked for is infinite."""


class TermLimit:
    """A limit on the terms that are written down, and on time."""

    def __init__(self, terms: int, budget: Budget) -> None:
        self.left = terms
        self.budget = budget

    def spend(self, terms: int = 1) -> None:
        self.budget.spend()
        self.left -= terms
        if self.left < 0:
            raise TooCostlyError("the equations for the mass are too large")


def bound_sums(targets: Sequence[Sum], allowance: TermLimit) -> list[Interval]:
    """Bound each sum, or raise `DivergesError`. What the allowance leaves out is unknown."""
    system: dict[Sum, list[Term]] = {UNSURE: [], UNKNOWN: []}
    queue = list(targets)
    for name in queue:
        if name not in system:
            terms = system[name] = []
            try:
                allowance.spend()
                for term in name[0](*name[1:]):
                    terms.append(term)
                    queue += term[1]
                allowance.spend(len(terms))
            except OutOfTimeError:
                raise
            except TooCostlyError:
                terms.append((1, [UNKNOWN]))
    number = {name: index for index, name in enumerate(system)}
    equations = [[(c, [number[s] for s in sums]) for c, sums in terms] for terms in system.values()]
    wanted = [number[target] for target in targets]
    solved: dict[Equations, tuple[Point | None, Point | None]] = {}

    def solve(part: Equations) -> tuple[Point | None, Point | None]:
        if part not in solved:
            solved[part] = least_solution(part, allowance.budget)
        return solved[part]

    lows = _bounds(equations, wanted, False, solve, allowance.budget)
    if None in lows:
        raise DivergesError
    equations[:2] = [[(1, [])], [(1, [])]]
    highs = _bounds(equations, wanted, True, solve, allowance.budget)
    return [Interval(low or ZERO, high) for low, high in zip(lows, highs, strict=True)]


def _bounds(
    equations: list[list[tuple[Fraction | int, list[int]]]],
    wanted: list[int],
    upper: bool,
    solve: Callable[[Equations], tuple[Point | None, Point | None]],
    budget: Budget,
) -> list[Fraction | None]:
    """Return one bound on each wanted unknown, None for infinity; unknown 1 is `UNKNOWN`."""
    rank = _positive(equations)
    live = {i: [term for term in equations[i] if all(j in rank for j in term[1])] for i in rank}
    values: dict[int, Fraction | None] = {}
    for component in _components(wanted, lambda i: (j for _, js in live.get(i, ()) for j in js)):
        budget.spend()
        local = {
            i: place
            for place, i in enumerate(
                sorted((i for i in component if i in rank), key=rank.__getitem__)
            )
        }
        polynomials = [_substituted(live[i], local, values, budget) for i in local]
        point: Sequence[Fraction] | None = None
        if (
            1 not in local
            and (part := tuple(filter(None, polynomials)))
            and len(part) == len(local)
        ):
            constant = not any(unknowns for _, unknowns in part[0])
            point = [part[0][0][0]] if constant else solve(part)[upper]
        for i, place in local.items():
            values[i] = _shortened(point[place], upper) if point else None
    return [values.get(i, ZERO) for i in wanted]


def _shortened(value: Fraction, up: bool) -> Fraction:
    """Keep a value exact unless it has grown too long to be worth it."""
    return value if value.denominator.bit_length() < _LONGEST else rounded(value, up, 128)


def _substituted(
    terms: list[tuple[Fraction | int, list[int]]],
    local: dict[int, int],
    values: dict[int, Fraction | None],
    budget: Budget,
) -> tuple[tuple[Fraction, tuple[int, ...]], ...] | None:
    """Put in the values that are known; None if one of them is infinite."""
    merged: dict[tuple[int, ...], Fraction] = defaultdict(Fraction)
    for factor, unknowns in terms:
        for unknown in unknowns:
            if unknown not in local:
                if (value := values[unknown]) is None:
                    return None
                budget.require_bits(bits_of(factor) + bits_of(value))
                factor *= value
        merged[tuple(sorted(local[i] for i in unknowns if i in local))] += factor
    return tuple((factor, unknowns) for unknowns, factor in merged.items())


def _positive(equations: list[list[tuple[Fraction | int, list[int]]]]) -> dict[int, int]:
    """Number the unknowns that are not 0, each after those of one of its terms."""
    missing: list[int] = []
    users = defaultdict(list)
    queue = []
    for owner, terms in enumerate(equations):
        for _, unknowns in terms:
            for unknown in set(unknowns):
                users[unknown].append((len(missing), owner))
            missing.append(len(set(unknowns)))
            queue += [] if unknowns else [owner]
    rank: dict[int, int] = {}
    for unknown in queue:
        if unknown not in rank:
            rank[unknown] = len(rank)
            for term, owner in users[unknown]:
                missing[term] -= 1
                queue += [] if missing[term] else [owner]
    return rank


def _components(starts: list[int], needs: Callable[[int], Iterable[int]]) -> Iterator[set[int]]:
    """Yield the sets of unknowns that depend on each other, each after those that it needs."""
    import networkx

    graph = networkx.DiGraph()
    graph.add_nodes_from(queue := list(starts))
    for unknown in queue:
        needed = set(needs(unknown))
        queue += (other for other in needed if other not in graph)
        graph.add_edges_from((unknown, other) for other in needed)
    condensed = networkx.condensation(graph)
    for component in reversed(list(networkx.topological_sort(condensed))):
        yield condensed.nodes[component]["members"]
