"""Finding the few rules that a node may break, so that most nodes cost a few look-ups.

A node is summed up in bits: the tests of labels and attributes that it passes, and the sets of
roles of which it has one edge that can matter, or several. Kleene's three-valued logic on those
bits clears most rules, and its answers are remembered. Any other rule is evaluated in full.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from dagmata.core.limits import Budget
from dagmata.dags.labels import composed
from dagmata.rules.conditions import AllOf, AnyOf, HasEdges, HasValue, NodeTest, Not
from dagmata.rules.rule_set import Breach, NodeRule, RuleSet
from dagmata.rules.view import ABOVE, MARKS, View
from dagmata.runs.index import Memo

_REMEMBERED = 4096


class Screen:
    """The rules of one set, indexed once for all graphs."""

    def __init__(self, rules: RuleSet) -> None:
        own = {rule: list(rule.tests(far=False)) for rule in rules.rules}
        tests = dict.fromkeys(t for ts in own.values() for t in ts)
        anywhere = dict.fromkeys(test for rule in rules.rules for test in rule.tests())
        values = [test for test in anywhere if isinstance(test, HasValue)]
        edges = [test for test in tests if isinstance(test, HasEdges)]
        self._bits = {test: 1 << n for n, test in enumerate([*edges, *values])}
        self._several = len(self._bits)
        """How far the bit for several edges lies above the bit for one."""
        self._by_value = {
            field: Memo(partial(self._passed, [t for t in values if t.field == field]), _REMEMBERED)
            for field in dict.fromkeys(["label", *(test.field for test in values)])
        }
        self._columns = [(f, m) for f, m in self._by_value.items() if f not in ("label", *MARKS)]
        self._by_role = [
            Memo(partial(self._matched, [t for t in edges if t.outward == outward]), _REMEMBERED)
            for outward in (False, True)
        ]
        self._per_role = sum(self._bits[t] for t in edges if t.each and not t.consecutive)
        """The tests for which only edges with one role are several."""
        self._mattering = Memo(partial(self._far_end_matters, edges), _REMEMBERED)
        self._rules = []
        for rule, its_tests in own.items():
            mask = sum({self._bits.get(test, 0) for test in its_tests})
            may_break = Memo(partial(self._may_break, rule), _REMEMBERED)
            self._rules.append((rule, mask | mask << self._several, may_break))
        self._suspects = Memo(self._rules_for, _REMEMBERED)

    def breaches(self, view: View, budget: Budget) -> Iterator[Breach]:
        """Yield every demand on any node that does not surely hold."""
        by_label, (into, out_of) = self._by_value["label"], self._by_role
        summaries = [by_label[label] for label in view.labels]
        for field, passed in self._columns:
            for node in view.nodes:
                if (value := view.attributes[node].get(field)) is not None:
                    summaries[node] |= passed[str(value)]
        for mark in MARKS:
            for node in view.marked(mark) if mark in self._by_value else ():
                summaries[node] |= self._by_value[mark]["yes"]
        several, per_role, own = self._several, self._per_role, summaries[:]
        mattering, seen = self._mattering, set()
        for source, role, target in view.edges:
            if source == ABOVE:
                continue
            for node, far, bits in (source, target, out_of[role]), (target, source, into[role]):
                if bits and (bits := bits & mattering[own[far]]):
                    again = summaries[node] & bits
                    if bits & per_role:
                        again &= -1 if (node, role) in seen else ~per_role
                        seen.add((node, role))
                    summaries[node] |= bits | again << several
        for node in view.nodes:
            for rule in self._suspects[summaries[node]]:
                budget.spend()
                yield from rule.unmet(view, node)

    def breaches_at(self, view: View, nodes: Iterable[int], budget: Budget) -> Iterator[Breach]:
        """Yield those on a few nodes."""
        for node in nodes:
            summary = 0
            for field, passed in self._by_value.items():
                if (value := view.value(node, field)) is not None:
                    summary |= passed[value]
            for matched, edges in zip(self._by_role, view.around, strict=True):
                for edge in edges[node]:
                    bits = matched[view.edges[edge][1]]
                    summary |= bits | (summary & bits) << self._several
            degree = 1 + len(view.around[0][node]) + len(view.around[1][node])
            for rule in self._suspects[summary]:
                budget.spend(degree)
                yield from rule.unmet(view, node)

    def _passed(self, tests: Sequence[HasValue], value: str) -> int:
        text = composed(value)
        return sum(self._bits[test] for test in tests if test.accepts(text))

    def _matched(self, tests: Sequence[HasEdges], role: str) -> int:
        return sum(self._bits[test] for test in tests if role in test.roles)

    def _far_end_matters(self, tests: Sequence[HasEdges], summary: int) -> int:
        """Return the tests to which an edge can matter, given the values at its far end."""

        def is_harmless(test: HasEdges) -> bool:
            if test.to is not None and self._outlook(test.to, summary, False) is False:
                return True
            counts = test.least or test.most is not None or test.consecutive
            return not counts and bool(test.only and self._outlook(test.only, summary, False))

        return sum(self._bits[test] for test in tests if not is_harmless(test))

    def _rules_for(self, summary: int) -> list[NodeRule]:
        return [rule for rule, mask, may_break in self._rules if may_break[summary & mask]]

    def _may_break(self, rule: NodeRule, summary: int) -> bool:
        applies, holds = (self._outlook(test, summary) for test in (rule.node, rule.requirement))
        return applies is not False and holds is not True

    def _outlook(self, test: NodeTest, summary: int, with_edges: bool = True) -> bool | None:
        match test:
            case HasValue():
                return bool(summary & self._bits[test])
            case Not():
                inner = self._outlook(test.part, summary, with_edges)
                return None if inner is None else not inner
            case AllOf() | AnyOf():
                decisive = isinstance(test, AnyOf)
                parts = [self._outlook(part, summary, with_edges) for part in test.parts]
                return decisive if decisive in parts else None if None in parts else not decisive
            case HasEdges() if with_edges:
                bit = self._bits[test]
                return _by_count(test, bool(summary & bit), bool(summary >> self._several & bit))
        return None


def _by_count(test: HasEdges, has_one: bool, has_several: bool) -> bool | None:
    """Decide a condition on edges from how many have its roles, if that is enough."""
    if not has_one:
        return not test.least or bool(
            test.each and (test.each == "pair" or not test.roles.literals)
        )
    all_count = test.to is None and test.side is None and test.defined is None
    if test.most == 0:
        return False if all_count else None
    is_enough = not test.least or (test.least == 1 and all_count and not test.each)
    is_not_too_much = not has_several or (test.most is None and not test.consecutive)
    return True if test.only is None and is_enough and is_not_too_much else None
