"""Label classes as labels: all of a listed class, and a sample of any other."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, permutations

from dagmata.core.errors import UnsupportedError
from dagmata.dags.automaton import Automaton
from dagmata.dags.labels import FALLBACK
from dagmata.dags.transition import Transition


def listed_labels(automaton: Automaton, transition: Transition) -> list[str] | None:
    """Return the labels that a transition serves, or None if they are not given one by one."""
    if not transition.by_class:
        return [transition.label]
    for group in automaton.classes:
        if group.name == transition.label and not group.patterns:
            return [x for x in sorted(group.labels) if automaton.resolve(x) == (group.name, True)]
    return None


def require_listed(automaton: Automaton) -> None:
    """Refuse an automaton that takes labels through wildcards or the fallback."""
    for name, transition in zip(automaton.names, automaton.transitions, strict=True):
        if listed_labels(automaton, transition) is None:
            raise UnsupportedError(
                f"{name}, for the class <{transition.label}>, takes labels that it does not name, "
                "so the graphs cannot be listed, counted or given a distribution"
            )


def may_be_endless(automaton: Automaton, transition: Transition) -> bool:
    """Return False if the transition is sure to stand for finitely many labels."""
    if not transition.by_class:
        return False
    patterns = [p for c in automaton.classes if c.name == transition.label for p in c.patterns]
    starred = any(all("*" in wildcard for wildcard in pattern) for pattern in patterns)
    return starred or transition.label == FALLBACK


def longest_wildcard(automaton: Automaton) -> int:
    """Return a length past which no wildcard can tell two runs of one character apart."""
    wildcards = (w for group in automaton.classes for pattern in group.patterns for w in pattern)
    return max(map(len, wildcards), default=0)


def can_stretch(automaton: Automaton, label: str) -> bool:
    """Return whether infinitely many longer labels are sure to fall in the class of this one."""
    longest = longest_wildcard(automaton)
    listed = any(label in group.labels for group in automaton.classes)
    return not listed and any(len(list(run)) > longest for _, run in groupby(label))


def likely_labels(automaton: Automaton) -> Iterator[str]:
    """Yield labels that are likely to fall in the classes, those that can stretch first."""
    length = max(2, longest_wildcard(automaton)) + 1
    for filler in "x0X-":
        yield filler * length
        for pattern in (pattern for group in automaton.classes for pattern in group.patterns):
            pieces = [_filled(wildcard, filler, length) for wildcard in pattern[:4]]
            yield from pieces
            yield from map("".join, permutations(pieces))
    for group in automaton.classes:
        yield from sorted(group.labels)


def _filled(wildcard: str, filler: str, length: int) -> str:
    def fill(match: re.Match[str]) -> str:
        text = match[0]
        return filler * length if text == "*" else filler if text[:2] in ("?", "[!") else text[1]

    return re.sub(r"\[!?.[^\]]*\]|[*?]", fill, wildcard)


def with_listed_labels(automaton: Automaton) -> Automaton:
    """Give each label of a listed class its own transitions; other classes stay as they are."""
    transitions: list[Transition] = []
    for t in automaton.transitions:
        if t.by_class and (labels := listed_labels(automaton, t)) is not None:
            transitions += (replace(t, label=x, by_class=False, name=None) for x in labels)
        else:
            transitions.append(t)
    return Automaton(transitions, classes=automaton.classes)
