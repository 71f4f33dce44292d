"""Each graph of a language once, up to isomorphism, smallest first."""

from collections.abc import Iterator
from itertools import groupby

from dagmata.dags.automaton import Automaton, Roots
from dagmata.dags.graph import Graph
from dagmata.deadline import Deadline
from dagmata.errors import InputError
from dagmata.language.bounded import BoundedLanguage
from dagmata.language.limits import Limits, require_bound


def enumerate_graphs(
    automaton: Automaton,
    roots: Roots | str | None = None,
    max_nodes: int | None = None,
    *,
    min_nodes: int = 1,
    max_degree: int | None = None,
    timeout: float | None = None,
) -> Iterator[Graph]:
    """Lazily yield the graphs that have a run, whatever their weight, in order of size.

    Without ``max_nodes`` the search may never end. When ``timeout`` seconds have passed since the
    call, the iterator raises `OutOfTimeError`. The third graph of 7 nodes has the id ``7.3``.

    >>> from dagmata import parse_automaton
    >>> pairs = parse_automaton("{} -[a]-> {p, p}\\n{p} -[x]-> {}\\n{p} -[y]-> {}")
    >>> ["".join(graph.labels) for graph in enumerate_graphs(pairs, "single", 10)]
    ['axx', 'axy', 'ayy']
    """
    require_bound(min_nodes)
    if max_nodes is not None:
        require_bound(max_nodes)
        if min_nodes > max_nodes:
            raise InputError(f"no graph has at least {min_nodes} and at most {max_nodes} nodes")
    language = BoundedLanguage(automaton, roots, max_degree, Limits(Deadline(timeout)), max_nodes)
    by_size = groupby(language.graphs(min_nodes, max_nodes), lambda graph: len(graph.rules))
    return (
        language.builder.graph(graph, f"{nodes}.{number}")
        for nodes, graphs in by_size
        for number, graph in enumerate(graphs, 1)
    )
