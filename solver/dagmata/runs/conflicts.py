"""A minimal set of nodes that no states satisfy together, from an unsatisfiable core."""

from collections.abc import Collection, Iterator

from dagmata.core.errors import TooCostlyError
from dagmata.core.limits import Budget
from dagmata.dags.graph import Graph
from dagmata.runs.encoding import to_cnf
from dagmata.runs.propagation import Propagator
from dagmata.runs.query import Query
from dagmata_encodings.run_problem import NodeConstraint, RunProblem


def minimal_conflict(
    query: Query, propagator: Propagator, budget: Budget
) -> tuple[list[int], bool]:
    """Return conflicting nodes, and whether there was time to make them minimal.

    The query must have no run, and ``propagator`` must be fresh.
    """
    from dagmata.backends.sat import SatSolver

    needed: list[int] = []
    untested: list[int] = []
    try:
        for region in _regions(query, propagator):
            encoding = to_cnf(query, _relaxable(query, propagator, region, budget), budget, True)
            guards = encoding.guards
            with SatSolver(encoding.formula, budget) as solver:
                if solver.solve(list(guards.values())):
                    continue
                untested = list(region)
                while True:
                    core = set(solver.core())
                    untested = [node for node in untested if guards[node] in core]
                    while untested and solver.solve([guards[n] for n in needed + untested[:-1]]):
                        needed.append(untested.pop())
                    if not untested:
                        return needed, True
                    untested.pop()
    except TooCostlyError:
        return needed + untested, False
    raise AssertionError(f"a bug in dagmata: rejected graph {query.graph.id} has a run")


def _regions(query: Query, propagator: Propagator) -> Iterator[Collection[int]]:
    """Yield growing sets of nodes around where propagation failed, ending with all of them."""
    graph = query.graph
    failed = not (propagator.propagate() and propagator.propagate_matchings())
    if failed and not query.order_matters():
        nearest = _by_distance(graph, propagator.stuck)
        size = 4
        while size < len(nearest):
            yield nearest[:size]
            size *= 4
    yield range(len(graph.labels))


def _by_distance(graph: Graph, start: tuple[int, ...]) -> list[int]:
    order, seen = list(dict.fromkeys(start)), set(start)
    for node in order:
        for edge in graph.incoming[node] + graph.outgoing[node]:
            order += (end for end in graph.edges[edge] if end not in seen)
            seen.update(graph.edges[edge])
    return order


def _relaxable(
    query: Query, propagator: Propagator, region: Collection[int], budget: Budget
) -> RunProblem:
    # An edge must keep the states of either end, since the other end may be switched off.
    graph, signatures, index = query.graph, propagator.signatures, propagator.index
    domains = [0] * len(graph.edges)
    for node in region:
        for edge in graph.incoming[node]:
            domains[edge] |= signatures[node].inputs.states
        for edge in graph.outgoing[node]:
            domains[edge] |= signatures[node].outputs.states
    for edge, state in query.pins.items():
        domains[edge] = index.bits[state]

    def nodes() -> Iterator[NodeConstraint]:
        for node in region:
            budget.spend()
            options = index.options_of(signatures[node], signatures[node].every)
            yield NodeConstraint(node, graph.incoming[node], graph.outgoing[node], options)

    return RunProblem([index.members[domain or 1] for domain in domains], nodes())
