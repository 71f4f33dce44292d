"""Listing a language, with proofs of emptiness and finiteness to tell where the list ends."""

from collections.abc import Iterator
from itertools import groupby

from dagmata.core.errors import InputError
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget, TimeLimit
from dagmata.dags.automaton import Automaton, Roots
from dagmata.dags.graph import Graph
from dagmata.language.bounded import BoundedLanguage
from dagmata.language.limits import require_bound


def enumerate_graphs(
    automaton: Automaton,
    roots: Roots | str | None = None,
    max_nodes: int | None = None,
    *,
    min_nodes: int = 1,
    max_degree: int | None = None,
    timeout: TimeLimit = DEFAULT_TIMEOUT,
) -> Iterator[Graph]:
    """Lazily yield the graphs that have a run, whatever their weight, in order of size.

    The iterator ends once the list is known to be complete. After ``timeout`` seconds of its own
    work, not counting the caller's between graphs, it raises `OutOfTimeError`. The third graph of
    7 nodes has the id ``7.3``.

    >>> from dagmata import parse_automaton
    >>> pairs = parse_automaton("{} -[a]-> {p, p}\\n{p} -[x]-> {}\\n{p} -[y]-> {}")
    >>> ["".join(graph.labels) for graph in enumerate_graphs(pairs, "single", 10)]
    ['axx', 'axy', 'ayy']
    """
    require_bound(min_nodes)
    if max_nodes is not None and min_nodes > require_bound(max_nodes):
        raise InputError(f"no graph has at least {min_nodes} and at most {max_nodes} nodes")
    language = BoundedLanguage(
        automaton, roots, max_nodes, proved_most_nodes, max_degree=max_degree, timeout=timeout
    )
    by_size = groupby(language.graphs(min_nodes, max_nodes), lambda graph: len(graph.rules))
    graphs = (
        language.builder.graph(graph, f"{nodes}.{number}")
        for nodes, of_size in by_size
        for number, graph in enumerate(of_size, 1)
    )
    return graphs if isinstance(timeout, Budget) else language.budget.paused_between(graphs)


def proved_most_nodes(automaton: Automaton, roots: Roots, budget: Budget) -> int | None:
    """Return a size that no graph passes or None if there is none, or raise `TooCostlyError`."""
    from dagmata.proofs.whole.certify import certify
    from dagmata.proofs.whole.decide import Question

    return certify(automaton, roots, Question.SIZE, budget).most_nodes
