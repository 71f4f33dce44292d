"""Each graph of a language once, up to isomorphism, smallest first."""

from collections.abc import Iterator
from itertools import groupby

from dagmata.core.errors import InputError
from dagmata.core.limits import Budget
from dagmata.dags.automaton import Automaton, Roots
from dagmata.dags.graph import Graph
from dagmata.language.bounded import BoundedLanguage, SizeProver
from dagmata.language.limits import require_bound


def graphs_by_size(
    automaton: Automaton,
    roots: Roots | str | None,
    min_nodes: int,
    max_nodes: int | None,
    max_degree: int | None,
    budget: Budget,
    size_prover: SizeProver | None = None,
) -> Iterator[Graph]:
    """Lazily yield the graphs that have a run, with their size and a number as the id."""
    require_bound(min_nodes)
    if max_nodes is not None:
        require_bound(max_nodes)
        if min_nodes > max_nodes:
            raise InputError(f"no graph has at least {min_nodes} and at most {max_nodes} nodes")
    language = BoundedLanguage(
        automaton, roots, max_degree, max_nodes, budget=budget, size_prover=size_prover
    )
    by_size = groupby(language.graphs(min_nodes, max_nodes), lambda graph: len(graph.rules))
    return (
        language.builder.graph(graph, f"{nodes}.{number}")
        for nodes, graphs in by_size
        for number, graph in enumerate(graphs, 1)
    )
