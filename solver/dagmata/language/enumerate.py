"""Each graph of a language once, up to isomorphism, smallest first."""

from collections.abc import Iterator
from itertools import count

from dagmata.dags.automaton import Automaton, Roots
from dagmata.dags.graph import Graph
from dagmata.deadline import Deadline
from dagmata.language.bounded import BoundedLanguage
from dagmata.language.limits import Limits, require_bound
from dagmata.language.listing import walk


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
    language = BoundedLanguage(automaton, roots, max_degree, Limits(Deadline(timeout)))
    return _graphs(language, min_nodes, max_nodes)


def _graphs(language: BoundedLanguage, min_nodes: int, max_nodes: int | None) -> Iterator[Graph]:
    deadline = language.limits.deadline
    empty_sizes = 0
    for nodes in count(min_nodes) if max_nodes is None else range(min_nodes, max_nodes + 1):
        empty_sizes += 1
        graphs = walk(language.frontiers, nodes, not language.is_one_to_one, deadline)
        for number, partial in enumerate(graphs, 1):
            empty_sizes = 0
            yield language.builder.graph(partial, f"{nodes}.{number}")
        is_time_to_look = empty_sizes >= 8 and empty_sizes.bit_count() == 1
        if is_time_to_look and language.frontiers.is_exhausted(nodes, deadline):
            return
