"""The engines that search for runs. Each yields every run once, and raises where it gives up."""

from collections.abc import Callable, Iterator
from functools import partial
from math import prod

from dagmata.core.choices import Choice
from dagmata.core.errors import TooCostlyError, UnsupportedError
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget
from dagmata.dags.automaton import Automaton, Roots
from dagmata.dags.definition import is_accepting, is_planar_derivation, matches, node_rules
from dagmata.dags.graph import Graph
from dagmata.dags.stats import is_planar
from dagmata.runs.dp.circuit import MAX_PRODUCTS, Circuit
from dagmata.runs.encoding import clause_limit, to_cnf, to_smt
from dagmata.runs.pacing import LazySearch, require_time
from dagmata.runs.propagation import Propagator
from dagmata.runs.query import NumberedRun, Pins, Query, Run
from dagmata_encodings.planar_cnf import PlanarFormula
from dagmata_encodings.planar_smt import PlanarScript
from dagmata_encodings.runs_cnf import RunFormula

_PRODUCTS_PER_NODE = 2000
"""Up to this price the dynamic program is a safer bet than a solver."""

_MOST_NODES_FOR_SAT_FIRST = 2000
"""Up to here a brief SAT search, which settles most graphs, costs less than finding that price."""

_BRIEF_SEARCHES = 3

_MOST_EDGES_FOR_PLANAR_SAT = 100
"""The planar CNF is cubic, and the SMT-LIB quadratic."""

_SMT_COMMANDS_PER_CHECK = 4000
_SECONDS_PER_SMT_CHARACTER = 6e-8
_SECONDS_PER_SMT_VALUE = 5e-5
_SECONDS_PER_PLANARITY_EDGE = 3e-5


class Engine(Choice):
    """How runs are searched for."""

    AUTO = "auto"
    SAT = "sat"
    SMT = "smt"
    DP = "dp"


def all_runs(
    automaton: Automaton,
    graph: Graph,
    *,
    roots: Roots | str | None = None,
    pins: Pins | None = None,
    engine: Engine | str = Engine.AUTO,
    allow_cycles: bool = False,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> Iterator[Run]:
    """Yield each accepting run once, lazily: a state for each edge, in edge order.

    If the search gives up, `TooCostlyError` is raised, so a list that ends is complete. Two runs
    of a planar automaton can have the same states and differ in their transitions. Only the
    time spent searching counts against ``timeout``, not the caller's own between runs.
    In a condition the iterator is true if a run is left.
    """
    query = Query.of(automaton, graph, roots, pins, allow_cycles)
    return LazySearch(partial(_named_runs, query, Engine(engine)), timeout)


def _named_runs(query: Query, engine: Engine, budget: Budget) -> Iterator[Run]:
    for found in search(query, engine, budget):
        run = checked_run(query, found)
        choices = 1
        if query.automaton.is_planar and not found.transitions:
            # In a forest a solver finds states only, and any order of each multiset can be derived.
            rules = node_rules(query.graph, run)
            choices = prod(len(matches(query.automaton, rule)) for rule in rules)
        for _ in range(choices):
            budget.spend()
            yield run


def propagated(query: Query, budget: Budget) -> Propagator | None:
    """Propagate on a query; None means that it has no run."""
    budget.spend()
    if not query.is_well_formed():
        return None
    propagator = Propagator(query, budget)
    return propagator if propagator.propagate() else None


def search(query: Query, engine: Engine, budget: Budget) -> Iterator[NumberedRun]:
    """Yield every run."""
    if propagator := propagated(query, budget):
        yield from _ENGINES[engine](query, propagator, budget)


def first_run(query: Query, engine: Engine, budget: Budget) -> NumberedRun | None:
    """Return any run, or None if there is none."""
    propagator = propagated(query, budget)
    if propagator is None:
        return None
    # Real graphs have many runs, so an incomplete search usually finds one for far less.
    if engine in _SHORTCUTS and not query.order_matters():
        states = _SHORTCUTS[engine](propagator)
        if states is not None:
            return NumberedRun(states)
        if engine is Engine.AUTO and len(query.graph.labels) <= _MOST_NODES_FOR_SAT_FIRST:
            return next(_by_sat(query, propagator, budget, unless_narrow=True), None)
    return next(_ENGINES[engine](query, propagator, budget), None)


def checked_run(query: Query, found: NumberedRun) -> Run:
    """Name a run's states, after checking it against the definition."""
    automaton, graph = query.automaton, query.graph
    run = tuple(map(automaton.states.__getitem__, found.states))
    holds = is_accepting(automaton, graph, run)
    if query.pins:
        holds = holds and all(run[edge] == state for edge, state in query.pins.items())
    if query.order_matters():
        transitions = [automaton.transitions[position] for position in found.transitions]
        holds = holds and is_planar_derivation(graph, run, transitions, found.steps)
    if not holds:
        raise AssertionError(f"a bug in dagmata: the run found on graph {graph.id} is not one")
    return run


def _by_sat(
    query: Query, propagator: Propagator, budget: Budget, unless_narrow: bool = False
) -> Iterator[NumberedRun]:
    from dagmata.backends.sat import SatSolver

    if not propagator.propagate_matchings():
        return
    encoding = to_cnf(query, propagator.problem(), budget)
    with SatSolver(encoding.formula, budget) as solver:
        is_hard = unless_narrow and all(
            solver.quick_verdict() == "unknown" for _ in range(_BRIEF_SEARCHES)
        )
        if is_hard and (circuit := _cheap_circuit(propagator, budget)):
            yield from _runs_of(circuit)
            return
        while solver.solve():
            model = solver.model()
            if isinstance(encoding, PlanarFormula):
                transitions = propagator.positions(encoding.choices(model))
                yield NumberedRun(encoding.run(model), transitions, encoding.derivation(model))
            else:
                yield NumberedRun(encoding.run(model))
            solver.add(encoding.blocking_clause(model))


def _by_sat_on_few_options(propagator: Propagator) -> list[int] | None:
    from dagmata.backends.sat import SatSolver

    problem = propagator.smaller_problem()
    if problem is None:
        return None
    encoding = RunFormula(problem, tick=clause_limit(propagator.budget))
    with SatSolver(encoding.formula, propagator.budget) as solver:
        return encoding.run(solver.model()) if solver.quick_verdict() == "sat" else None


def _by_smt(query: Query, propagator: Propagator, budget: Budget) -> Iterator[NumberedRun]:
    from dagmata.backends.smt import SmtSolver

    if not propagator.propagate_matchings():
        return
    script = to_smt(query, propagator.problem(), budget)
    solver = SmtSolver()
    for start in range(0, len(script.commands), _SMT_COMMANDS_PER_CHECK):
        text = "\n".join(script.commands[start : start + _SMT_COMMANDS_PER_CHECK])
        require_time(len(text) * _SECONDS_PER_SMT_CHARACTER, budget)
        solver.add(text)
    while solver.check(budget):
        require_time(sum(map(len, script.domains)) * _SECONDS_PER_SMT_VALUE, budget)
        model = solver.values()
        if isinstance(script, PlanarScript):
            transitions = propagator.positions(script.choices(model))
            yield NumberedRun(script.run(model), transitions, script.derivation(model))
        else:
            yield NumberedRun(script.run(model))
        solver.add(script.blocking_command(model))


def _by_dp(query: Query, propagator: Propagator, budget: Budget) -> Iterator[NumberedRun]:
    if query.order_matters():
        raise UnsupportedError(
            f"graph {query.graph.id}: dp takes a planar automaton only where no edges join; "
            "use auto, sat or smt"
        )
    return _runs_of(Circuit(propagator, MAX_PRODUCTS, budget))


def _by_auto(query: Query, propagator: Propagator, budget: Budget) -> Iterator[NumberedRun]:
    if query.order_matters():
        solve = _by_sat if len(query.graph.edges) <= _MOST_EDGES_FOR_PLANAR_SAT else _by_smt
        require_time(len(query.graph.edges) * _SECONDS_PER_PLANARITY_EDGE, budget)
        return solve(query, propagator, budget) if is_planar(query.graph) else iter(())
    circuit = _cheap_circuit(propagator, budget)
    return _runs_of(circuit) if circuit else _by_sat(query, propagator, budget)


def _cheap_circuit(propagator: Propagator, budget: Budget) -> Circuit | None:
    max_products = min(MAX_PRODUCTS, _PRODUCTS_PER_NODE * (len(propagator.signatures) + 1000))
    try:
        return Circuit(propagator, max_products, budget)
    except TooCostlyError:
        budget.spend()
        return None


def _runs_of(circuit: Circuit) -> Iterator[NumberedRun]:
    if circuit.has_run:
        from dagmata.runs.dp.ranking import ranked_runs

        yield from ranked_runs(circuit)


_SHORTCUTS = {Engine.AUTO: Propagator.greedy_run, Engine.SAT: _by_sat_on_few_options}

_ENGINES: dict[Engine, Callable[[Query, Propagator, Budget], Iterator[NumberedRun]]] = {
    Engine.AUTO: _by_auto,
    Engine.SAT: _by_sat,
    Engine.SMT: _by_smt,
    Engine.DP: _by_dp,
}
