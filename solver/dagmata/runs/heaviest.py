"""The heaviest runs of a graph that is too wide for the dynamic program, by MaxSAT."""

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction

from dagmata.backends.maxsat import cheapest_model
from dagmata.backends.sat import SatSolver
from dagmata.core.errors import TooCostlyError
from dagmata.core.numbers import log_of
from dagmata.dags.automaton import Automaton, NodeRule
from dagmata.dags.definition import require_short_weight
from dagmata.dags.graph import Graph
from dagmata.dags.lowering.expansion import instances
from dagmata.dags.transition import Transition
from dagmata.runs.encoding import run_problem, to_cnf
from dagmata.runs.propagation import Propagator, propagated
from dagmata.runs.query import NumberedRun, Query
from dagmata_encodings.best_run import soft_literals

MAX_SPELLED_EDGES = 5_000_000


def heaviest_runs(propagator: Propagator) -> Iterator[NumberedRun]:
    """Yield the runs of a multiset automaton, heaviest first."""
    query, budget, numbers = propagator.query, propagator.budget, propagator.index.numbers
    spelled = _spelled_out(propagator)
    if not set(query.pins.values()) <= set(spelled.automaton.states):
        return
    exact = propagated(spelled, budget)
    if exact is None or not exact.propagate_matchings():
        return
    index = exact.index
    encoding = to_cnf(exact, run_problem(exact, range(len(exact.alive))), selecting=True)
    logs = [
        [log_of(index.columns.weight[p]) for p in index.positions_of(signature, alive)]
        for signature, alive in budget.each(zip(exact.signatures, exact.alive, strict=True))
    ]
    costs = soft_literals(encoding, logs)
    with SatSolver(encoding.formula, budget) as solver:
        # The plain solver is far quicker to tell that no run is left.
        while solver.solve():
            model = cheapest_model(encoding.formula, costs, budget) if costs else solver.model()
            yield NumberedRun([numbers[index.states[state]] for state in encoding.run(model)])
            solver.add(encoding.blocking_clause(model))


def _spelled_out(propagator: Propagator) -> Query:
    """Give each node of the graph exact transitions, since a sum over matches is not linear."""
    query = propagator.query
    if all(signature.is_exact for signature in propagator.signatures):
        return query
    labels = {signature: str(number) for number, signature in enumerate(propagator.signatures)}
    weights: dict[NodeRule, Fraction] = defaultdict(Fraction)
    edges = 0
    for signature, label in labels.items():
        require_short_weight(query.automaton, sum(signature.degrees))
        for position in signature.positions:
            for t in instances(query.automaton.transitions[position], signature.degrees):
                propagator.budget.spend()
                weights[t.inputs, label, t.outputs] += t.weight
                edges += t.degree
                if edges > MAX_SPELLED_EDGES:
                    raise TooCostlyError(
                        "the graph is too wide for the dynamic program, and its repeats match in "
                        "too many ways for MaxSAT"
                    )
    transitions = (Transition(*rule, weight) for rule, weight in weights.items())
    graph = Graph([labels[signature] for signature in propagator.signatures], query.graph.edges)
    return query._replace(automaton=Automaton(transitions), graph=graph)
