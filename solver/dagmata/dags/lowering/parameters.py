"""The weights that a user can set: one for each transition, then one for each repeat."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate

from dagmata.dags.automaton import Automaton, Roots
from dagmata.dags.lowering.expansion import Origin
from dagmata.dags.transition import Repeat


def parameters_of(automaton: Automaton) -> dict[str, Fraction]:
    """Return each parameter's value by its name. A repeat's name is like ``t2.out.q``."""
    named = list(zip(automaton.names, automaton.transitions, strict=True))
    values = {name: transition.weight for name, transition in named}
    for name, transition in named:
        for side, repeats in ("in", transition.more_inputs), ("out", transition.more_outputs):
            for repeat in repeats:
                key = f"{name}.{side}.{repeat.state}"
                while key in values:
                    key += "'"
                values[key] = repeat.weight
    return values


def parameter_products(
    automaton: Automaton, origins: Iterable[Sequence[Origin]]
) -> Iterator[list[tuple[int, ...]]]:
    """Yield the weight of each expanded transition, as a sum of products of parameters."""
    transitions = automaton.transitions
    first_repeat = list(accumulate((len(t.repeats) for t in transitions), initial=len(transitions)))

    def factors(origin: Origin) -> tuple[int, ...]:
        counts = enumerate(origin.repeats, first_repeat[origin.transition])
        return origin.transition, *(repeat for repeat, n in counts for _ in range(n))

    return (list(map(factors, ways)) for ways in origins)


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
