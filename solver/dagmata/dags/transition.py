"""Weighted transitions (Definitions 2 and 5), with the paper's variants."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from math import prod
from operator import attrgetter
from typing import Any, NamedTuple

from dagmata.core.errors import InputError
from dagmata.core.numbers import Number, exact_text, to_fraction
from dagmata.dags.labels import bracketed, composed

ONE = Fraction(1)

_state_of, _text_of = attrgetter("state"), attrgetter("_text")

CountRange = tuple[int, int | None]
"""The least and the most edges, or None for no most."""

_RESERVED = r"\s,{}()\[\]*+?@#"
NAME = f"[^{_RESERVED}]+"
"""What a state or a transition may be called."""


def as_name(text: str, also: str = "") -> str:
    """Make a name of any text, one to one, by escaping what a name cannot hold and ``also``.

    >>> as_name("a b")
    'a%20;b'
    """
    return re.sub(rf"[{_RESERVED}%{re.escape(also)}]", lambda c: f"%{ord(c[0]):X};", text) or "%"


def as_weight(number: Number) -> Fraction:
    """Return a number as a fraction, and refuse a negative one."""
    weight = number if type(number) is Fraction else to_fraction(number)
    if weight.numerator < 0:
        raise InputError(f"the weight {exact_text(weight)} is negative")
    return weight


@dataclass(frozen=True)
class Repeat:
    """Further edges in one state, up to ``limit`` (None for any number), each with a weight."""

    state: str
    limit: int | None = None
    weight: Fraction = field(default=ONE, hash=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "weight", as_weight(self.weight))
        if self.limit is not None and self.limit < 1:
            raise InputError(f"the repeat of {self.state} allows no edge")

    @cached_property
    def _text(self) -> str:
        # Large automata share a few thousand repeats among all their transitions.
        return _repeat_text(self, 0)


Side = tuple[tuple[str, ...], tuple[Repeat, ...]]
"""The states that a side requires, and its repeats."""


@dataclass(frozen=True, init=False, slots=True)
class Transition:
    """``inputs -[label]-> outputs``: the states on the edges into and out of one node.

    The sides are multisets, kept sorted, unless the transition is ``ordered`` as in a planar
    automaton. They list the edges that a node must have; ``more_inputs`` and ``more_outputs`` are
    those that it may have besides. With ``by_class``, ``label`` names a class of labels.

    >>> print(Transition(["q", "p'"], "d", ["p'"], "1/2", name="t4"))
    t4: {p', q} -[d]-> {p'} @ 1/2
    """

    inputs: tuple[str, ...]
    label: str
    outputs: tuple[str, ...]
    weight: Fraction
    name: str | None
    more_inputs: tuple[Repeat, ...] = field(repr=False)
    more_outputs: tuple[Repeat, ...] = field(repr=False)
    ordered: bool = field(repr=False)
    by_class: bool = field(repr=False)

    def __init__(
        self,
        inputs: Iterable[str],
        label: str,
        outputs: Iterable[str],
        weight: Number = ONE,
        name: str | None = None,
        more_inputs: tuple[Repeat, ...] = (),
        more_outputs: tuple[Repeat, ...] = (),
        ordered: bool = False,
        by_class: bool = False,
    ) -> None:
        if more_inputs or more_outputs:
            more_inputs = sorted_repeats(more_inputs, ordered)
            more_outputs = sorted_repeats(more_outputs, ordered)
        assign = object.__setattr__
        assign(self, "inputs", tuple(inputs if ordered else sorted(inputs)))
        assign(self, "label", composed(label))
        assign(self, "outputs", tuple(outputs if ordered else sorted(outputs)))
        assign(self, "weight", as_weight(weight))
        assign(self, "name", name)
        assign(self, "more_inputs", more_inputs)
        assign(self, "more_outputs", more_outputs)
        assign(self, "ordered", ordered)
        assign(self, "by_class", by_class)

    @property
    def is_exact(self) -> bool:
        """Whether both sides allow just one multiset."""
        return not (self.more_inputs or self.more_outputs)

    @property
    def repeats(self) -> tuple[Repeat, ...]:
        """The repeats of both sides, inputs first."""
        return self.more_inputs + self.more_outputs

    @property
    def degree(self) -> int:
        """The fewest edges at a node that uses this transition."""
        return len(self.inputs) + len(self.outputs)

    @property
    def identity(self) -> tuple[object, ...]:
        """Everything but the name and the weight: an automaton holds each identity once."""
        if not (self.more_inputs or self.more_outputs):
            return self.inputs, self.label, self.outputs, self.by_class
        repeats = self.more_inputs, self.more_outputs
        return self.inputs, self.label, self.outputs, self.by_class, repeats

    @property
    def rule(self) -> str:
        """The transition as in a ``.dga`` file, without its name and weight."""
        arrow = f"-<{self.label}>->" if self.by_class else f"-{bracketed(self.label)}->"
        left = self._side_text(self.inputs, self.more_inputs)
        return f"{left} {arrow} {self._side_text(self.outputs, self.more_outputs)}"

    def side(self, side: int) -> Side:
        """Return the required states and the repeats of the inputs (0) or the outputs (1)."""
        return (self.outputs, self.more_outputs) if side else (self.inputs, self.more_inputs)

    def repeat(self, side: int, state: str) -> Repeat | None:
        """Return the repeat of a state on a `side`, if it has one."""
        repeats = self.side(side)[1]
        place = bisect_left(repeats, state, key=_state_of)
        return repeats[place] if place < len(repeats) and repeats[place].state == state else None

    def match(
        self, inputs: Sequence[str], outputs: Sequence[str]
    ) -> list[tuple[Repeat, int]] | None:
        """Return how often each repeat serves a node with these states, or None if it cannot fit.

        The sides are compared as multisets.
        """
        if self.is_exact and (len(inputs), len(outputs)) != (len(self.inputs), len(self.outputs)):
            return None
        used = []
        for side, states, required in (0, inputs, self.inputs), (1, outputs, self.outputs):
            surplus = dict.fromkeys((*states, *required), 0)
            for state in states:
                surplus[state] += 1
            for state in required:
                surplus[state] -= 1
            for state, count in surplus.items():
                if count:
                    repeat = self.repeat(side, state)
                    if repeat is None or not 0 < count <= (repeat.limit or count):
                        return None
                    used.append((repeat, count))
        return used

    def weight_on(self, inputs: Iterable[str], outputs: Iterable[str]) -> Fraction | None:
        """Return what this adds to a node with these states, or None if it does not match.

        >>> star = Transition(["p"], "r", [], 3, more_inputs=(Repeat("p", None, Fraction(1, 2)),))
        >>> star.weight_on("ppp", ""), star.weight_on("pq", "")
        (Fraction(3, 4), None)
        """
        used = self.match(tuple(inputs), tuple(outputs))
        if used is None:
            return None
        return prod((repeat.weight**count for repeat, count in used), start=self.weight)

    def __str__(self) -> str:
        name = f"{self.name}: " if self.name else ""
        return f"{name}{self.rule}{_weight_text(self.weight)}"

    def _side_text(self, states: tuple[str, ...], repeats: tuple[Repeat, ...]) -> str:
        if self.ordered:
            return f"({', '.join(states)})"
        if not repeats:
            return f"{{{', '.join(states)}}}"
        exact, repeated = [], list(map(_text_of, repeats))
        for state, count in Counter(states).items() if states else ():
            place = bisect_left(repeats, state, key=_state_of)
            if place < len(repeats) and repeats[place].state == state:
                repeated[place] = _repeat_text(repeats[place], count)
            else:
                exact += [state] * count
        return f"{{{', '.join(exact + repeated)}}}"


class TransitionColumns(NamedTuple):
    """Many transitions as a column for each field, which needs no object for each."""

    inputs: Sequence[tuple[str, ...]]
    label: Sequence[str]
    outputs: Sequence[tuple[str, ...]]
    weight: Sequence[Fraction]
    name: Sequence[str | None]
    more_inputs: Sequence[tuple[Repeat, ...]]
    more_outputs: Sequence[tuple[Repeat, ...]]
    ordered: Sequence[bool]
    by_class: Sequence[bool]


class _Draft:
    """A `Transition` that is not yet frozen."""

    __slots__ = Transition.__slots__


def unchecked_transition(
    inputs: tuple[str, ...],
    label: str,
    outputs: tuple[str, ...],
    weight: Fraction,
    name: str | None = None,
    more_inputs: tuple[Repeat, ...] = (),
    more_outputs: tuple[Repeat, ...] = (),
    ordered: bool = False,
    by_class: bool = False,
) -> Transition:
    """Make a transition, five times as fast, of parts that are already as `Transition` keeps them.

    >>> unchecked_transition(("p", "q"), "a", (), ONE) == Transition("qp", "a", "")
    True
    """
    # Setting a frozen object's fields takes a call each, so it is frozen afterwards.
    draft: Any = _Draft()
    draft.inputs, draft.label, draft.outputs = inputs, label, outputs
    draft.weight, draft.name = weight, name
    draft.more_inputs, draft.more_outputs = more_inputs, more_outputs
    draft.ordered, draft.by_class = ordered, by_class
    draft.__class__ = Transition
    transition: Transition = draft
    return transition


def side_ranges(states: tuple[str, ...], repeats: tuple[Repeat, ...]) -> dict[str, CountRange]:
    """Return the range of edges that a side allows in each state.

    >>> side_ranges(("p", "p", "q"), (Repeat("q"), Repeat("r", 1)))
    {'p': (2, 2), 'q': (1, None), 'r': (0, 1)}
    """
    ranges: dict[str, CountRange] = dict.fromkeys(states, (1, 1))
    if len(ranges) < len(states):
        ranges = {state: (count, count) for state, count in Counter(states).items()}
    for repeat in repeats:
        least = ranges.get(repeat.state, (0, 0))[0]
        ranges[repeat.state] = least, None if repeat.limit is None else least + repeat.limit
    return ranges


def sorted_repeats(repeats: Iterable[Repeat], ordered: bool) -> tuple[Repeat, ...]:
    """Check the repeats of one side, and put them in the order of their states."""
    given = tuple(repeats)
    if given and ordered:
        raise InputError("a planar transition cannot repeat a state with *, + or ?")
    if len(set(map(_state_of, given))) < len(given):
        seen = set()
        for state in map(_state_of, given):
            if state in seen:
                raise InputError(
                    f"{state} is repeated twice on one side; "
                    f"give it one range, such as {state}{{0,2}}"
                )
            seen.add(state)
    return tuple(sorted(given, key=_state_of))


def _repeat_text(repeat: Repeat, least: int) -> str:
    most = "" if repeat.limit is None else least + repeat.limit
    counted = f"{{{least},{most}}}"
    suffix = {"{0,}": "*", "{1,}": "+", "{0,1}": "?"}.get(counted, counted)
    return f"{repeat.state}{suffix}{_weight_text(repeat.weight)}"


def _weight_text(weight: Fraction) -> str:
    text = exact_text(weight)
    return "" if text == "1" else f" @ {text}"
