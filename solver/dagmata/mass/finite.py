"""Exact answers for a language that is small enough to list, whatever its symmetries."""

from contextlib import suppress
from fractions import Fraction
from itertools import islice

from dagmata.core.errors import TooCostlyError
from dagmata.core.limits import Budget
from dagmata.dags.automaton import Automaton, Roots
from dagmata.language.enumerate import graphs_by_size
from dagmata.proofs.whole.certify import certify
from dagmata.proofs.whole.decide import Question
from dagmata.runs.weigh import weigh

_MOST_GRAPHS = 1000
_MOST_SECONDS = 2.0


def graph_weights(automaton: Automaton, roots: Roots, budget: Budget) -> list[Fraction] | None:
    """Return the weight of every accepted graph, or None unless they are soon shown to be few."""
    if any(t.by_class or not t.is_exact for t in automaton.transitions):
        return None
    turn = Budget(min(_MOST_SECONDS, budget.seconds_left))
    with suppress(TooCostlyError):
        most_nodes = certify(automaton, roots, Question.SIZE, turn).most_nodes
        if not most_nodes:
            return None
        listing = graphs_by_size(automaton, roots, 1, None, None, turn, lambda *_: most_nodes)
        graphs = list(islice(listing, _MOST_GRAPHS + 1))
        if len(graphs) > _MOST_GRAPHS:
            return None
        weights = []
        for graph in graphs:
            weight = weigh(
                automaton, graph, exact=True, roots=roots, timeout=turn.seconds_left
            ).weight
            if weight is None:
                return None
            weights.append(weight)
        return weights
    return None
