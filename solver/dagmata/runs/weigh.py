"""The weight of a graph: the sum, over its runs, of the product of their transitions' weights."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cmp_to_key, partial
from itertools import islice
from typing import NamedTuple

from dagmata.core.errors import InputError, OutOfTimeError, TooCostlyError
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget, TimeLimit
from dagmata.core.numbers import log_of
from dagmata.core.parallel import ordered_map
from dagmata.core.results import Membership, Result
from dagmata.dags.automaton import Automaton, Roots
from dagmata.dags.definition import node_weights
from dagmata.dags.graph import Graph
from dagmata.runs.dp.circuit import MAX_PRODUCTS, Circuit
from dagmata.runs.dp.posteriors import Posteriors, posteriors
from dagmata.runs.engines import Engine, checked_run, search
from dagmata.runs.long_numbers import compare, fraction_product, length, require_writable
from dagmata.runs.propagation import propagated
from dagmata.runs.query import NumberedRun, Pins, Query, Run

MAX_PLANAR_RUNS = 20_000
"""A planar automaton's runs on a graph that is no tree are summed one by one, up to this many."""

MAX_LISTED_STATES = 5_000_000
"""The most states in all the best runs of one graph, which need up to about 1.5 GB."""


class WeightedRun(NamedTuple):
    """A run and its exact weight (Definition 6)."""

    run: Run
    weight: Fraction

    @property
    def log_weight(self) -> float:
        """The natural logarithm of the weight."""
        return log_of(self.weight)


class Marginals(NamedTuple):
    """Posterior probabilities of each edge's states, and of each node's transitions by name."""

    edges: tuple[Mapping[str, float], ...]
    nodes: tuple[Mapping[str, float], ...]


@dataclass(frozen=True, slots=True)
class Weighing(Result):
    """A graph's weight. What was not asked for, or is unknown for ``reason``, is None.

    In a condition it is true when accepted and false when rejected, and raises when unknown.
    """

    id: str
    verdict: Membership
    log_weight: float | None
    runs: int | None = None
    weight: Fraction | None = None
    best: tuple[WeightedRun, ...] | None = None
    marginals: Marginals | None = None
    reason: str | None = None


class _Request(NamedTuple):
    exact: bool
    best: int
    marginals: bool
    max_products: int


def weigh(
    automaton: Automaton,
    graph: Graph,
    *,
    exact: bool = False,
    best: int = 0,
    marginals: bool = False,
    roots: Roots | str | None = None,
    pins: Pins | None = None,
    allow_cycles: bool = False,
    timeout: TimeLimit = DEFAULT_TIMEOUT,
    max_products: int = MAX_PRODUCTS,
) -> Weighing:
    """Weigh a graph. ``log_weight`` is ``-inf`` for a rejected one, and never underflows.

    ``exact`` adds the number of runs and the rational weight, ``best`` that many heaviest runs, and
    ``marginals`` the posteriors, which a graph of weight 0 lacks. A graph that needs more than
    ``max_products`` multiplications, or ``timeout`` seconds, is ``unknown``; the best runs of one
    that is only too wide still come, from MaxSAT. The other options are as in `recognize`.
    """
    if best < 0:
        raise InputError(f"best is a number of runs, not {best}")
    query = Query.of(automaton, graph, roots, pins, allow_cycles)
    request = _Request(exact, best, marginals, max_products)
    budget = Budget.of(timeout)
    try:
        result = _weigh(query, request, budget)
        if exact or best:
            weights = (run.weight for run in result.best or ())
            require_writable([result.runs or 0, result.weight or 0, *weights], budget)
        return result
    except TooCostlyError as error:
        return Weighing(query.graph.id, Membership.UNKNOWN, None, reason=str(error))


def weigh_all(
    automaton: Automaton,
    graphs: Iterable[Graph],
    *,
    exact: bool = False,
    best: int = 0,
    marginals: bool = False,
    roots: Roots | str | None = None,
    pins: Pins | None = None,
    allow_cycles: bool = False,
    timeout: TimeLimit = DEFAULT_TIMEOUT,
    max_products: int = MAX_PRODUCTS,
    jobs: int = 1,
) -> Iterator[Weighing]:
    """Stream `weigh` over graphs, in their order, on ``jobs`` cores. The limits are per graph."""
    weigh_one = partial(
        weigh,
        automaton,
        exact=exact,
        best=best,
        marginals=marginals,
        roots=roots,
        pins=pins,
        allow_cycles=allow_cycles,
        timeout=timeout,
        max_products=max_products,
    )
    return ordered_map(weigh_one, graphs, jobs)


def _weigh(query: Query, request: _Request, budget: Budget) -> Weighing:
    if query.order_matters():
        return _weigh_run_by_run(query, request, budget)
    propagator = propagated(query, budget)
    if propagator is None:
        return _rejected(query, request)
    try:
        circuit = Circuit(propagator, request.max_products)
    except TooCostlyError as error:
        if not request.best or query.automaton.is_planar or isinstance(error, OutOfTimeError):
            raise
        from dagmata.runs.heaviest import heaviest_runs

        heaviest = _best(query, heaviest_runs(propagator), request.best, budget)
        if not heaviest:
            return _rejected(query, request)
        return Weighing(query.graph.id, Membership.UNKNOWN, None, best=heaviest, reason=str(error))
    if not circuit.has_run:
        return _rejected(query, request)
    log_weight = circuit.log_weight()
    runs, weight = (circuit.count(), circuit.weight()) if request.exact else (None, None)
    best = marginals = None
    if request.best:
        most = _most_listed(query)
        if request.best > most and circuit.log_count() > math.log(most + 0.5):
            raise _too_many_listed(query)
        best = _best(query, circuit.runs(), request.best, budget)
    if request.marginals and log_weight > -math.inf:
        marginals = _named(query.automaton, *posteriors(circuit), budget)
    return Weighing(query.graph.id, Membership.ACCEPTED, log_weight, runs, weight, best, marginals)


def _rejected(query: Query, request: _Request) -> Weighing:
    runs, weight = (0, Fraction(0)) if request.exact else (None, None)
    best = () if request.best else None
    return Weighing(query.graph.id, Membership.REJECTED, -math.inf, runs, weight, best)


def _weigh_run_by_run(query: Query, request: _Request, budget: Budget) -> Weighing:
    found = list(islice(search(query, Engine.AUTO, budget), MAX_PLANAR_RUNS + 1))
    if len(found) > MAX_PLANAR_RUNS:
        raise TooCostlyError(f"a planar automaton has over {MAX_PLANAR_RUNS:,} runs on this graph")
    if not found:
        return _rejected(query, request)
    weighted = [_weighted(query, run, budget) for run in found]
    total = Fraction(0)
    for _, weight in weighted:
        budget.require_bits(length(total) + length(weight))
        total += weight
    result = Weighing(query.graph.id, Membership.ACCEPTED, log_of(total))
    if request.exact:
        result = replace(result, runs=len(found), weight=total)
    if request.best:
        result = replace(result, best=_heaviest_first(weighted, budget)[: request.best])
    if request.marginals and total:
        states: Posteriors = [defaultdict(float) for _ in query.graph.edges]
        transitions: Posteriors = [defaultdict(float) for _ in query.graph.labels]
        for run, (_, weight) in zip(found, weighted, strict=True):
            budget.require_bits(length(total) + length(weight))
            share = float(weight / total)
            taken = zip(states + transitions, (*run.states, *run.transitions), strict=True)
            for posterior, value in taken if weight else ():
                posterior[value] += share
        result = replace(result, marginals=_named(query.automaton, states, transitions, budget))
    return result


def _most_listed(query: Query) -> int:
    return max(1, MAX_LISTED_STATES // (len(query.graph.edges) + 1))


def _too_many_listed(query: Query) -> TooCostlyError:
    return TooCostlyError(f"at most {_most_listed(query):,} best runs of this graph can be listed")


def _best(
    query: Query, found: Iterable[NumberedRun], count: int, budget: Budget
) -> tuple[WeightedRun, ...]:
    most = _most_listed(query)
    runs = [_weighted(query, run, budget) for run in islice(found, min(count, most + 1))]
    if len(runs) > most:
        raise _too_many_listed(query)
    return _heaviest_first(runs, budget)


def _heaviest_first(runs: Iterable[WeightedRun], budget: Budget) -> tuple[WeightedRun, ...]:
    def lighter(a: WeightedRun, b: WeightedRun) -> int:
        return compare(budget, b.weight, a.weight)

    return tuple(sorted(runs, key=cmp_to_key(lighter)))


def _weighted(query: Query, found: NumberedRun, budget: Budget) -> WeightedRun:
    budget.spend(1 + len(query.graph.labels) // 4)
    automaton = query.automaton
    run = checked_run(query, found)
    if automaton.is_planar:
        factors = [automaton.transitions[position].weight for position in found.transitions]
    else:
        weights = node_weights(automaton, query.graph, run)
        factors = list(weights if automaton.is_plain else budget.each(weights))
    return WeightedRun(run, fraction_product(factors, budget))


def _named(
    automaton: Automaton, states: Posteriors, transitions: Posteriors, budget: Budget
) -> Marginals:
    def name(found: Posteriors, names: tuple[str, ...]) -> tuple[dict[str, float], ...]:
        return tuple(
            {names[n]: min(1.0, float(p[n])) for n in sorted(p)} for p in budget.each(found)
        )

    return Marginals(name(states, automaton.states), name(transitions, automaton.names))
