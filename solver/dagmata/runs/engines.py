"""The engines that search for runs. Each yields every run once, and raises where it gives up."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from math import prod
from sys import maxsize

from dagmata.core.choices import Choice
from dagmata.core.errors import UnsupportedError
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget, TimeLimit
from dagmata.dags.automaton import Automaton, Roots
from dagmata.dags.definition import is_accepting, is_planar_derivation, matches, node_rules
from dagmata.dags.graph import Graph
from dagmata.dags.stats import is_planar
from dagmata.runs.encoding import decoded, run_problem, to_cnf, to_smt
from dagmata.runs.index import Memo, members
from dagmata.runs.propagation import Propagator, propagated, started
from dagmata.runs.query import NumberedRun, Pins, Query, Run

_PRODUCTS_PER_NODE = 2000
"""Up to this price the dynamic program is a safer bet than a solver."""

_MOST_NODES_FOR_SAT_FIRST = 2000
"""Up to here a brief SAT search, which settles most graphs, costs less than finding that price."""

_BRIEF_SEARCHES = 3

_FEW_OPTIONS = 4
_lowest_few: Memo[int, int] = Memo(lambda bits: sum(1 << n for n in members(bits)[:_FEW_OPTIONS]))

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
    timeout: TimeLimit = DEFAULT_TIMEOUT,
) -> Iterator[Run]:
    """Yield each accepting run once, lazily: a state for each edge, in edge order.

    If the search gives up, `TooCostlyError` is raised, so a list that ends is complete. Two runs
    of a planar automaton can have the same states and differ in their transitions. Only the
    time spent searching counts against ``timeout``, not the caller's own between runs.
    In a condition the iterator is true if a run is left.
    """
    query = Query.of(automaton, graph, roots, pins, allow_cycles)
    budget = Budget.of(timeout)
    runs = _named_runs(query, Engine(engine), budget)
    return _PeekableRuns(runs if budget is timeout else budget.paused_between(runs))


class _PeekableRuns(Iterator[Run]):
    """True while a run is left. After giving up it raises each time, so it never looks complete."""

    def __init__(self, runs: Iterator[Run]) -> None:
        self._runs = runs
        self._ahead: list[Run] = []
        self._failure: BaseException | None = None

    def __next__(self) -> Run:
        if not self:
            raise StopIteration
        return self._ahead.pop()

    def __bool__(self) -> bool:
        if self._failure is not None:
            raise self._failure
        try:
            self._ahead = self._ahead or list(islice(self._runs, 1))
        except BaseException as failure:
            self._failure = failure
            raise
        return bool(self._ahead)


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


def search(query: Query, engine: Engine, budget: Budget) -> Iterator[NumberedRun]:
    """Yield every run."""
    if propagator := propagated(query, budget):
        yield from _ENGINES[engine](propagator)


def first_run(query: Query, engine: Engine, budget: Budget) -> NumberedRun | None:
    """Return any run, or None if there is none."""
    propagator = started(query, budget)
    if propagator is None:
        return None
    # Real graphs have many runs, so an incomplete search usually finds one for far less.
    has_shortcuts = engine in _SHORTCUTS and not query.order_matters()
    if has_shortcuts and engine is Engine.AUTO:
        if (states := propagator.greedy_run(looking_ahead=False)) is not None:
            return NumberedRun(states)
        if not all(propagator.can_serve(node, propagator.domains) for node in propagator.stuck):
            return None
    if not propagator.propagate():
        return None
    if has_shortcuts:
        states = _SHORTCUTS[engine](propagator)
        if states is not None:
            return NumberedRun(states)
        if engine is Engine.AUTO and len(query.graph.labels) <= _MOST_NODES_FOR_SAT_FIRST:
            return next(_by_sat(propagator, unless_narrow=True), None)
    return next(_ENGINES[engine](propagator), None)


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


def _by_sat(propagator: Propagator, unless_narrow: bool = False) -> Iterator[NumberedRun]:
    """With ``unless_narrow``, a hard formula is left for the dynamic program if that is cheap."""
    from dagmata.backends.sat import SatSolver

    if not propagator.propagate_matchings():
        return
    encoding = to_cnf(propagator, run_problem(propagator))
    with SatSolver(encoding.formula, propagator.budget) as solver:
        is_hard = unless_narrow and all(
            solver.quick_verdict() == "unknown" for _ in range(_BRIEF_SEARCHES)
        )
        if is_hard and (runs := _by_cheap_circuit(propagator)):
            yield from runs
            return
        while solver.solve():
            model = solver.model()
            yield decoded(propagator, encoding, model)
            solver.add(encoding.blocking_clause(model))


def _by_sat_on_few_options(propagator: Propagator) -> list[int] | None:
    from dagmata.backends.sat import SatSolver

    few = [
        alive if signature.is_free else _lowest_few[alive]
        for signature, alive in zip(propagator.signatures, propagator.alive, strict=True)
    ]
    if few == propagator.alive:
        return None
    encoding = to_cnf(propagator, run_problem(propagator, alive=few))
    with SatSolver(encoding.formula, propagator.budget) as solver:
        return encoding.run(solver.model()) if solver.quick_verdict() == "sat" else None


def _by_smt(propagator: Propagator) -> Iterator[NumberedRun]:
    from dagmata.backends.smt import SmtSolver

    if not propagator.propagate_matchings():
        return
    script, budget = to_smt(propagator, run_problem(propagator)), propagator.budget
    solver = SmtSolver()
    for start in range(0, len(script.commands), _SMT_COMMANDS_PER_CHECK):
        text = "\n".join(script.commands[start : start + _SMT_COMMANDS_PER_CHECK])
        budget.require(len(text) * _SECONDS_PER_SMT_CHARACTER, "z3 to read the formula")
        solver.add(text)
    while solver.check(budget):
        budget.require(sum(map(len, script.domains)) * _SECONDS_PER_SMT_VALUE, "z3's model")
        model = solver.values()
        yield decoded(propagator, script, model)
        solver.add(script.blocking_command(model))


def _by_dp(propagator: Propagator) -> Iterator[NumberedRun]:
    if propagator.query.order_matters():
        raise UnsupportedError(
            f"graph {propagator.graph.id}: dp takes a planar automaton only where no edges join; "
            "use auto, sat or smt"
        )
    return _by_circuit(propagator)


def _by_auto(propagator: Propagator) -> Iterator[NumberedRun]:
    if propagator.query.order_matters():
        edges = len(propagator.graph.edges)
        solve = _by_sat if edges <= _MOST_EDGES_FOR_PLANAR_SAT else _by_smt
        propagator.budget.require(edges * _SECONDS_PER_PLANARITY_EDGE, "a test of planarity")
        return solve(propagator) if is_planar(propagator.graph) else iter(())
    return _by_cheap_circuit(propagator) or _by_sat(propagator)


def _by_cheap_circuit(propagator: Propagator) -> Iterator[NumberedRun] | None:
    with propagator.budget.attempt():
        return _by_circuit(propagator, _PRODUCTS_PER_NODE * (len(propagator.signatures) + 1000))
    return None


def _by_circuit(propagator: Propagator, max_products: int = maxsize) -> Iterator[NumberedRun]:
    from dagmata.runs.dp.circuit import MAX_PRODUCTS, Circuit
    from dagmata.runs.dp.network import Network
    from dagmata.runs.dp.ranking import ranked_runs

    limit = min(max_products, MAX_PRODUCTS)
    return ranked_runs(Circuit(Network(propagator, limit), limit, propagator.budget))


_SHORTCUTS: dict[Engine, Callable[[Propagator], list[int] | None]] = {
    Engine.AUTO: partial(Propagator.greedy_run, looking_ahead=True),
    Engine.SAT: _by_sat_on_few_options,
}

_ENGINES: dict[Engine, Callable[[Propagator], Iterator[NumberedRun]]] = {
    Engine.AUTO: _by_auto,
    Engine.SAT: _by_sat,
    Engine.SMT: _by_smt,
    Engine.DP: _by_dp,
}
