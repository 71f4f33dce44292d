"""A recognition query as a file for any solver, and a rejection as a proof for any checker."""

import json
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import islice
from typing import NamedTuple

from dagmata.core.choices import Choice
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget, TimeLimit
from dagmata.dags.automaton import Automaton, Roots
from dagmata.dags.graph import Graph
from dagmata.runs.encoding import run_problem, to_cnf, to_smt
from dagmata.runs.explain import explain_rejection
from dagmata.runs.propagation import Propagator
from dagmata.runs.query import Pins, Query
from dagmata_encodings.cnf import Formula, dimacs_lines
from dagmata_encodings.run_problem import NodeConstraint, RunProblem
from dagmata_encodings.runs_cnf import RunFormula
from dagmata_encodings.runs_smt import LOGIC, RunScript, variable

Legend = Mapping[int | str, tuple[int, str]]

_IMPOSSIBLE = RunProblem([], [NodeConstraint(0, (), (), ())])
_LINES_PER_STEP = 32


class FormulaFormat(Choice):
    """The languages that a query can be written in."""

    DIMACS = "dimacs"
    SMTLIB = "smtlib"


class Encoded(NamedTuple):
    """A formula's text, and the edge and state that each of its main variables stands for."""

    text: str
    legend: Legend


class Refutation(NamedTuple):
    """A query in DIMACS, and a DRAT proof that it has no model."""

    cnf: str
    drat: str


def encode(
    automaton: Automaton,
    graph: Graph,
    format: FormulaFormat | str = FormulaFormat.DIMACS,
    *,
    roots: Roots | str | None = None,
    pins: Pins | None = None,
    allow_cycles: bool = False,
    timeout: TimeLimit = DEFAULT_TIMEOUT,
) -> Encoded:
    """Write a query as a formula that has a model exactly when the graph is accepted.

    The same query always gives the same text, whose comments hold the legend. Models correspond
    one to one to runs, except with a planar automaton, whose models also fix a derivation.
    Raises `OutOfTimeError` after ``timeout`` seconds.
    """
    budget = Budget.of(timeout)
    query = Query.of(automaton, graph, roots, pins, allow_cycles)
    if FormulaFormat(format) is FormulaFormat.DIMACS:
        return _as_dimacs(query, budget)[0]
    whole = _unpropagated(query, budget)
    script = to_smt(*whole) if whole else RunScript(_IMPOSSIBLE)
    legend: Legend = {
        variable(edge, state): (edge, automaton.states[state])
        for edge, domain in enumerate(script.domains)
        for state in budget.each(domain)
    }
    comments = (f"; {comment}" for comment in budget.each(_comments(query, legend)))
    options = "(set-option :produce-models true)", f"(set-logic {LOGIC})"
    return Encoded("\n".join((*comments, *options, *script.commands, "(check-sat)\n")), legend)


def refute(
    automaton: Automaton,
    graph: Graph,
    *,
    roots: Roots | str | None = None,
    pins: Pins | None = None,
    allow_cycles: bool = False,
    timeout: TimeLimit = DEFAULT_TIMEOUT,
) -> Refutation | None:
    """Prove a rejection: return what `encode` writes and its refutation, or None if accepted.

    Raises `OutOfTimeError` after ``timeout`` seconds.
    """
    from dagmata.backends.sat import SatSolver

    budget = Budget.of(timeout)
    encoded, formula = _as_dimacs(Query.of(automaton, graph, roots, pins, allow_cycles), budget)
    with SatSolver(formula, budget, proof=True) as solver:
        if solver.solve():
            return None
        return Refutation(encoded.text, "".join(f"{line}\n" for line in solver.proof()))


def _unpropagated(query: Query, budget: Budget) -> tuple[Propagator, RunProblem] | None:
    """Return the whole problem, so that a solver or a proof checker sees the whole argument."""
    if not query.is_well_formed():
        return None
    propagator = Propagator(query, budget)
    return propagator, run_problem(propagator, range(len(query.graph.labels)))


def _as_dimacs(query: Query, budget: Budget) -> tuple[Encoded, Formula]:
    whole = _unpropagated(query, budget)
    encoding = to_cnf(*whole) if whole else RunFormula(_IMPOSSIBLE)
    legend: Legend = {
        literal: (edge, query.automaton.states[state])
        for edge, domain in enumerate(encoding.domains)
        for literal, state in budget.each(zip(encoding.literals[edge], domain, strict=True))
    }
    lines = dimacs_lines(encoding.formula, _comments(query, legend))
    # Looking at the clock takes as long as writing a line.
    pieces = iter(lambda: "".join(islice(lines, _LINES_PER_STEP)), "")
    return Encoded("".join(budget.each(pieces)), legend), encoding.formula


def _comments(query: Query, legend: Legend) -> Iterator[str]:
    # JSON keeps a user's names on one line of ASCII.
    graph = query.graph
    yield f"dagmata: runs on graph {json.dumps(graph.id)}"
    if not query.is_well_formed():
        yield f"no run: {json.dumps(str(explain_rejection(query, Budget())))}"
    names, quoted = list(map(json.dumps, graph.names)), cache(json.dumps)
    for edge, (source, target) in enumerate(graph.edges):
        yield f"edge {edge} from {names[source]} to {names[target]}"
    yield from (f"var {name} edge {e} state {quoted(q)}" for name, (e, q) in legend.items())
