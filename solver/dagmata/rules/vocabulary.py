"""The roles and labels that a repair may propose, and how usual each role is."""

from collections import Counter
from difflib import get_close_matches

from dagmata.rules.conditions import HasEdges, HasValue
from dagmata.rules.rule_set import Habit, RuleSet
from dagmata.rules.view import ABOVE, View
from dagmata.runs.index import Memo

_LEFT_TO_LATER_HABITS = 0.25
_MOST_ALIKE = 12


class Vocabulary:
    """The roles and labels that the rules, the automaton or the frames name."""

    def __init__(self, rules: RuleSet) -> None:
        roles: list[str] = []
        self.labels_of: dict[str, list[str]] = {}
        """The labels that each rule names."""
        for rule in rules.rules:
            labels = self.labels_of[rule.name] = []
            for test in rule.tests():
                if isinstance(test, HasEdges):
                    roles += (*test.roles.listed, *test.roles.exceptions)
                elif isinstance(test, HasValue) and test.field == "deprel":
                    roles += (f":{relation}" for relation in test.values.listed)
                elif isinstance(test, HasValue) and test.field in ("label", "upos"):
                    labels += test.values.literals
        named: Counter[str] = Counter()
        if rules.automaton:
            named.update(t.label for t in rules.automaton.transitions if not t.by_class)
            named.update(x for group in rules.automaton.classes for x in sorted(group.labels))
        roles += (label for label, _ in named.most_common() if label.startswith(":"))
        # High numbers are proposed only next to their neighbours.
        self.roles = dict.fromkeys(role for role in roles if role and not role[-2:].isdecimal())
        self.labels = dict.fromkeys(label for label in named if not label.startswith(":"))
        self.labels |= dict.fromkeys(rules.frames or ())
        self.alike: Memo[str, list[str]] = Memo(self._alike, 1000)
        """For a label, the others of the same word, or else those spelled most like it."""
        self._by_start: dict[str, list[str]] = {}
        for label in self.labels:
            self._by_start.setdefault(label[:2], []).append(label)
        self._rules = rules
        self._habits: Memo[str | None, Habits] = Memo(self._habits_in, 100)

    def habits_for(self, view: View) -> "Habits":
        """Return the habits of the graph's framework, unless its roles are of its own invention."""
        declared = self._rules.framework
        habits = self._habits[declared or view.graph.framework]
        is_usual = declared or any(role in habits.roles for _, role, _ in view.edges)
        return habits if is_usual else self._habits[None]

    def _habits_in(self, framework: str | None) -> "Habits":
        lend = self._rules.habits_of
        return Habits([*self._rules.habits, *(lend(framework) if lend and framework else ())])

    def _alike(self, label: str) -> list[str]:
        others = self._by_start.get(label[:2], [])
        word = without_sense(label)
        found = sorted(x for x in others if x.startswith(word) and without_sense(x) == word)
        found = found or get_close_matches(label[:100], others, n=3, cutoff=0.8)
        return [other for other in found if other != label][:_MOST_ALIKE]


def without_sense(label: str) -> str:
    """Return the word of a frame.

    >>> without_sense("go-on-15")
    'go-on'
    """
    return label.rstrip("0123456789").removesuffix("-")


class Habits:
    """The probability of each role between two nodes.

    Each habit that fits spreads a share over its roles by Zipf's law, and each later one far less.
    """

    def __init__(self, habits: list[Habit]) -> None:
        self._habits = habits
        self.roles = dict.fromkeys(role for habit in habits for role in habit.roles)
        self._mixtures: Memo[tuple[int, ...], dict[str, float]] = Memo(self._mixture, 1000)

    def between(self, view: View, source: int, target: int) -> dict[str, float]:
        """Return the usual roles from one node to another."""
        if source == ABOVE:
            return {":root": 1.0}
        side = "before" if target < source else "after"
        fitting = (
            number
            for number, habit in enumerate(self._habits)
            if habit.side in (None, side)
            and habit.target.holds(view, target) is True
            and habit.source.holds(view, source) is True
        )
        return self._mixtures[tuple(fitting)]

    def _mixture(self, fitting: tuple[int, ...]) -> dict[str, float]:
        usual: dict[str, float] = {}
        for position, number in enumerate(fitting):
            roles = self._habits[number].roles
            share = _LEFT_TO_LATER_HABITS**position / sum(1 / n for n in range(1, len(roles) + 1))
            for rank, role in enumerate(roles, 1):
                usual[role] = usual.get(role, 0) + share / rank
        return usual
