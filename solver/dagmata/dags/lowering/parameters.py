"""The weights that a user can set: one for each transition, then one for each repeat."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from dagmata.dags.automaton import Automaton, Roots
from dagmata.dags.transition import Repeat


def with_parameters(automaton: Automaton, values: Sequence[Fraction], roots: Roots) -> Automaton:
    """Return the automaton with a root mode and a new value for each of its parameters."""
    later = iter(values[len(automaton.transitions) :])

    def renewed(repeats: tuple[Repeat, ...]) -> tuple[Repeat, ...]:
        return tuple(replace(repeat, weight=next(later)) for repeat in repeats)

    transitions = tuple(
        replace(
            t, weight=w, more_inputs=renewed(t.more_inputs), more_outputs=renewed(t.more_outputs)
        )
        for t, w in zip(automaton.transitions, values, strict=False)
    )
    return replace(automaton, transitions=transitions, roots=roots)
