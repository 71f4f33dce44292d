"""From what propagation leaves to a formula of bounded size, and from a model back to a run."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from dagmata.core.errors import TooCostlyError
from dagmata.core.limits import Budget
from dagmata.dags.graph import Graph
from dagmata.runs.propagation import Propagator
from dagmata.runs.query import NumberedRun
from dagmata_encodings.cnf import Tick
from dagmata_encodings.planar import Dag
from dagmata_encodings.planar_cnf import PlanarFormula
from dagmata_encodings.planar_smt import PlanarScript
from dagmata_encodings.run_problem import NodeConstraint, RunProblem
from dagmata_encodings.runs_cnf import RunFormula
from dagmata_encodings.runs_smt import RunScript

MAX_CLAUSES = 15_000_000
MAX_SCRIPT_TERMS = 15_000_000
MAX_PLANAR_EDGES = 500
MAX_PLANAR_CLAUSES = 4_000_000


def run_problem(
    propagator: Propagator,
    nodes: Iterable[int] | None = None,
    alive: Sequence[int] | None = None,
    domains: Sequence[int] | None = None,
) -> RunProblem:
    """Return what is left for a solver, or the same with other nodes, options or domains.

    By default a node that allows everything is left out, unless the automaton is planar.
    """
    graph, index, signatures = propagator.graph, propagator.index, propagator.signatures
    alive = alive or propagator.alive
    if nodes is None:
        is_planar = index.automaton.is_planar
        nodes = [n for n, signature in enumerate(signatures) if is_planar or not signature.is_free]

    def constraints() -> Iterator[NodeConstraint]:
        for node in nodes:
            options = index.options_of(signatures[node], alive[node])
            yield NodeConstraint(node, graph.incoming[node], graph.outgoing[node], options)

    states = map(index.members.__getitem__, domains or propagator.domains)
    return RunProblem(list(states), constraints())


def to_cnf(
    propagator: Propagator, problem: RunProblem, guarded: bool = False, selecting: bool = False
) -> RunFormula:
    """Encode a problem about a well-formed graph as CNF. The options are those of `RunFormula`."""
    if propagator.query.order_matters():
        advice = "clauses as a planar CNF; the SMT encoding is smaller"
        tick = _size_limit(propagator.budget, MAX_PLANAR_CLAUSES, advice)
        return PlanarFormula(problem, _dag(propagator.graph), tick, guarded)
    return RunFormula(problem, guarded, selecting, clause_limit(propagator.budget))


def to_smt(propagator: Propagator, problem: RunProblem) -> RunScript:
    """Encode a problem about a well-formed graph as SMT-LIB."""
    tick = _size_limit(propagator.budget, MAX_SCRIPT_TERMS, "terms")
    if propagator.query.order_matters():
        return PlanarScript(problem, _dag(propagator.graph), tick)
    return RunScript(problem, tick)


def decoded(propagator: Propagator, encoding: RunFormula | RunScript, model: Any) -> NumberedRun:
    """Read a run off a model of the default `run_problem`."""
    if not isinstance(encoding, PlanarFormula | PlanarScript):
        return NumberedRun(encoding.run(model))
    choices = encoding.choices(model)
    transitions = [
        propagator.index.positions_of(signature, propagator.alive[node])[choices[node]]
        for node, signature in enumerate(propagator.signatures)
    ]
    return NumberedRun(encoding.run(model), transitions, encoding.derivation(model))


def clause_limit(budget: Budget) -> Tick:
    """Return the check that makes a growing CNF spend steps, and stops it before memory fills."""
    return _size_limit(budget, MAX_CLAUSES, "clauses")


def _size_limit(budget: Budget, most: int, parts: str) -> Tick:
    def tick(size: int) -> None:
        budget.spend()
        if size > most:
            raise TooCostlyError(f"the formula needs over {most:,} {parts}")

    return tick


def _dag(graph: Graph) -> Dag:
    if max(len(graph.edges), len(graph.labels)) > MAX_PLANAR_EDGES:
        raise TooCostlyError(
            f"the planar encoding takes graphs of up to {MAX_PLANAR_EDGES} nodes and edges"
        )
    return Dag(graph.edges, graph.topological_order())
