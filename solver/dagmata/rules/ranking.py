"""The edits worth trying at a violation, and how likely each is to be what was meant.

An edit scores the log odds of the graph after it against the graph before. A model gives those.
Without one they come from the rule set's usual roles. A near spelling adds to either.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher, get_close_matches
from functools import lru_cache

from dagmata.dags.roles import is_inverse
from dagmata.rules.conditions import NUMBERED_ROLE, HasEdges, HasValue
from dagmata.rules.results import GraphScorer
from dagmata.rules.rule_set import RuleSet
from dagmata.rules.view import ABOVE, Change, RoleEdge, View
from dagmata.runs.index import Memo

_UNUSUAL = 1e-4
"""The probability of a role that no habit names."""
_LEFT_TO_LATER_HABITS = 0.15
_MISSPELLING = 12.0
"""The log odds for the nearest spelling of a word that nothing knows."""
_NEAR = 0.6
_RELABELLING, _TURNING, _OUT_OF_ORDER = -3.0, -2.5, -1.5
_MOST_ALIKE = 12


class Vocabulary:
    """The roles and labels that a rule set knows of."""

    def __init__(self, rules: RuleSet) -> None:
        roles = [role for habit in rules.habits for role in habit.roles]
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
        named = (
            [t.label for t in rules.automaton.transitions if not t.by_class]
            if rules.automaton
            else []
        )
        for group in rules.automaton.classes if rules.automaton else ():
            named += sorted(group.labels)
        roles += (label for label, _ in Counter(named).most_common() if label.startswith(":"))
        self.roles = dict.fromkeys(filter(None, roles))
        self.labels = dict.fromkeys(label for label in named if not label.startswith(":"))
        self.labels |= dict.fromkeys(rules.frames or ())
        self.alike: Memo[str, list[str]] = Memo(self._alike, 1000)
        """For a label, the frames of the same word, and if it is unknown the nearest spellings."""
        self._by_start: dict[str, list[str]] = {}
        for label in self.labels:
            self._by_start.setdefault(label[:2], []).append(label)

    def _alike(self, label: str) -> list[str]:
        others = self._by_start.get(label[:2], [])
        found = sorted(other for other in others if _word(other) == _word(label))
        if not found:
            found = get_close_matches(label[:100], others, n=3, cutoff=0.8)
        return [other for other in found if other != label][:_MOST_ALIKE]


def _word(label: str) -> str:
    return label.rstrip("0123456789").removesuffix("-")


@lru_cache(maxsize=4096)
def _likeness(written: str, meant: str) -> float:
    """Return 1 for the same letters in any case, falling to 0 for a spelling that is not near."""
    ratio = SequenceMatcher(None, written[:100].lower(), meant[:100].lower()).ratio()
    return max(0.0, (ratio - _NEAR) / (1 - _NEAR))


class Ranker:
    """Proposes and scores the edits of one graph."""

    def __init__(self, rules: RuleSet, view: View, model: GraphScorer | None) -> None:
        self._rules, self._view, self.model = rules, view, model
        self._known = rules.derived(Vocabulary)
        self._mixtures = rules.derived(_mixtures)

    def edge_changes(self, edge: int) -> Iterator[Change]:
        """Yield other roles for an edge; in an AMR also its reverse, and variables for a word."""
        view = self._view
        source, old, target = view.edges[edge]
        roles = dict(self._known.roles)
        if not self._rules.habits:
            roles |= dict.fromkeys(role for _, role, _ in view.edges[:200] if role)
        if source != ABOVE:
            roles |= dict.fromkeys(view.frames.get(view.labels[source], ()))
            for sibling in view.around[1][source][:50]:
                if match := NUMBERED_ROLE.fullmatch(view.edges[sibling][1]):
                    numbers = max(0, int(match[2]) - 1), int(match[2]) + 1
                    roles |= dict.fromkeys(f"{match[1]}{number}" for number in numbers)
        if old:
            yield from (Change(edge, (source, role, target)) for role in roles if role != old)
        if view.graph.framework != "amr" or not old or source == target:
            return
        if target not in view.graph.constants:
            misspelt = () if old in self._known.roles else roles
            for role in dict.fromkeys([old, *(r for r in misspelt if _likeness(old, f"{r}-of"))]):
                if is_inverse(f"{role[1:]}-of") and not role.endswith("-of"):
                    yield Change(edge, (target, role, source))
        elif view.labels[target][:1].isalpha():
            variables = [
                n for n in view.nodes[:200] if n != source and n not in view.graph.constants
            ]
            yield from (Change(edge, (source, old, node)) for node in variables)

    def label_changes(self, node: int, rules: Iterable[str]) -> Iterator[Change]:
        """Yield the labels that the rules name, those like the node's, and a word in quotes."""
        old = self._view.labels[node]
        labels = [label for rule in rules for label in self._known.labels_of.get(rule, ())]
        if node in self._view.graph.constants:
            labels = [label for label in labels if _likeness(old, label) or not label.isalpha()]
            labels.append(old[1:-1] if old.startswith('"') else f'"{old}"')
        else:
            labels = [label for label in labels if label[:1].isalpha()] + self._known.alike[old]
        return (Change(node, label) for label in dict.fromkeys(labels) if label not in (old, ""))

    def ranked(self, changes: Iterable[Change]) -> list[Change]:
        """Sort changes, the likeliest first, without a model."""
        usual: Memo[tuple[int, int], dict[str, float]] = Memo(lambda ends: self._usual(*ends))

        def odds(edge: RoleEdge) -> float:
            return math.log(usual[edge[0], edge[2]].get(edge[1], 0) + _UNUSUAL)

        def score(change: Change) -> float:
            place, new = change
            if isinstance(new, str):
                return self._slip(change)
            old = self._view.edges[place]
            # A word that names no variable says nothing of the node that was meant.
            is_retargeted = new[0] == old[0] and new[2] != old[2]
            return self._slip(change) + odds(new) - (0 if is_retargeted else odds(old))

        return sorted(changes, key=score, reverse=True)

    def by_model(self, changes: Sequence[Change]) -> float:
        """Score changes with the model."""
        assert self.model is not None
        with self._view.changed(changes):
            graph = self._view.to_graph()
        return self.model.log_probability(graph) + sum(map(self._slip, changes))

    def _slip(self, change: Change) -> float:
        """Return the log odds that someone who meant the new form wrote the old."""
        view, (place, new) = self._view, change
        if isinstance(new, str):
            label = view.labels[place]
            is_known = label in self._known.labels or _word(label) == _word(new)
            is_quoting = label.strip('"') == new.strip('"')
            spelling = 0 if is_known or is_quoting else _MISSPELLING * _likeness(label, new)
            return _RELABELLING + spelling / 2
        source, role, target = view.edges[place]
        if new[0] == source and new[2] != target:
            written, name = view.labels[target], view.name(new[2])
            alike = max(_likeness(written, name), _likeness(written, view.labels[new[2]]))
            return _MISSPELLING * alike + 3 * (written[0] == name[:1])
        score = _TURNING if new[0] != source else 0.0
        if (
            role not in self._known.roles
            and role.partition(":")[2].partition(":")[0] not in self._stems
        ):
            score += _MISSPELLING * _likeness(role, new[1] + "-of" * (new[0] != source))
        return score + _OUT_OF_ORDER * self._is_out_of_order(place, new)

    @property
    def _stems(self) -> frozenset[str]:
        return self._rules.derived(_stems)

    def _is_out_of_order(self, edge: int, new: RoleEdge) -> bool:
        """Numbered roles are mostly written in rising order."""
        view, own = self._view, NUMBERED_ROLE.fullmatch(new[1])
        if own is None or view.is_inverted(edge) or new[0] != view.edges[edge][0]:
            return False
        for sibling in view.around[1][new[0]][:50]:
            other = NUMBERED_ROLE.fullmatch(view.edges[sibling][1])
            if other and other[1] == own[1] and sibling != edge and not view.is_inverted(sibling):
                if (int(other[2]) < int(own[2])) != (sibling < edge):
                    return True
        return False

    def _usual(self, source: int, target: int) -> dict[str, float]:
        if source == ABOVE:
            return {":root": 1.0}
        view, side = self._view, "before" if target < source else "after"
        fitting = tuple(
            number
            for number, habit in enumerate(self._rules.habits)
            if habit.side in (None, side)
            and habit.target.holds(view, target) is True
            and habit.source.holds(view, source) is True
        )
        return self._mixtures[fitting]


def _stems(rules: RuleSet) -> frozenset[str]:
    return frozenset(role[1:] for role in rules.derived(Vocabulary).roles)


def _mixtures(rules: RuleSet) -> Memo[tuple[int, ...], dict[str, float]]:
    """Map the habits that fit an edge to a probability for each role, by Zipf's law in each."""

    def mixed(fitting: tuple[int, ...]) -> dict[str, float]:
        usual: dict[str, float] = {}
        for position, number in enumerate(fitting):
            roles = rules.habits[number].roles
            share = _LEFT_TO_LATER_HABITS**position / sum(1 / n for n in range(1, len(roles) + 1))
            for rank, role in enumerate(roles, 1):
                usual[role] = usual.get(role, 0) + share / rank
        return usual

    return Memo(mixed, 1000)
