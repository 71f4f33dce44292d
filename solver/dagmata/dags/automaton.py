"""Weighted DAG automata (Definitions 2 and 5)."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, compress, count
from operator import attrgetter, not_
from typing import Any, TypeVar

from dagmata.core.choices import Choice
from dagmata.core.errors import InputError
from dagmata.core.limits import Budget
from dagmata.core.numbers import Number, to_fraction
from dagmata.dags.labels import FALLBACK, LabelClass
from dagmata.dags.transition import Transition, TransitionColumns, unchecked_transition

Derived = TypeVar("Derived")

NodeRule = tuple[tuple[str, ...], str, tuple[str, ...]]
"""A node under a run: its incoming states, sorted, its label, and its outgoing states, sorted."""


class Roots(Choice):
    """Which language is meant: connected DAGs with one root, or with any number."""

    SINGLE = "single"
    MULTI = "multi"


class ConflictError(InputError):
    """A transition that cannot stand, and the earlier one at odds with it, by position."""

    def __init__(self, cause: str, position: int, earlier: int) -> None:
        super().__init__(cause)
        self.position = position
        self.earlier = earlier


def _made_on_first_use() -> Any:
    def transitions(automaton: "Automaton") -> tuple[Transition, ...]:
        return tuple(map(unchecked_transition, *automaton.columns))

    return field(default=cached_property(transitions))


@dataclass(frozen=True, init=False)
class Automaton:
    """An immutable set of transitions, in the order given, and optionally a root mode.

    >>> automaton = Automaton([Transition([], "a", ["p"]), Transition(["p"], "e", [], "1/2")])
    >>> automaton.states, automaton.names
    (('p',), ('t1', 't2'))
    """

    transitions: tuple[Transition, ...] = _made_on_first_use()
    roots: Roots | None = None
    classes: tuple[LabelClass, ...] = ()

    def __init__(
        self,
        transitions: Iterable[Transition],
        roots: Roots | str | None = None,
        classes: Iterable[LabelClass] = (),
    ) -> None:
        object.__setattr__(self, "transitions", tuple(transitions))
        object.__setattr__(self, "roots", None if roots is None else Roots(roots))
        object.__setattr__(self, "classes", tuple(classes))
        _require_consistent(self)

    def __reduce__(self) -> tuple[object, ...]:
        # Indexes stay behind when an automaton goes to another process.
        return from_columns, (self.columns, self.roots, self.classes)

    def derived(self, build: Callable[..., Derived], *limits: Budget) -> Derived:
        """Return ``build(self, *limits)``, computed once to live as long as the automaton."""
        if build not in self._derived:
            self._derived[build] = build(self, *limits)
        result: Derived = self._derived[build]
        return result

    @cached_property
    def _derived(self) -> dict[object, Any]:
        return {}

    @cached_property
    def columns(self) -> TransitionColumns:
        """The transitions, field by field."""
        fields = map(attrgetter, TransitionColumns._fields)
        return TransitionColumns._make(list(map(get, self.transitions)) for get in fields)

    @cached_property
    def by_rule(self) -> dict[NodeRule, int]:
        """The position of a transition for each (required inputs, literal label, outputs)."""
        columns = self.columns
        rules = zip(zip(columns.inputs, columns.label, columns.outputs, strict=True), count())
        return dict(compress(rules, map(not_, columns.by_class)) if self.has_classes else rules)

    @cached_property
    def by_label(self) -> dict[tuple[str, bool], list[int]]:
        """The positions of the transitions for each (label or class name, whether a class)."""
        positions: dict[tuple[str, bool], list[int]] = {}
        for position, key in enumerate(zip(self.columns.label, self.columns.by_class, strict=True)):
            positions.setdefault(key, []).append(position)
        return positions

    def resolve(self, label: str) -> tuple[str, bool]:
        """Return the key of `by_label` that serves a node: the most specific one.

        That is the label itself if a transition names it, else the first class that holds it,
        else the fallback.
        """
        if (label, False) in self.by_label:
            return label, False
        return next((group.name for group in self.classes if label in group), FALLBACK), True

    @cached_property
    def states(self) -> tuple[str, ...]:
        """Every state that a transition mentions, sorted."""
        columns = self.columns
        states = set(chain.from_iterable(chain(columns.inputs, columns.outputs)))
        if self.has_repeats:
            sides = chain(columns.more_inputs, columns.more_outputs)
            states.update([repeat.state for side in sides for repeat in side])
        return tuple(sorted(states))

    @cached_property
    def names(self) -> tuple[str, ...]:
        """A distinct name for each transition: its own, or ``t`` and its position from 1."""
        taken = set(self.columns.name)
        names = []
        for position, own in enumerate(self.columns.name, 1):
            name = f"t{position}"
            while name in taken:
                name += "'"
            names.append(own or name)
        return tuple(names)

    @cached_property
    def is_planar(self) -> bool:
        """Whether the sides of the transitions are sequences (section 4 of the paper)."""
        return any(self.columns.ordered)

    @cached_property
    def has_repeats(self) -> bool:
        """Whether some transition has optional or repeated edges."""
        return any(self.columns.more_inputs) or any(self.columns.more_outputs)

    @cached_property
    def has_classes(self) -> bool:
        """Whether some transition is for a class of labels."""
        return any(self.columns.by_class)

    @cached_property
    def is_plain(self) -> bool:
        """Whether this is an automaton of Definition 2: exact multisets and literal labels."""
        return not (self.is_planar or self.has_repeats or self.has_classes)

    def root_mode(self, roots: Roots | str | None) -> Roots | None:
        """Return the root mode of a call: the one it gives, else the automaton's own."""
        return self.roots if roots is None else Roots(roots)

    def with_weights(self, weights: Sequence[Number]) -> "Automaton":
        """Return the same automaton with a new weight for each transition."""
        if len(weights) != len(self.transitions):
            raise InputError(f"{len(self.transitions)} weights are needed, not {len(weights)}")
        pairs = zip(self.transitions, weights, strict=True)
        return replace(self, transitions=tuple(replace(t, weight=to_fraction(w)) for t, w in pairs))


def from_columns(
    columns: TransitionColumns, roots: Roots | None, classes: Iterable[LabelClass]
) -> Automaton:
    """Make an automaton of columns whose cells are already as `Transition` keeps them."""
    automaton = object.__new__(Automaton)
    vars(automaton).update(columns=columns, roots=roots, classes=tuple(classes))
    _require_consistent(automaton)
    return automaton


def _require_consistent(automaton: Automaton) -> None:
    columns, classes = automaton.columns, automaton.classes
    declared = {FALLBACK, *(group.name for group in classes)}
    if len(declared) <= len(classes):
        raise InputError("two label classes have one name")
    is_uniform = not any(columns.name) and len(set(columns.ordered)) < 2
    if is_uniform and len(automaton.by_rule) == len(columns.label):
        return
    transitions = automaton.transitions
    firsts: dict[object, int] = {}
    identities: dict[object, int] = {}
    names: dict[str, int] = {}
    is_planar = bool(transitions) and transitions[0].ordered
    for position, transition in enumerate(transitions):
        if transition.ordered != is_planar:
            raise ConflictError("planar (p, q) and multiset {p, q} sides are mixed", position, 0)
        if transition.by_class and transition.label not in declared:
            raise ConflictError(f"no class {transition.label} is declared", position, position)
        # Repeats are slow to hash, and matter only where all else agrees.
        required = transition.inputs, transition.label, transition.outputs
        earlier = firsts.setdefault(required, position)
        if earlier != position:
            identities.setdefault(transitions[earlier].identity, earlier)
            earlier = identities.setdefault(transition.identity, position)
        if earlier != position:
            cause = f"{transition.rule} is given twice; keep one, with the weight that you mean"
            raise ConflictError(cause, position, earlier)
        if transition.name and (earlier := names.setdefault(transition.name, position)) != position:
            raise ConflictError(f"the name {transition.name} is given twice", position, earlier)
