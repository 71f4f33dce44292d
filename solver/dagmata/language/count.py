"""Graphs, runs and mass by size: exact where the limits allow, else between stated bounds."""

from contextlib import nullcontext
from dataclasses import dataclass, replace
from fractions import Fraction
from math import ceil, floor, inf
from typing import TypeVar, Unpack

from dagmata.core.errors import TooCostlyError
from dagmata.core.intervals import ANYTHING, Interval
from dagmata.core.limits import DEFAULT_TIMEOUT, TimeLimit
from dagmata.core.results import NoTruthValue
from dagmata.dags.automaton import Automaton, Roots
from dagmata.language.bounded import BoundedLanguage, RuleWeights, horizons
from dagmata.language.limits import Limits, require_bound
from dagmata.language.polynomial import Polynomial, constant_of

_Exact = TypeVar("_Exact", int, Fraction)

_FEWEST_STEPS_FOR_A_TURN = 1000
_NEARLY_LINEAR = 1.2
_HORIZONS_IN_A_STRIDE = 4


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
    timeout: TimeLimit = DEFAULT_TIMEOUT,
    **limits: Unpack[Limits],
) -> list[SizeCount]:
    """Count the graphs, runs and mass of each size from 1 to ``max_nodes``.

    Graphs are listed only where the recurrence is not known to be exact, and at most
    ``max_graphs`` of them. Past that or ``timeout`` seconds, the amounts are `Interval`.
    ``max_degree`` limits the edges at one node, and ``progress`` is told of the graphs listed.

    >>> from dagmata import parse_automaton
    >>> pairs = parse_automaton("{} -[a]-> {p, p}\\n{p} -[x]-> {} @ 1/2\\n{p} -[y]-> {}")
    >>> count(pairs, "single", 3)[-1]
    SizeCount(nodes=3, graphs=3, runs=3, mass=Fraction(7, 4), reason=None)
    """
    max_nodes = require_bound(max_nodes)
    language = BoundedLanguage(automaton, roots, max_nodes, timeout=timeout, **limits)
    rows: dict[int, SizeCount] = {}
    reason = None
    try:
        _fill(rows, language, max_nodes)
    except TooCostlyError as error:
        reason = str(error)
    rows.update({n: replace(row, reason=reason) for n, row in rows.items() if not row.is_exact})
    unknown = ANYTHING, ANYTHING, ANYTHING, reason
    return [rows[n] if n in rows else SizeCount(n, *unknown) for n in range(1, max_nodes + 1)]


def mass_by_size(
    automaton: Automaton,
    roots: Roots | str | None = None,
    max_nodes: int | None = None,
    *,
    timeout: TimeLimit = DEFAULT_TIMEOUT,
    **limits: Unpack[Limits],
) -> dict[int, Polynomial]:
    """Return the exact mass of each size that has a graph, as a polynomial in the weights.

    Variable i is the weight of transition i. The weights of repeats follow, transition by
    transition, inputs first. Past a limit, given as for `count`, this raises `TooCostlyError`.
    """
    max_nodes = require_bound(max_nodes)
    language = BoundedLanguage(automaton, roots, max_nodes, timeout=timeout, **limits)
    masses = language.masses(language.rules.formulas, max_nodes)
    return {nodes: Polynomial.of(mass) for nodes, mass in enumerate(masses) if mass}


def _fill(rows: dict[int, SizeCount], language: BoundedLanguage, max_nodes: int) -> None:
    """Add bounds and then exact rows, so that all found so far stands when a limit is met.

    Either the recurrence or the listing may use up all the time, so they take turns by steps.
    """
    budget = language.budget
    # Where the recurrence gives only bounds, listing goes on after it has passed a limit.
    with nullcontext() if language.is_count_exact else budget.attempt():
        pending, steps_per_size = list(horizons(max_nodes)) * language.has_recurrence, 0.0
        while pending:
            horizon = pending.pop(0)
            language.budget = turn = budget.part(inf)
            rows.update(_from_recurrence(language, horizon, rows))
            if language.is_count_exact and turn.spent / horizon < _NEARLY_LINEAR * steps_per_size:
                # The many turns would take twice as long as the last one.
                del pending[: (len(pending) - 1) % _HORIZONS_IN_A_STRIDE]
            steps_per_size = turn.spent / horizon
            if turn.spent > _FEWEST_STEPS_FOR_A_TURN and horizon < max_nodes:
                with budget.attempt(turn.spent) as language.budget:
                    _list(rows, language, horizon)
    language.budget = budget
    _list(rows, language, max_nodes)


def _list(rows: dict[int, SizeCount], language: BoundedLanguage, max_nodes: int) -> None:
    for nodes in range(1, max_nodes + 1):
        if nodes not in rows or not rows[nodes].is_exact:
            runs = int(sum(language.listed_mass(nodes).terms.values()))
            mass = constant_of(language.listed_mass_at(nodes, language.rules.weights()))
            rows[nodes] = SizeCount(nodes, len(language.listed(nodes)), runs, mass)


def _from_recurrence(
    language: BoundedLanguage, max_nodes: int, known: dict[int, SizeCount]
) -> dict[int, SizeCount]:
    """Return a row for each size that has no exact one yet."""
    weights = language.rules.weights()
    ones = [1] * len(weights)
    is_exact = language.are_bounds_exact(max_nodes)

    def between(values: RuleWeights) -> list[tuple[Fraction, Fraction]]:
        least = language.least_masses(values, max_nodes)
        most = least if is_exact else language.most_masses(values, max_nodes)
        return list(zip(least, most, strict=True))

    runs = between(ones)
    masses = runs if weights == ones else between(weights)
    fewest, graphs = [ceil(least) for least, _ in runs], None
    if not language.symmetry.is_unambiguous:
        graphs = language.graph_counts(max_nodes)
        fewest = graphs or language.fewest_graphs(max_nodes)
    rows = {}
    for nodes in range(1, max_nodes + 1):
        if nodes in known and known[nodes].is_exact:
            continue
        least, most = ceil(runs[nodes][0]), floor(runs[nodes][1])
        number = graphs[nodes] if graphs else _amount(fewest[nodes], most)
        rows[nodes] = SizeCount(nodes, number, _amount(least, most), _amount(*masses[nodes]))
    return rows


def _amount(least: _Exact, most: _Exact) -> _Exact | Interval:
    return least if least is most or least == most else Interval(Fraction(least), Fraction(most))
