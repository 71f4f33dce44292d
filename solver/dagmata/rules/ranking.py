"""The edits worth trying at a violation, and how likely each is to be what was meant.

An edit scores the log odds of the graph after it against the graph before, from a model or else
from the usual roles, plus the log odds of the slip that it undoes.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import islice

from dagmata.dags.roles import is_inverse
from dagmata.rules.conditions import NUMBERED_ROLE
from dagmata.rules.results import GraphScorer
from dagmata.rules.rule_set import RuleSet
from dagmata.rules.view import ABOVE, Change, RoleEdge, View
from dagmata.rules.vocabulary import Vocabulary, without_sense
from dagmata.runs.index import Memo

_UNUSUAL, _DEFINED = 1e-4, 0.05
"""The least probability of any role, and of one that the node's frame defines."""
_NEAR = 0.6
"""The share of letters in common below which two spellings are not alike."""
_MOST_LOOKED_AT = 100

# The log odds of slips, against choosing just any wrong role.
_MISSPELLED = 12.0
_MISNUMBERED = 1.0
_WRONG_SENSE = -0.7
_OUT_OF_ORDER = -1.5
_INVERTED = -1.5
"""Writing a role that is no argument backwards, as in ``:time-of``."""
_TURNED = -2.5
_MISLABELLED = -3.0


@lru_cache(maxsize=4096)
def _likeness(written: str, meant: str) -> float:
    """Return 1 for the same letters in any case, falling to 0 for a spelling that is not near."""
    ratio = SequenceMatcher(None, written[:100].lower(), meant[:100].lower()).ratio()
    return max(0.0, (ratio - _NEAR) / (1 - _NEAR))


@lru_cache(maxsize=4096)
def _numbered(role: str) -> tuple[str, int] | None:
    match = NUMBERED_ROLE.fullmatch(role)
    return (match[1], int(match[2])) if match else None


class Ranker:
    """Proposes and scores the edits of one graph."""

    def __init__(self, rules: RuleSet, view: View, model: GraphScorer | None) -> None:
        self._view, self.model = view, model
        self._known = rules.derived(Vocabulary)
        habits = self._known.habits_for(view)
        self._usual = Memo[tuple[int, int], dict[str, float]](lambda e: habits.between(view, *e))
        self._roles = habits.roles | self._known.roles

    def edge_changes(self, edge: int) -> Iterator[Change]:
        """Yield other roles for an edge; in an AMR also its reverse, and variables for a word."""
        view = self._view
        source, old, target = view.edges[edge]
        if not old:
            return
        roles = self._roles | dict.fromkeys(role for _, role, _ in view.edges[:_MOST_LOOKED_AT])
        if source != ABOVE:
            roles |= dict.fromkeys(view.frames.get(view.labels[source], ()))
            for _, stem, number in self._numbered_siblings(source):
                roles |= dict.fromkeys([f"{stem}{max(1, number - 1)}", f"{stem}{number + 1}"])
        yield from (Change(edge, (source, role, target)) for role in roles if role not in (old, ""))
        if view.graph.framework != "amr" or source == target:
            return
        if target not in view.graph.constants:
            misspelled = () if self._is_known(old) else roles
            for role in [old, *(r for r in misspelled if _likeness(old, f"{r}-of"))]:
                if is_inverse(f"{role[1:]}-of") and not role.endswith("-of"):
                    yield Change(edge, (target, role, source))
        elif view.labels[target][:1].isalpha():
            variables = (n for n in view.nodes if n != source and n not in view.graph.constants)
            yield from (Change(edge, (source, old, n)) for n in islice(variables, _MOST_LOOKED_AT))

    def label_changes(self, node: int, rules: Iterable[str]) -> Iterator[Change]:
        """Yield the labels that the rules name, those like the node's, and a word in quotes."""
        old = self._view.labels[node]
        labels = [label for rule in rules for label in self._known.labels_of[rule]]
        if node in self._view.graph.constants:
            labels = [label for label in labels if label in "-+" or _likeness(old, label)]
            labels.append(old[1:-1] if old.startswith('"') else f'"{old}"')
        else:
            labels = [label for label in labels if label[:1].isalpha()] + self._known.alike[old]
        return (Change(node, label) for label in dict.fromkeys(labels) if label not in (old, ""))

    def ranked(self, changes: Iterable[Change]) -> list[Change]:
        """Sort changes, the likeliest first, without a model."""
        return sorted(changes, key=lambda c: self._gain(c) + self._slip(c), reverse=True)

    def by_model(self, changes: Sequence[Change]) -> float:
        """Score changes with the model."""
        assert self.model is not None
        with self._view.changed(changes):
            graph = self._view.to_graph()
        return self.model.log_probability(graph) + sum(map(self._slip, changes))

    def _gain(self, change: Change) -> float:
        if isinstance(change.new, str):
            return 0.0
        old, new = self._view.edges[change.place], change.new
        # A word that is no variable makes any role look wrong, which is no point for a new target.
        return math.log(self._chance(new) / (1 if _is_retargeting(old, new) else self._chance(old)))

    def _chance(self, edge: RoleEdge) -> float:
        source, role, target = edge
        is_defined = source != ABOVE and role in self._view.frames.get(
            self._view.labels[source], ()
        )
        return self._usual[source, target].get(role, 0) + (_DEFINED if is_defined else _UNUSUAL)

    def _slip(self, change: Change) -> float:
        """Return the log odds that someone who meant the new form wrote the old."""
        view, (place, new) = self._view, change
        if isinstance(new, str):
            label = view.labels[place]
            if without_sense(label) == without_sense(new):
                return _WRONG_SENSE
            # A bare word in small letters is likelier a variable than a text that lost its quotes.
            is_word = label in self._known.labels or (new == f'"{label}"' and label.islower())
            return _MISLABELLED + (
                0 if is_word else _MISSPELLED * _likeness(label.strip('"'), new.strip('"'))
            )
        old = source, role, target = view.edges[place]
        if _is_retargeting(old, new):
            written, names = view.labels[target], (view.name(new[2]), view.labels[new[2]])
            alike = max(_likeness(written, name) for name in names)
            return _MISSPELLED * (alike + (written[0] == names[0][:1]) / 3)
        is_turned = new[0] != source
        score = _TURNED * is_turned
        if not self._is_known(role):
            score += _MISSPELLED * _likeness(role, new[1] + "-of" * is_turned)
        if view.is_inverted(place) != is_turned and not _numbered(new[1]):
            score += _INVERTED
        if not is_turned and (meant := _numbered(new[1])):
            score += _MISNUMBERED * role.startswith(meant[0])
            score += _OUT_OF_ORDER * self._is_out_of_order(place, *meant)
        return score

    def _is_known(self, role: str) -> bool:
        """A subtype, or a number, is not a matter of spelling."""
        stem = _numbered(role)
        return (f"{stem[0]}1" if stem else ":".join(role.split(":")[:2])) in self._roles

    def _numbered_siblings(self, source: int) -> Iterator[tuple[int, str, int]]:
        for edge in self._view.around[1][source][:_MOST_LOOKED_AT]:
            if numbered := _numbered(self._view.edges[edge][1]):
                yield edge, *numbered

    def _is_out_of_order(self, edge: int, stem: str, number: int) -> bool:
        """Numbered roles are mostly written in rising order."""
        view = self._view
        return any(
            other_stem == stem
            and other != edge
            and (other_number < number) != (other < edge)
            and not (view.is_inverted(other) or view.is_inverted(edge))
            for other, other_stem, other_number in self._numbered_siblings(view.edges[edge][0])
        )


def _is_retargeting(old: RoleEdge, new: RoleEdge) -> bool:
    return new[0] == old[0] and new[2] != old[2]
