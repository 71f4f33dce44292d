"""The weight of a graph: the sum, over its runs, of the product of their transitions' weights."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cmp_to_key, partial
from itertools import islice
from typing import Any, NamedTuple

from dagmata.core.errors import InputError, OutOfTimeError, TooCostlyError
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget, TimeLimit
from dagmata.core.numbers import log_of
from dagmata.core.parallel import Jobs, ordered_map
from dagmata.core.results import Membership, Result
from dagmata.dags.automaton import Automaton, Roots
from dagmata.dags.definition import node_weights
from dagmata.dags.graph import Graph
from dagmata.runs.dp.circuit import MAX_PRODUCTS, Circuit
from dagmata.runs.dp.direct import direct_log_weight
from dagmata.runs.dp.network import Network
from dagmata.runs.dp.posteriors import Posteriors, posteriors
from dagmata.runs.dp.ranking import ranked_runs
from dagmata.runs.engines import Engine, checked_run, search
from dagmata.runs.long_numbers import compare, fraction_product, length, require_writable
from dagmata.runs.propagation import Propagator, started
from dagmata.runs.query import NumberedRun, Pins, Query, Run

MAX_PLANAR_RUNS = 20_000
"""A planar automaton's runs on a graph that is no tree are summed one by one, up to this many."""

MAX_LISTED_STATES = 5_000_000
"""The most states in all the best runs of one graph, which need up to about 1.5 GB."""

_FEW_NODES = 1000
_FEW_PRODUCTS = 200_000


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
    weigher = _Weigher(query, Budget.of(timeout), exact, best, marginals)
    try:
        result = weigher.run_by_run() if query.order_matters() else weigher.by_circuit(max_products)
        if exact or best:
            weights = (run.weight for run in result.best or ())
            require_writable([result.runs or 0, result.weight or 0, *weights], weigher.budget)
        return result
    except TooCostlyError as error:
        return Weighing(query.graph.id, Membership.UNKNOWN, None, reason=str(error))


def weigh_all(
    automaton: Automaton,
    graphs: Iterable[Graph],
    *,
    timeout: TimeLimit = DEFAULT_TIMEOUT,
    jobs: Jobs = 1,
    **options: Any,
) -> Iterator[Weighing]:
    """Stream `weigh`, with its options, over graphs in their order, on ``jobs`` cores.

    The limits are per graph.
    """
    return ordered_map(partial(weigh, automaton, timeout=timeout, **options), graphs, jobs)


class _Weigher(NamedTuple):
    """A query, its budget, and what is asked for besides the log weight."""

    query: Query
    budget: Budget
    exact: bool
    best: int
    marginals: bool

    def by_circuit(self, max_products: int) -> Weighing:
        automaton, graph = self.query.automaton, self.query.graph
        propagator = started(self.query, self.budget)
        if propagator is None:
            return self._rejected()
        log_weight, circuit = self._unpropagated(propagator, max_products)
        if log_weight is not None and not self._needs_circuit():
            return Weighing(graph.id, Membership.ACCEPTED, log_weight)
        if not (circuit or propagator.propagate()):
            return self._rejected()
        try:
            circuit = circuit or Circuit(
                Network(propagator, max_products), max_products, self.budget
            )
        except TooCostlyError as error:
            if not self.best or automaton.is_planar or isinstance(error, OutOfTimeError):
                raise
            from dagmata.runs.heaviest import heaviest_runs

            if found := self._best(heaviest_runs(propagator)):
                return Weighing(graph.id, Membership.UNKNOWN, None, best=found, reason=str(error))
            return self._rejected()
        log_weight = circuit.log_weight() if log_weight is None else log_weight
        if log_weight == -math.inf and circuit.log_count() == -math.inf:
            return self._rejected()
        runs, weight = (circuit.count(), circuit.weight()) if self.exact else (None, None)
        best = self._best(ranked_runs(circuit), circuit) if self.best else None
        marginals = None
        if self.marginals and log_weight > -math.inf:
            marginals = self._named(*posteriors(circuit))
        return Weighing(graph.id, Membership.ACCEPTED, log_weight, runs, weight, best, marginals)

    def _needs_circuit(self) -> bool:
        return bool(self.exact or self.best or self.marginals)

    def _unpropagated(
        self, propagator: Propagator, max_products: int
    ) -> tuple[float | None, Circuit | None]:
        """Try without propagation, which for a sentence's graph costs more than it saves."""
        log_weight, limit = None, min(max_products, _FEW_PRODUCTS)
        if len(propagator.signatures) <= _FEW_NODES:
            try:
                network = Network(propagator, limit, padded=True)
                log_weight = direct_log_weight(network, max_products, self.budget)
                if log_weight is None or self._needs_circuit():
                    return log_weight, Circuit(network, limit, self.budget)
            except TooCostlyError:
                # This raises again if it was the budget that ran out.
                self.budget.spend(0)
        return log_weight, None

    def run_by_run(self) -> Weighing:
        graph, budget = self.query.graph, self.budget
        found = list(islice(search(self.query, Engine.AUTO, budget), MAX_PLANAR_RUNS + 1))
        if len(found) > MAX_PLANAR_RUNS:
            raise TooCostlyError(
                f"a planar automaton has over {MAX_PLANAR_RUNS:,} runs on this graph"
            )
        if not found:
            return self._rejected()
        weighted = list(map(self._weighted, found))
        total = Fraction(0)
        for _, part in weighted:
            budget.require_bits(length(total) + length(part))
            total += part
        runs, weight = (len(found), total) if self.exact else (None, None)
        best = self._heaviest_first(weighted)[: self.best] if self.best else None
        marginals = None
        if self.marginals and total:
            states: Posteriors = [defaultdict(float) for _ in graph.edges]
            transitions: Posteriors = [defaultdict(float) for _ in graph.labels]
            for run, (_, part) in zip(found, weighted, strict=True):
                budget.require_bits(length(total) + length(part))
                share = float(part / total)
                taken = zip(states + transitions, (*run.states, *run.transitions), strict=True)
                for posterior, value in taken if part else ():
                    posterior[value] += share
            marginals = self._named(states, transitions)
        return Weighing(graph.id, Membership.ACCEPTED, log_of(total), runs, weight, best, marginals)

    def _rejected(self) -> Weighing:
        runs, weight = (0, Fraction(0)) if self.exact else (None, None)
        best = () if self.best else None
        return Weighing(self.query.graph.id, Membership.REJECTED, -math.inf, runs, weight, best)

    def _best(
        self, found: Iterable[NumberedRun], circuit: Circuit | None = None
    ) -> tuple[WeightedRun, ...]:
        most = max(1, MAX_LISTED_STATES // (len(self.query.graph.edges) + 1))
        # A circuit can tell that it has too many runs before any is listed.
        if self.best <= most or circuit is None or circuit.log_count() <= math.log(most + 0.5):
            runs = list(map(self._weighted, islice(found, min(self.best, most + 1))))
            if len(runs) <= most:
                return self._heaviest_first(runs)
        raise TooCostlyError(f"at most {most:,} best runs of this graph can be listed")

    def _heaviest_first(self, runs: list[WeightedRun]) -> tuple[WeightedRun, ...]:
        by_value = cmp_to_key(partial(compare, self.budget))
        return tuple(sorted(runs, key=lambda run: by_value(run.weight), reverse=True))

    def _weighted(self, found: NumberedRun) -> WeightedRun:
        automaton, graph, budget = self.query.automaton, self.query.graph, self.budget
        budget.spend(1 + len(graph.labels) // 4)
        run = checked_run(self.query, found)
        if automaton.is_planar:
            factors = [automaton.transitions[position].weight for position in found.transitions]
        else:
            weights = node_weights(automaton, graph, run)
            factors = list(weights if automaton.is_plain else budget.each(weights))
        return WeightedRun(run, fraction_product(factors, budget))

    def _named(self, states: Posteriors, transitions: Posteriors) -> Marginals:
        def name(found: Posteriors, names: tuple[str, ...]) -> tuple[dict[str, float], ...]:
            each = self.budget.each(found)
            return tuple({names[n]: min(1.0, float(p[n])) for n in sorted(p)} for p in each)

        automaton = self.query.automaton
        return Marginals(name(states, automaton.states), name(transitions, automaton.names))
