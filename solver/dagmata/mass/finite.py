"""Exact answers for a language that is small enough to list, whatever its symmetries."""

from fractions import Fraction
from itertools import islice

from dagmata.core.limits import Budget
from dagmata.dags.automaton import Automaton, Roots
from dagmata.language.enumerate import graphs_by_size
from dagmata.runs.weigh import weigh

_MOST_GRAPHS = 1000
_LISTING_STEPS = 200_000


def graph_weights(
    automaton: Automaton, roots: Roots, most_nodes: int | None, budget: Budget
) -> list[Fraction] | None:
    """Return the weight of every accepted graph, given their largest size, if they are few."""
    if not most_nodes or automaton.has_repeats or automaton.has_classes:
        return None
    with budget.attempt(_LISTING_STEPS) as part:
        listing = graphs_by_size(automaton, roots, 1, None, None, part, lambda *_: most_nodes)
        graphs = list(islice(listing, _MOST_GRAPHS + 1))
        if len(graphs) > _MOST_GRAPHS:
            return None
        weights = []
        for graph in graphs:
            weighed = weigh(automaton, graph, exact=True, roots=roots, timeout=part.seconds_left)
            part.spend(10 * len(graph.labels))
            if weighed.weight is None:
                return None
            weights.append(weighed.weight)
        return weights
    return None
