"""Choosing the encoding that suits a query's automaton."""

from functools import partial

from dagmata.core.errors import TooCostlyError
from dagmata.core.limits import Budget
from dagmata.runs.query import Query
from dagmata_encodings.cnf import Tick
from dagmata_encodings.planar import Dag
from dagmata_encodings.planar_cnf import PlanarFormula
from dagmata_encodings.planar_smt import PlanarScript
from dagmata_encodings.run_problem import RunProblem
from dagmata_encodings.runs_cnf import RunFormula
from dagmata_encodings.runs_smt import RunScript

MAX_CLAUSES = 15_000_000
MAX_SCRIPT_TERMS = 15_000_000
MAX_PLANAR_EDGES = 500
MAX_PLANAR_CLAUSES = 4_000_000


def to_cnf(query: Query, problem: RunProblem, budget: Budget, guarded: bool = False) -> RunFormula:
    """Encode a problem about the query's graph, which must be well formed, as CNF."""
    if query.order_matters():
        return PlanarFormula(problem, _dag(query), partial(_check_planar_size, budget), guarded)
    return RunFormula(problem, guarded, tick=clause_limit(budget))


def to_smt(query: Query, problem: RunProblem, budget: Budget) -> RunScript:
    """Encode a problem about the query's graph, which must be well formed, as SMT-LIB."""
    tick = partial(_check_size, budget, MAX_SCRIPT_TERMS, "terms")
    if query.order_matters():
        return PlanarScript(problem, _dag(query), tick)
    return RunScript(problem, tick)


def clause_limit(budget: Budget) -> Tick:
    """Return the check that stops a growing CNF at the time limit, or before it fills memory."""
    return partial(_check_size, budget, MAX_CLAUSES, "clauses")


def _check_size(budget: Budget, most: int, parts: str, size: int) -> None:
    budget.spend()
    if size > most:
        raise TooCostlyError(f"the formula needs over {most:,} {parts}")


def _check_planar_size(budget: Budget, clauses: int) -> None:
    budget.spend()
    if clauses > MAX_PLANAR_CLAUSES:
        raise TooCostlyError(
            f"the planar CNF needs over {MAX_PLANAR_CLAUSES:,} clauses; the SMT encoding is smaller"
        )


def _dag(query: Query) -> Dag:
    graph = query.graph
    if max(len(graph.edges), len(graph.labels)) > MAX_PLANAR_EDGES:
        raise TooCostlyError(
            f"the planar encoding takes graphs of up to {MAX_PLANAR_EDGES} nodes and edges"
        )
    return Dag(graph.edges, graph.topological_order())
