"""What each kind of result looks like."""

from contextlib import suppress
from textwrap import fill
from typing import TYPE_CHECKING

from dagmata.core.errors import DagmataError, TooCostlyError, UnsupportedError
from dagmata.core.limits import Budget, TimeLimit
from dagmata.core.results import Feasibility, Membership
from dagmata.core.text import one_line
from dagmata.dags.automaton import Automaton, Roots
from dagmata.dags.graph import Graph
from dagmata.dags.networks import as_graph
from dagmata.draw.dot import Picture, digraph, graph_statements, quoted, tree_statements
from dagmata.runs.explain import Explanation
from dagmata.runs.recognize import EXPLAINING_TIMEOUT, Recognition
from dagmata.trees.tree import Tree

if TYPE_CHECKING:
    from dagmata.proofs.whole.feasibility import WholeProof

_NOTEBOOK_STATEMENTS = 1000
_NOTEBOOK_SECONDS = 5


def picture(
    subject: "Graph | Recognition | Explanation | Tree | Automaton | WholeProof",
    *,
    roots: Roots | str | None = None,
    timeout: TimeLimit = EXPLAINING_TIMEOUT,
) -> Picture:
    """Draw a graph, a tree, a run, a rejection, or the first graphs of an infeasible language.

    An automaton is first proved infeasible, for ``roots``, else for its own mode, else for either.
    ``timeout`` limits that proof, or the search for the nodes at fault in a rejection.

    >>> "n0 -> n1" in picture(Graph(["a", "e"], [(0, 1)])).dot
    True
    """
    if isinstance(subject, Tree):
        return digraph(tree_statements(subject))
    if isinstance(subject, Explanation):
        caption = f"{one_line(subject.graph.id)}: rejected\n{subject}"
        return digraph(graph_statements(subject.graph, None, subject.nodes), _wrapped(caption))
    if isinstance(subject, Recognition):
        if subject.verdict == Membership.REJECTED:
            return picture(subject.explain(timeout))
        caption = f"{one_line(subject.id)}: {subject.verdict}\n{subject.reason or ''}"
        return digraph(graph_statements(subject.graph, subject.run), _wrapped(caption))
    if isinstance(subject, Automaton):
        return _blow_up(_proof(subject, subject.root_mode(roots), Budget.of(timeout)))
    if not isinstance(subject, Graph) and hasattr(type(subject), "blow_up"):
        return _blow_up(subject)
    graph = as_graph(subject)
    return digraph(graph_statements(graph), graph.id)


def _proof(automaton: Automaton, roots: Roots | None, budget: Budget) -> "WholeProof":
    from dagmata.proofs.whole.feasibility import prove_whole

    proof = prove_whole(automaton, roots or Roots.SINGLE, timeout=budget)
    if roots is None and proof.verdict != Feasibility.INFEASIBLE:
        return prove_whole(automaton, Roots.MULTI, timeout=budget)
    return proof


def _blow_up(proof: "WholeProof") -> Picture:
    if proof.blow_up is None:
        if proof.verdict == Feasibility.UNKNOWN:
            raise TooCostlyError(proof.reason)
        raise UnsupportedError(f"the language is {proof.verdict}, so it has no blow-up to draw")
    statements: list[str] = []
    for n, specimen in enumerate(proof.blow_up.family):
        statements.append(f"subgraph cluster_{n} {{ label={quoted(specimen.graph.id)}; color=gray")
        statements += graph_statements(specimen.graph, specimen.run, (), specimen.piling, f"g{n}n")
        statements.append("}")
    return digraph(statements, _wrapped(f"{proof.roots}: infeasible\n{proof.blow_up.account}"))


def _wrapped(caption: str) -> str:
    return "\n" + "\n".join(fill(line, 70) for line in caption.strip().split("\n")[:12])


def notebook_svg(subject: "Graph | Recognition | Explanation | Tree | WholeProof") -> str | None:
    """Return SVG, or None for a notebook to fall back on text: it must never raise or stall."""
    with suppress(DagmataError):
        drawing = picture(subject, timeout=_NOTEBOOK_SECONDS)
        if drawing.dot.count("\n") <= _NOTEBOOK_STATEMENTS:
            return drawing.render("svg", _NOTEBOOK_SECONDS).decode()
    return None
