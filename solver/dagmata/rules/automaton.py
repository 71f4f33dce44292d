"""The DAG automaton of one rule.

A node guesses its sort. Each of its edges carries what the node makes known to the far end, and
what the edge counts as at this end; a role's transitions tie the two ends together. A node's
transitions are found by splitting the ranges of its counts of edges until the rule is decided.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from dagmata.core.errors import InputError, TooCostlyError, UnsupportedError
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget
from dagmata.core.text import abridged
from dagmata.dags.automaton import Automaton
from dagmata.dags.labels import FALLBACK, LabelClass, composed
from dagmata.dags.transition import CountRange, Repeat, Transition
from dagmata.rules.conditions import (
    AllOf,
    AnyOf,
    HasEdges,
    HasSort,
    HasValue,
    InFrames,
    NodeTest,
    Not,
)
from dagmata.rules.rule_set import NodeRule, RuleSet, unknown
from dagmata.rules.wildcards import Wildcards, overlaps, spelled_out

MAX_TRANSITIONS = 50_000
_MOST_KINDS_AT_FAR_ENDS = 6
_ROLE = ":*"
_FAR_END = "!far end"
"""The tally of edges that end where they should not. The other tallies are named by their role."""

Known = tuple[bool, ...]
"""Which of the kinds that far ends ask about a node is of."""


class _End(NamedTuple):
    """An edge at one of its nodes: what the node makes known, and the tallies that it adds to."""

    outward: bool
    tallies: frozenset[tuple[int, str]]
    known: Known
    bare_from: Known | None = None
    """For an edge without a role, which has one state for both ends, what the other end says."""


Ranges = Mapping[_End, CountRange]
Split = tuple[_End, int]
"""An undecided condition: it depends on whether so many edges are of this sort."""


def rule_automaton(
    rules: RuleSet,
    name: str | None = None,
    *,
    labels: Sequence[str] | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> Automaton:
    """Return the automaton that accepts the graphs in which one rule holds.

    It takes every label that starts with a colon for a role. A rule that needs more than labels,
    roles and sorts raises `UnsupportedError`. With ``labels``, graphs have only those, so they can
    be listed and counted; if some are roles, every edge has a role.
    """
    names = [rule.name for rule in rules.rules]
    if name is None and len(names) != 1:
        raise InputError(f"name one rule with --rule: {abridged(names, 30)}", rules.source)
    if name is not None and name not in names:
        raise InputError(f"there is no rule {unknown(name, names)}", rules.source)
    rule = rules.rules[0 if name is None else names.index(name)]
    for need in filter(None, map(_beyond_labels, rule.tests())):
        raise UnsupportedError(f"the rule {rule.name} has no automaton: {need}")
    return _Builder(rule, len(rules.sorts), Budget(timeout)).automaton(labels)


def _beyond_labels(test: NodeTest) -> str | None:
    seen = "which an automaton does not see"
    if isinstance(test, HasValue) and test.field != "label":
        return f"it asks for `{test.field}`, {seen}"
    if isinstance(test, InFrames) or getattr(test, "defined", None) is not None:
        return f"it consults the frames, {seen}"
    if not isinstance(test, HasEdges):
        return None
    if test.side:
        return f"it asks for the order of nodes, {seen}"
    if test.distinct or test.each == "pair":
        return f"it asks whether two edges meet again, {seen}"
    if test.consecutive or (test.each and None in map(spelled_out, test.roles.included)):
        return (
            "it tells endlessly many roles apart; list them, as in :op[1-9], without `consecutive`"
        )
    return None


class _Builder:
    def __init__(self, rule: NodeRule, sorts: int, budget: Budget) -> None:
        self._budget = budget
        self._holds = AnyOf((Not(rule.node), rule.requirement))
        self._tests = tests = list(dict.fromkeys(rule.tests()))
        self._sorts = range(sorts if any(isinstance(t, HasSort) for t in tests) else 1)
        self._counts = [test for test in tests if isinstance(test, HasEdges)]
        far = (kind for test in self._counts for kind in (test.to, test.only) if kind is not None)
        self._asked = list(dict.fromkeys(far))
        if len(self._asked) > _MOST_KINDS_AT_FAR_ENDS:
            raise TooCostlyError(
                f"the rule asks for over {_MOST_KINDS_AT_FAR_ENDS} kinds of far end"
            )
        self._states: dict[object, str] = {}
        self._classes: list[LabelClass] = []

    def automaton(self, labels: Sequence[str] | None) -> Automaton:
        if labels is None:
            values = [test.values for test in self._tests if isinstance(test, HasValue)]
            roles = self._partition([test.roles for test in self._counts], of_roles=True)
            concepts = self._partition(values, of_roles=False)
        else:
            named = [(text, False, text) for text in dict.fromkeys(map(composed, labels))]
            roles = [part for part in named if part[0].startswith(":")]
            concepts = [part for part in named if not part[0].startswith(":")]
        knowns = list(product((False, True), repeat=len(self._asked)))
        transitions: dict[object, Transition] = {}

        def add(new: Transition) -> None:
            transitions[new.identity] = new
            if len(transitions) > MAX_TRANSITIONS:
                raise TooCostlyError(f"the automaton needs over {MAX_TRANSITIONS:,} transitions")

        ends: dict[_End, None] = {}
        for above, below in product(knowns, knowns):
            for label, by_class, role in roles:
                upper = _End(True, self._tallies(True, role, below), above)
                lower = _End(False, self._tallies(False, role, above), below)
                ends |= dict.fromkeys((upper, lower))
                add(
                    Transition([self._state(upper)], label, [self._state(lower)], by_class=by_class)
                )
            if labels is None or not roles:
                ends[_End(True, self._tallies(True, "", below), above, below)] = None
                ends[_End(False, self._tallies(False, "", above), below, above)] = None
        for (label, by_class, sample), sort, known in product(concepts, self._sorts, knowns):
            claims = [k if is_so else Not(k) for k, is_so in zip(self._asked, known, strict=True)]
            free: Ranges = {end: (0, None) for end in ends if end.known == known}
            for ranges in self._boxes(AllOf((*claims, self._holds)), sample, sort, free):
                (inputs, more_in), (outputs, more_out) = (
                    self._side(ranges, o) for o in (False, True)
                )
                add(Transition(inputs, label, outputs, 1, None, more_in, more_out, False, by_class))
        # A label that is named but has no transition must not fall to a wildcard's class.
        served = {t.label for t in transitions.values() if not t.by_class}
        barred = {x for x, by_class, _ in concepts if not by_class} - served
        first = [LabelClass("barred", frozenset(barred))] if barred and labels is None else []
        return Automaton(transitions.values(), classes=first + self._classes)

    def _partition(self, sets: Sequence[Wildcards], of_roles: bool) -> list[tuple[str, bool, str]]:
        """Return labels and classes that the sets cannot tell apart within, each with a sample."""
        wildcards = dict.fromkeys(w for each in sets for w in (*each.included, *each.excluded))
        named = dict.fromkeys(text for w in wildcards for text in spelled_out(w) or ())
        endless = [w for w in wildcards | {_ROLE: None} if w != "*" and spelled_out(w) is None]
        parts = [(text, False, text) for text in named if text.startswith(":") == of_roles]
        # The first class that holds a label serves it, so the most specific ones come first.
        found = overlaps(endless, self._budget)
        for matched in sorted(found, key=len, reverse=True):
            if (_ROLE in matched) == of_roles:
                name = f"{'role' if of_roles else 'label'}{len(self._classes) + 1}"
                parts.append((name if matched else FALLBACK, True, _Sample(found[matched])))
                self._classes += [LabelClass(name, patterns=(matched,))] if matched else []
        return parts

    def _tallies(self, outward: bool, role: str, far: Known) -> frozenset[tuple[int, str]]:
        found = set()
        for number, test in enumerate(self._counts):
            is_to, is_only = (k is None or far[self._asked.index(k)] for k in (test.to, test.only))
            if test.outward == outward and _is_among(role, test.roles) and is_to:
                if test.least or test.most is not None:
                    found.add((number, role if test.each else ""))
                if not is_only:
                    found.add((number, _FAR_END))
        return frozenset(found)

    def _state(self, end: _End) -> str:
        key: object = end
        stem = "out" if end.outward else "in"
        if end.bare_from is not None:
            key, stem = (end.known, end.bare_from)[:: 1 if end.outward else -1], "bare"
        return self._states.setdefault(key, f"{stem}{len(self._states) + 1}")

    def _side(self, ranges: Ranges, outward: bool) -> tuple[list[str], tuple[Repeat, ...]]:
        states: list[str] = []
        repeats = []
        for end, (least, most) in ranges.items():
            if end.outward == outward:
                states += [self._state(end)] * least
                if most != least:
                    repeats.append(Repeat(self._state(end), most and most - least))
        return states, tuple(repeats)

    def _boxes(self, test: NodeTest, label: str, sort: int, free: Ranges) -> Iterator[Ranges]:
        """Yield disjoint ranges of counts that cover all those on which a condition holds."""
        pending = [free]
        while pending:
            ranges = pending.pop()
            self._budget.spend(len(ranges))
            outcome = self._decide(test, label, sort, ranges)
            if outcome is True:
                yield ranges
            elif outcome is not False:
                end, count = outcome
                least, most = ranges[end]
                pending += {**ranges, end: (count, most)}, {**ranges, end: (least, count - 1)}

    def _decide(self, test: NodeTest, label: str, sort: int, ranges: Ranges) -> bool | Split:
        match test:
            case HasValue():
                return _is_among(label, test.values)
            case HasSort():
                return sort in test.sorts
            case Not():
                return _opposite(self._decide(test.part, label, sort, ranges))
            case AllOf():
                return _all(self._decide(part, label, sort, ranges) for part in test.parts)
            case AnyOf():
                return self._decide(Not(AllOf(tuple(map(Not, test.parts)))), label, sort, ranges)
        assert isinstance(test, HasEdges)
        number = self._counts.index(test)
        outcomes = [_opposite(_at_least(1, (number, _FAR_END), ranges))]
        for role in test.roles.listed if test.each else ("",):
            enough = _at_least(test.least, (number, role), ranges)
            if test.each and role not in test.roles.literals:
                is_there = _at_least(1, (number, role), ranges)
                enough = _opposite(_all([is_there, _opposite(enough)]))
            outcomes.append(enough)
            if test.most is not None:
                outcomes.append(_opposite(_at_least(test.most + 1, (number, role), ranges)))
        return _all(outcomes)


class _Sample(str):
    """A text that stands for a class. It may happen to be named too, which is not to count."""


def _is_among(text: str, among: Wildcards) -> bool:
    if isinstance(text, _Sample):
        sides = (among.included, among.excluded)
        among = Wildcards(*(tuple(w for w in side if spelled_out(w) is None) for side in sides))
    return text in among


def _at_least(count: int, tally: tuple[int, str], ranges: Ranges) -> bool | Split:
    members = {end: span for end, span in ranges.items() if tally in end.tallies}
    missing = count - sum(least for least, _ in members.values())
    room = {end: missing if b is None else b - a for end, (a, b) in members.items() if a != b}
    if missing <= 0 or sum(room.values()) < missing:
        return missing <= 0
    end = next(iter(room))
    return end, members[end][0] + (missing if len(room) == 1 else 1)


def _opposite(outcome: bool | Split) -> bool | Split:
    return not outcome if isinstance(outcome, bool) else outcome


def _all(outcomes: Iterable[bool | Split]) -> bool | Split:
    left = [outcome for outcome in outcomes if outcome is not True]
    return False if False in left else next(iter(left), True)
