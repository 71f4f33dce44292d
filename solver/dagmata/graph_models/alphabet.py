"""The tokens that a model knows, numbered, and the yes-or-no questions that pick one out."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from dagmata.graph_models import tokens as t
from dagmata.learning.arrays import Floats, Ints

ROOT, EDGES, CONCEPTS, CONSTANTS = range(4)
"""The menus: which tokens can come next."""
NO_LABEL, END = 4, 5
"""What follows a pointer, and what follows a stop."""

MOST_TOKENS = 1_000_000
"""The most different labels and roles in a bank."""

_AFTER = {
    **dict.fromkeys((t.CHILD, t.PARENT, t.TOP, t.PIECE), CONCEPTS),
    **dict.fromkeys((t.STOP, t.LAST_PIECE), END),
    t.CONSTANT: CONSTANTS,
    t.POINTER: NO_LABEL,
}


class Questions(NamedTuple):
    """A binary tree over each menu. Question ``q`` asks whether the outcome is ``q`` or later."""

    bounds: Ints
    """Where each menu's outcomes begin, and where the last ends."""
    first: Ints
    """Each menu's first question."""
    following: Ints
    """The next question after a no, and after a yes."""
    mass: Floats
    """Each menu's prior sums to 1. This is the sum over all earlier outcomes."""
    group: Ints
    leads_to: Ints
    """After an edge, the menu of its label."""
    is_escape: Ints
    is_backward: Ints

    def ends(self, outcomes: Ints) -> Ints:
        """Return the places of the tokens that end a tree."""
        return np.flatnonzero(outcomes == self.bounds[EDGES] - 1)


class Alphabet:
    """Outcomes are the known tokens in order, and after each group an escape for the unknown.

    An escape is written as a token with no text: its group, and for a role its way.
    """

    def __init__(self, known: Sequence[str], counts: Sequence[int]) -> None:
        self.known, self.counts = known, counts
        groups: dict[str, list[tuple[str, int]]] = {group: [] for m in t.MENUS for group in m}
        for token, count in zip(known, counts, strict=True):
            groups[token[0]].append((token, count))
        self.tokens: list[str] = []
        self.escapes: dict[str, int] = {}
        weights: list[float] = []
        landmarks = []
        for group, members in groups.items():
            landmarks.append(len(weights))
            if group in t.FIXED:
                members = members or [(group, 0)]
            self.tokens += [token for token, _ in members]
            weights += [count or 0.5 for _, count in members]
            if group not in t.FIXED:
                landmarks.append(len(weights))
                ways = t.WAYS if group == t.ROLE else ("",)
                # Good and Turing: the unknown are as frequent as those seen once.
                unknown = (0.5 + sum(count == 1 for _, count in members)) / len(ways)
                for way in ways:
                    self.escapes[group + way] = len(weights)
                    self.tokens.append(group + way)
                    weights.append(unknown)
        escapes = set(self.escapes.values())
        self.numbers = {token: n for n, token in enumerate(self.tokens) if n not in escapes}
        self.questions = self._questions(weights, landmarks)

    def escape(self, token: str) -> int:
        """Return the outcome that stands for a token if it is unknown."""
        return self.escapes[token[0] + token[-1] if token[0] == t.ROLE else token[0]]

    def encode(self, tokens: Iterable[str]) -> Ints:
        """Return the tokens' outcomes."""
        number = self.numbers.get
        outcomes = [self.escape(token) if (n := number(token)) is None else n for token in tokens]
        return np.array(outcomes, np.int64)

    def _questions(self, weights: list[float], landmarks: list[int]) -> Questions:
        """Ask first for the group and whether the token is known, then halve by weight."""
        initials = [token[0] for token in self.tokens]
        bounds = [*(bisect_left(initials, menu[0]) for menu in t.MENUS), len(weights)]
        mass = [0.0, *accumulate(weights)]
        following = np.zeros((len(weights), 2), np.int64)

        def question(low: int, high: int) -> int:
            if high - low == 1:
                return -1
            cut = max((mark for mark in landmarks if low < mark < high), default=0)
            if not cut:
                middle = (mass[low] + mass[high]) / 2
                cut = bisect_left(mass, middle, low + 1, high - 1)
                cut -= cut > low + 1 and middle - mass[cut - 1] < mass[cut] - middle
            following[cut] = question(low, cut), question(cut, high)
            return cut

        menus = list(pairwise(bounds))
        first = [question(low, high) for low, high in menus]
        totals = np.repeat([mass[high] - mass[low] for low, high in menus], np.diff(bounds))
        leads_to = [_AFTER.get(x[-1] if x[0] == t.ROLE else x[0], EDGES) for x in self.tokens]
        is_escape = np.zeros(len(weights), np.int64)
        is_escape[list(self.escapes.values())] = 1
        return Questions(
            np.array(bounds, np.int64),
            np.array(first, np.int64),
            following,
            np.append(0.0, np.cumsum(weights / totals)),
            np.array(list(map(ord, initials)), np.int64),
            np.array(leads_to, np.int64),
            is_escape,
            np.array([x[0] == t.ROLE and x[-1] == t.PARENT for x in self.tokens], np.int64),
        )
