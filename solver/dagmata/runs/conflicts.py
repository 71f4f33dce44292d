"""A minimal set of nodes that no states satisfy together."""

from collections.abc import Collection, Iterator

from dagmata.core.errors import TooCostlyError
from dagmata.dags.graph import Graph
from dagmata.runs.encoding import run_problem, to_cnf
from dagmata.runs.propagation import Propagator
from dagmata_encodings.run_problem import RunProblem

_MOST_NEIGHBOURS = 30


def minimal_conflict(propagator: Propagator) -> tuple[list[int], bool]:
    """Return conflicting nodes, and whether they were made minimal before a limit was reached.

    The query must have no run, and ``propagator`` must be fresh. Unless the conflict is at one
    node, the method is deletion from an unsatisfiable core, which each refutation shrinks further.
    """
    needed: list[int] = []
    untested: list[int] = []
    try:
        if local := _local_conflict(propagator):
            return local, True
        from dagmata.backends.sat import SatSolver

        for region in _regions(propagator):
            encoding = to_cnf(propagator, relaxable(propagator, region), guarded=True)
            guards = encoding.guards
            with SatSolver(encoding.formula, propagator.budget) as solver:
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
    raise AssertionError(f"a bug in dagmata: rejected graph {propagator.graph.id} has a run")


def _local_conflict(propagator: Propagator) -> list[int] | None:
    """Look for a minimal conflict of one node with some neighbours, which needs no solver."""
    query, graph, domains = propagator.query, propagator.graph, propagator.domains
    propagator.budget.spend(1 + len(graph.labels) // 8)
    if query.pins or query.order_matters() or any(start == end for start, end in graph.edges):
        return None
    if 0 in domains:
        return list(graph.edges[domains.index(0)])
    for node, signature in enumerate(propagator.signatures):
        if signature.is_free or sum(signature.degrees) > _MOST_NEIGHBOURS:
            continue
        if not propagator.can_serve(node, domains):
            return _with_neighbours(propagator, node)
    return None


def _with_neighbours(propagator: Propagator, node: int) -> list[int] | None:
    """Release in turn each neighbour that is not needed to leave a node without an option."""
    graph, signatures, domains = propagator.graph, propagator.signatures, propagator.domains[:]
    needed = []
    own = signatures[node].input_states, signatures[node].output_states
    for side, edges in enumerate((graph.incoming[node], graph.outgoing[node])):
        for edge in edges:
            propagator.budget.spend()
            offered, domains[edge] = domains[edge], own[side]
            if offered != own[side] and propagator.can_serve(node, domains):
                domains[edge] = offered
                needed.append(graph.edges[edge][side])
    # The set is minimal if each neighbour can give its one edge any state that it offers.
    nodes = {node, *needed}
    inner_edges = sum(graph.edges[edge][1] in nodes for n in nodes for edge in graph.outgoing[n])
    is_star = inner_edges == len(needed) == len(nodes) - 1
    return [node, *needed] if is_star and all(signatures[n].is_exact for n in needed) else None


def _regions(propagator: Propagator) -> Iterator[Collection[int]]:
    """Yield growing sets of nodes around where propagation failed, ending with all of them."""
    graph = propagator.graph
    failed = not (propagator.propagate() and propagator.propagate_matchings())
    if failed and not propagator.query.order_matters():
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


def relaxable(propagator: Propagator, region: Collection[int]) -> RunProblem:
    """Return the problem of a region, for a formula in which each node can be switched off.

    An edge keeps the states of either end, since the other may be off.
    """
    graph, signatures = propagator.graph, propagator.signatures
    domains = [0] * len(graph.edges)
    for node in region:
        for edge in graph.incoming[node]:
            domains[edge] |= signatures[node].input_states
        for edge in graph.outgoing[node]:
            domains[edge] |= signatures[node].output_states
    for edge, state in propagator.query.pins.items():
        domains[edge] = propagator.index.bits[state]
    every = [signature.every for signature in signatures]
    return run_problem(propagator, region, every, [domain or 1 for domain in domains])
