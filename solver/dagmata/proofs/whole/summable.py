"""The proved facts that a sum over a whole language rests on."""

from dagmata.core.limits import Budget
from dagmata.dags.automaton import Automaton, Roots
from dagmata.mass.bounds import SummableLanguage
from dagmata.proofs.whole.certify import certify
from dagmata.proofs.whole.decide import Question
from dagmata.proofs.whole.trimming import possibly_useful

_SIZE_STEPS = 200_000


def summable_language(
    automaton: Automaton, roots: Roots, waiting: int, budget: Budget
) -> SummableLanguage:
    """Gather the facts about a summable automaton that has no repeats or classes."""
    useful = possibly_useful(automaton, roots, budget)
    return SummableLanguage(automaton, roots, waiting, useful)


def size_bound(automaton: Automaton, roots: Roots, budget: Budget) -> int | None:
    """Return a number of nodes that no accepted graph passes, if one is soon proved."""
    with budget.attempt(_SIZE_STEPS) as part:
        return certify(automaton, roots, Question.SIZE, part).most_nodes
    return None
