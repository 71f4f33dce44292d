"""The plain automaton that an unbounded-degree one is up to some degree."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import accumulate
from math import prod
from typing import NamedTuple

from dagmata.core.errors import InputError, TooCostlyError, UnsupportedError
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget, TimeLimit
from dagmata.dags.automaton import Automaton
from dagmata.dags.lowering.labels import listed_labels, require_listed
from dagmata.dags.transition import Repeat, Transition

MAX_TRANSITIONS = 200_000
MAX_STATES_LISTED = 20_000_000
"""The most states, on all sides of all transitions, in an automaton that is made from others."""


class Origin(NamedTuple):
    """A transition's position, and the edges taken by each of ``more_inputs + more_outputs``."""

    transition: int
    repeats: tuple[int, ...]


class Expansion(NamedTuple):
    """A plain automaton, and for each of its transitions the ways in which it arises."""

    automaton: Automaton
    origins: tuple[tuple[Origin, ...], ...]


def expand(
    automaton: Automaton,
    max_degree: int,
    most: int = MAX_TRANSITIONS,
    timeout: TimeLimit = DEFAULT_TIMEOUT,
) -> Expansion:
    """Spell out repeats and listed classes, keeping runs and weights up to a degree.

    It gives up where that takes over ``most`` new transitions, or ``timeout`` seconds.

    >>> star = Transition([], "r", [], more_outputs=(Repeat("p", None, Fraction(1, 2)),))
    >>> [str(t) for t in expand(Automaton([star]), 2).automaton.transitions]
    ['{} -[r]-> {}', '{} -[r]-> {p} @ 1/2', '{} -[r]-> {p, p} @ 1/4']
    """
    if max_degree < 0:
        raise InputError(f"a degree limit is 0 or more, not {max_degree}")
    require_listed(automaton)
    budget = Budget.of(timeout)
    _require_affordable(automaton, max_degree, budget)
    ways: dict[tuple[tuple[str, ...], str, tuple[str, ...]], list[tuple[Origin, Fraction]]] = {}
    for position, transition in enumerate(automaton.transitions):
        repeats = transition.repeats
        split = len(transition.more_inputs)
        labels = listed_labels(automaton, transition) or []
        for counts in _counts(repeats, max_degree - transition.degree) if labels else ():
            budget.spend()
            if len(ways) - most > len(automaton.transitions):
                raise TooCostlyError(
                    f"degree {max_degree} needs over {most:,} transitions; lower it"
                )
            inputs = _with_repeats(transition.inputs, transition.more_inputs, counts[:split])
            outputs = _with_repeats(transition.outputs, transition.more_outputs, counts[split:])
            factors = (r.weight**count for r, count in zip(repeats, counts, strict=True) if count)
            way = Origin(position, counts), prod(factors, start=transition.weight)
            for label in labels:
                ways.setdefault((inputs, label, outputs), []).append(way)
    transitions = []
    for sides, found in ways.items():
        budget.spend()
        first = automaton.transitions[found[0][0].transition]
        name = first.name if first.is_exact and not first.by_class and len(found) == 1 else None
        weight = sum(weight for _, weight in found)
        transitions.append(Transition(*sides, weight, name, ordered=first.ordered))
    origins = tuple(tuple(origin for origin, _ in found) for found in ways.values())
    return Expansion(Automaton(transitions, automaton.roots), origins)


def _require_affordable(automaton: Automaton, max_degree: int, budget: Budget) -> None:
    """Count the transitions and their states before making any."""
    made, listed = -len(automaton.transitions), 0
    for transition in budget.each(automaton.transitions):
        labels = len(listed_labels(automaton, transition) or ())
        room = min(max_degree - transition.degree, MAX_TRANSITIONS + len(automaton.transitions))
        # The ways to take each number of further edges.
        ways = [labels] if labels and room >= 0 else []
        for repeat in transition.repeats if ways else ():
            span = min(repeat.limit or room, room)
            sums = list(accumulate((ways + [0] * span)[: room + 1]))
            ways = [n - (sums[i - span - 1] if i > span else 0) for i, n in enumerate(sums)]
            if sums[-1] > MAX_STATES_LISTED:
                break
        made += sum(ways)
        listed += sum(n * degree for degree, n in enumerate(ways, transition.degree))
        if made > MAX_TRANSITIONS or listed > MAX_STATES_LISTED:
            raise TooCostlyError(
                f"degree {max_degree} needs over {MAX_TRANSITIONS:,} transitions, or over "
                f"{MAX_STATES_LISTED:,} states on their sides; lower it"
            )


def instances(transition: Transition, degrees: tuple[int, int]) -> Iterator[Transition]:
    """Yield the exact transitions, with weights, that one stands for at an in- and out-degree."""
    for inputs in _sides_of_size(transition.inputs, transition.more_inputs, degrees[0]):
        for outputs in _sides_of_size(transition.outputs, transition.more_outputs, degrees[1]):
            weight = transition.weight_on(inputs, outputs)
            if weight is not None:
                yield Transition(inputs, transition.label, outputs, weight)


def _sides_of_size(
    states: tuple[str, ...], repeats: Sequence[Repeat], size: int
) -> Iterator[tuple[str, ...]]:
    # The last repeat takes what the others leave, whether or not its limit allows that.
    room = size - len(states)
    for counts in _counts(repeats[:-1], room if repeats or not room else -1):
        yield _with_repeats(states, repeats, (*counts, room - sum(counts))[: len(repeats)])


def _with_repeats(
    states: tuple[str, ...], repeats: Sequence[Repeat], counts: Sequence[int]
) -> tuple[str, ...]:
    more = [repeat.state for repeat, n in zip(repeats, counts, strict=True) for _ in range(n)]
    return tuple(sorted([*states, *more])) if more else states


def _counts(repeats: Sequence[Repeat], room: int) -> Iterator[tuple[int, ...]]:
    """Yield each choice of counts with a sum of at most ``room``, as an odometer turns."""
    counts = [0] * len(repeats)
    while room >= 0:
        yield tuple(counts)
        for place in reversed(range(len(repeats))):
            if room and counts[place] != repeats[place].limit:
                counts[place] += 1
                room -= 1
                break
            room += counts[place]
            counts[place] = 0
        else:
            return


def useful_degree(transitions: Sequence[Transition], max_degree: int, max_nodes: int) -> int:
    """Lower a degree limit to the edges that so many nodes can send, or can receive."""

    def width(states: Sequence[str], repeats: Sequence[Repeat]) -> int:
        return len(states) + sum(repeat.limit or max_degree for repeat in repeats)

    most_in = max((width(t.inputs, t.more_inputs) for t in transitions), default=0)
    most_out = max((width(t.outputs, t.more_outputs) for t in transitions), default=0)
    return min(max_degree, min(most_in, most_out) * max_nodes)


def exact_transitions(
    automaton: Automaton, max_degree: int | None, max_nodes: int | None, budget: Budget
) -> tuple[Sequence[Transition], Sequence[tuple[Origin, ...]]]:
    """Return the transitions and origins of `expand`, at the lowest degree that the bounds need."""
    transitions = automaton.transitions
    require_listed(automaton)
    is_exact = all(transition.is_exact for transition in transitions)
    if max_degree is None:
        if is_exact and not any(transition.by_class for transition in transitions):
            return transitions, [(Origin(rule, ()),) for rule in range(len(transitions))]
        max_degree = max(map(_largest_degree, transitions))
    if max_nodes is not None and not is_exact:
        max_degree = useful_degree(transitions, max_degree, max_nodes)
    expansion = expand(automaton, max_degree, timeout=budget)
    return expansion.automaton.transitions, expansion.origins


def _largest_degree(transition: Transition) -> int:
    degree = transition.degree
    for repeat in transition.repeats:
        if repeat.limit is None:
            raise UnsupportedError(
                f"{transition.rule} allows any number of edges; "
                "give a limit on the edges at one node (--max-degree, or max_degree=)"
            )
        degree += repeat.limit
    return degree
