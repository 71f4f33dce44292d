"""Graphs, runs and mass by size: exact where the limits allow, else between stated bounds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from math import ceil, floor
from typing import TypeVar

from dagmata.core.errors import TooCostlyError
from dagmata.core.intervals import ANYTHING, Interval
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget, Progress, TimeLimit
from dagmata.core.results import NoTruthValue
from dagmata.dags.automaton import Automaton, Roots
from dagmata.language.bounded import BoundedLanguage, Weights, horizons
from dagmata.language.limits import MAX_GRAPHS, Limits, require_bound
from dagmata.language.polynomial import Polynomial

Amount = TypeVar("Amount", int, Fraction)


@dataclass(frozen=True)
class SizeCount(NoTruthValue):
    """The graphs with one number of nodes. Where any amount is `Interval`, ``reason`` says why."""

    _test_instead = "graphs, runs, mass or is_exact"

    nodes: int
    graphs: int | Interval
    runs: int | Interval
    mass: Fraction | Interval
    reason: str | None = None

    @property
    def is_exact(self) -> bool:
        """Whether all three amounts are numbers."""
        return Interval not in (type(self.graphs), type(self.runs), type(self.mass))


def count(
    automaton: Automaton,
    roots: Roots | str | None = None,
    max_nodes: int | None = None,
    *,
    max_degree: int | None = None,
    max_graphs: int = MAX_GRAPHS,
    timeout: TimeLimit = DEFAULT_TIMEOUT,
    progress: Progress = None,
) -> list[SizeCount]:
    """Count the graphs, runs and mass of each size from 1 to ``max_nodes``.

    Graphs are listed only where the recurrence is not known to be exact, and at most
    ``max_graphs`` of them. Past that or the time limit, the amounts are `Interval`.

    >>> from dagmata import parse_automaton
    >>> pairs = parse_automaton("{} -[a]-> {p, p}\\n{p} -[x]-> {} @ 1/2\\n{p} -[y]-> {}")
    >>> count(pairs, "single", 3)[-1]
    SizeCount(nodes=3, graphs=3, runs=3, mass=Fraction(7, 4), reason=None)
    """
    max_nodes = require_bound(max_nodes)
    limits = Limits(Budget.of(timeout), max_graphs, progress)
    return list(
        _counts(BoundedLanguage(automaton, roots, max_degree, limits, max_nodes), max_nodes)
    )


def mass_by_size(
    automaton: Automaton,
    roots: Roots | str | None = None,
    max_nodes: int | None = None,
    *,
    max_degree: int | None = None,
    max_graphs: int = MAX_GRAPHS,
    timeout: TimeLimit = DEFAULT_TIMEOUT,
) -> dict[int, Polynomial]:
    """Return the exact mass of each size that has a graph, as a polynomial in the weights.

    Variable i is the weight of transition i. The weights of repeats follow, transition by
    transition, inputs first. Past a limit this raises `TooCostlyError`.
    """
    max_nodes = require_bound(max_nodes)
    limits = Limits(Budget.of(timeout), max_graphs)
    language = BoundedLanguage(automaton, roots, max_degree, limits, max_nodes)
    masses = language.masses(language.rules.formulas, max_nodes)
    return {nodes: Polynomial.of(mass) for nodes, mass in enumerate(masses) if mass}


def _counts(language: BoundedLanguage, max_nodes: int) -> Iterator[SizeCount]:
    limits = language.limits
    rows: list[SizeCount] = []
    failure = None
    if language.has_recurrence:
        # Bounds come first, with half of the time, since listing may use up all that it gets.
        if not language.is_count_exact:
            language.allow(limits.budget.share(0.5))
        try:
            for horizon in horizons(max_nodes):
                rows = _from_recurrence(language, horizon)
        except TooCostlyError as error:
            failure = str(error) if language.is_count_exact else None
        language.limits = limits
    unknown = ANYTHING, ANYTHING, ANYTHING
    for nodes in range(1, max_nodes + 1):
        row = rows[nodes - 1] if nodes <= len(rows) else SizeCount(nodes, *unknown, failure)
        if failure is None and not row.is_exact:
            try:
                row = _from_listing(language, nodes)
            except TooCostlyError as error:
                failure = str(error)
        yield row if row.reason or row.is_exact else replace(row, reason=failure)


def _from_listing(language: BoundedLanguage, nodes: int) -> SizeCount:
    total = language.listed_mass(nodes)
    mass = Polynomial.of(language.listed_mass_at(nodes, language.rules.weights())).constant
    return SizeCount(nodes, len(language.listed(nodes)), int(sum(total.terms.values())), mass)


def _from_recurrence(language: BoundedLanguage, max_nodes: int) -> list[SizeCount]:
    weights = language.rules.weights()
    ones = [1] * len(weights)

    def between(values: Weights) -> list[tuple[Fraction, Fraction]]:
        least = language.least_masses(values, max_nodes)
        most = least if language.is_recurrence_exact else language.most_masses(values, max_nodes)
        return list(zip(least, most, strict=True))

    runs = between(ones)
    masses = runs if weights == ones else between(weights)
    fewest = [ceil(least) for least, _ in runs]
    if not language.symmetry.is_unambiguous:
        fewest = language.fewest_graphs(max_nodes)
    rows = []
    for nodes in range(1, max_nodes + 1):
        least, most = ceil(runs[nodes][0]), floor(runs[nodes][1])
        amounts = _amount(fewest[nodes], most), _amount(least, most), _amount(*masses[nodes])
        rows.append(SizeCount(nodes, *amounts))
    return rows


def _amount(least: Amount, most: Amount) -> Amount | Interval:
    return least if least == most else Interval(Fraction(least), Fraction(most))
