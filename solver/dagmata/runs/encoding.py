"""Choosing the encoding that suits a query's automaton."""

from functools import partial

from dagmata.deadline import Deadline
from dagmata.errors import TooCostlyError
from dagmata.runs.query import Query
from dagmata_encodings.planar import Dag
from dagmata_encodings.planar_cnf import PlanarFormula
from dagmata_encodings.planar_smt import PlanarScript
from dagmata_encodings.run_problem import RunProblem
from dagmata_encodings.runs_cnf import RunFormula
from dagmata_encodings.runs_smt import RunScript

MAX_PLANAR_EDGES = 500
MAX_PLANAR_CLAUSES = 4_000_000


def to_cnf(
    query: Query, problem: RunProblem, deadline: Deadline, guarded: bool = False
) -> RunFormula:
    """Encode a problem about the query's graph, which must be well formed, as CNF."""
    if query.order_matters():
        return PlanarFormula(problem, _dag(query), partial(_check_size, deadline), guarded)
    return RunFormula(problem, guarded)


def to_smt(query: Query, problem: RunProblem, deadline: Deadline) -> RunScript:
    """Encode a problem about the query's graph, which must be well formed, as SMT-LIB."""
    if query.order_matters():
        return PlanarScript(problem, _dag(query), deadline.check)
    return RunScript(problem)


def _check_size(deadline: Deadline, clauses: int) -> None:
    deadline.check()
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
