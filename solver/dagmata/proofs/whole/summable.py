"""What the provers find out about a language before its mass is summed."""

from functools import cache

from dagmata.core.errors import UnsupportedError
from dagmata.core.limits import Budget
from dagmata.core.reachability import forward_chain
from dagmata.dags.automaton import Automaton, Roots
from dagmata.dags.lowering.expansion import expand
from dagmata.dags.lowering.labels import may_be_endless
from dagmata.dags.transition import Transition
from dagmata.mass.bounds import SummableLanguage
from dagmata.proofs.whole.certify import size_bound
from dagmata.proofs.whole.trimming import possibly_useful

_LOWER_DEGREE = 8
_MOST_SPELLED = 256


def is_exact(automaton: Automaton) -> bool:
    """Return whether each transition has one label and fixed edges, as the sums need."""
    return not (automaton.has_repeats or automaton.has_classes)


def can_weigh_nothing(transition: Transition) -> bool:
    return not (transition.weight and all(repeat.weight for repeat in transition.repeats))


def spelled_out(automaton: Automaton, roots: Roots, budget: Budget) -> tuple[Automaton, int | None]:
    """Return exact transitions and, if repeats have no low limit, the degree at which they stop."""
    positions = possibly_useful(automaton, roots, budget, search_steps=0)
    useful = [automaton.transitions[position] for position in positions]
    for transition in useful:
        if transition.by_class:
            kind = "infinitely many" if may_be_endless(automaton, transition) else "wildcard"
            raise UnsupportedError(
                f"the mass cannot be summed over the {kind} labels of {transition.rule}"
            )
    limits = [repeat.limit for transition in useful for repeat in transition.repeats]
    spelled = [limit for limit in limits if limit is not None and limit <= _MOST_SPELLED]
    degree = max((transition.degree for transition in useful), default=0)
    degree = degree + sum(spelled) if spelled == limits else max(degree, _LOWER_DEGREE)
    exact = expand(Automaton(useful), degree, timeout=budget).automaton
    return exact, None if spelled == limits else degree


def summable_language(
    automaton: Automaton, roots: Roots, waiting: int, budget: Budget
) -> SummableLanguage:
    """Describe a language without repeats or classes that has only exponentially many graphs."""
    most_nodes = cache(lambda: size_bound(automaton, roots, budget.uncounted()))
    useful = possibly_useful(automaton, roots, budget) if has_joins(automaton) else _used(automaton)
    return SummableLanguage(automaton, roots, waiting, useful, most_nodes)


def has_joins(automaton: Automaton) -> bool:
    """Return whether some graph may be no tree; trees need no proof that they are few enough."""
    return any(len(transition.inputs) > 1 for transition in automaton.transitions)


def _used(automaton: Automaton) -> list[int]:
    """Return the positions of the transitions of some tree, which takes no linear program."""
    sides = dict(enumerate((t.inputs, t.outputs) for t in automaton.transitions))
    closable = forward_chain({i: (outputs, inputs) for i, (inputs, outputs) in sides.items()}).rules
    return sorted(forward_chain({i: sides[i] for i in closable}).rules)
