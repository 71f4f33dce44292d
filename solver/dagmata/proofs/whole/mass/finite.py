"""Exact answers for a language that is small enough to list, whatever its symmetries."""

from contextlib import suppress
from fractions import Fraction
from itertools import islice

from dagmata.certificates import Claim
from dagmata.dags.automaton import Automaton, Roots
from dagmata.deadline import Deadline
from dagmata.errors import TooCostlyError
from dagmata.language.enumerate import enumerate_graphs
from dagmata.proofs.whole.certify import certify
from dagmata.proofs.whole.decide import Question
from dagmata.runs.weigh import weigh

_MOST_GRAPHS = 1000
_MOST_SECONDS = 2.0


def graph_weights(automaton: Automaton, roots: Roots, deadline: Deadline) -> list[Fraction] | None:
    """Return the weight of every accepted graph, or None unless they are soon shown to be few."""
    if any(t.by_class or not t.is_exact for t in automaton.transitions):
        return None
    turn = Deadline(min(_MOST_SECONDS, deadline.remaining()))
    with suppress(TooCostlyError):
        if certify(automaton, roots, Question.SIZE, turn)[0].claim != Claim.FINITE:
            return None
        listing = enumerate_graphs(automaton, roots, timeout=turn.remaining())
        graphs = list(islice(listing, _MOST_GRAPHS + 1))
        if len(graphs) > _MOST_GRAPHS:
            return None
        weights = []
        for graph in graphs:
            weight = weigh(
                automaton, graph, exact=True, roots=roots, timeout=turn.remaining()
            ).weight
            if weight is None:
                return None
            weights.append(weight)
        return weights
    return None
