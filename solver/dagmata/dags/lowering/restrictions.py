"""Parts of a language that are easier to reason about than the whole."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from dagmata.core.errors import TooCostlyError
from dagmata.core.limits import Budget
from dagmata.dags.automaton import Automaton
from dagmata.dags.labels import LabelClass
from dagmata.dags.lowering.expansion import expand
from dagmata.dags.lowering.labels import with_listed_labels
from dagmata.dags.lowering.paths import PlainRule
from dagmata.dags.transition import Repeat, Transition

_MOST_INSTANCES = 20_000


def on_common_states(automaton: Automaton, states: int) -> Iterator[Transition]:
    """Yield what the transitions allow among a few of the states that are most often required."""
    uses = Counter(q for t in automaton.transitions for q in t.inputs + t.outputs)
    ranks = uses.copy()
    for t in automaton.transitions:
        if len(t.inputs) == len(t.outputs) == 1:
            # The two sides of a role are of no use without each other.
            for state in t.inputs + t.outputs:
                ranks[state] = max(ranks[state], uses[t.inputs[0]] + uses[t.outputs[0]])
    chosen = {state for state, _ in ranks.most_common(states)}
    for t in automaton.transitions:
        if chosen.issuperset(t.inputs + t.outputs):
            above, below = (
                tuple(repeat for repeat in side if repeat.state in chosen)
                for side in (t.more_inputs, t.more_outputs)
            )
            yield replace(t, more_inputs=above, more_outputs=below)


def low_degree_rules(allowed: Iterable[Transition], budget: Budget) -> Iterator[list[PlainRule]]:
    """Yield the rules of ever larger restrictions to bounded degree, while they stay small."""
    unlabelled = (replace(t, label="", by_class=False, name=None) for t in allowed)
    shapes = Automaton({transition.identity: transition for transition in unlabelled}.values())
    least = max((transition.degree for transition in shapes.transitions), default=0)
    for degree in (3, 4, 5, 6, *(least + more for more in (0, 1, 2, 4) if least + more > 6)):
        try:
            transitions = expand(shapes, degree, _MOST_INSTANCES, budget).automaton.transitions
        except TooCostlyError:
            return
        yield [PlainRule(transition.inputs, transition.outputs) for transition in transitions]


def positive_part(automaton: Automaton, budget: Budget) -> Automaton:
    """Return the part of the automaton that runs of positive weight use."""
    if automaton.has_classes:
        automaton = with_listed_labels(automaton)

    def positive(repeats: tuple[Repeat, ...]) -> tuple[Repeat, ...]:
        return tuple(repeat for repeat in repeats if repeat.weight)

    merged: dict[object, Transition] = {}
    for t in budget.each(automaton.transitions):
        if t.weight:
            t = replace(
                t, more_inputs=positive(t.more_inputs), more_outputs=positive(t.more_outputs)
            )
            same = merged.get(t.identity)
            merged[t.identity] = replace(t, weight=t.weight + same.weight) if same else t
    # A label that has lost all its transitions must not pass to a class.
    own = LabelClass("#own", frozenset(t.label for t in automaton.transitions if not t.by_class))
    by_class = any(t.by_class for t in merged.values())
    return Automaton(merged.values(), classes=(own, *automaton.classes) if by_class else ())
