"""What a word's spelling says when the word itself says little: its case, script and ending.

Nothing here knows a language. Scripts come from Unicode, and endings from the treebank's words.
"""

import math
import sys
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from dagmata.dags.labels import composed
from dagmata.learning.arrays import Floats, Ints

LOWER, CAPITAL, UPPER, MIXED = CASES = range(4)
MOST_CASINGS = 4
"""No letter is the lower case of more characters than this, counting itself."""

_LONGEST_ENDING = 4
# How many words must share an ending for it to guess their tags, and to pool their substates.
_CLASS_WORDS = 2
_SIGNATURE_WORDS = 30
_BOUNDARY = " "


def form_of(word: str) -> str:
    """Return a word in lower case, with its accents encoded in one way."""
    return word.lower() if word.isascii() else composed(word.lower())


def case_of(word: str) -> int:
    """Tell how a word differs from its lower case.

    >>> [case_of(word) for word in ("dock", "Dock", "DOCK", "iDock", "港")]
    [0, 1, 2, 3, 0]
    """
    lower = word.lower()
    if word == lower:
        return LOWER
    # The Turkish capital İ comes back from lower case as two characters.
    word, capital, upper = map(composed, (word, lower.capitalize(), lower.upper()))
    return CAPITAL if word == capital else UPPER if word == upper else MIXED


class _Kinds(dict[str, str]):
    """Each character's script if it is a letter, and else its category in Unicode."""

    def __missing__(self, character: str) -> str:
        category = unicodedata.category(character)
        script = unicodedata.name(character, "L").split()[0]
        kind = script if category[0] == "L" else "" if category[0] == "M" else category
        return self.setdefault(character, kind)


_KINDS = _Kinds()
_LATIN = "LATIN"


def shape_of(form: str) -> str:
    """Name the scripts of a word's letters, and the kinds of its other characters.

    >>> shape_of("b-52"), shape_of("食べる"), shape_of("þing")
    ('LATIN Nd Pd', 'CJK HIRAGANA', 'LATIN')
    """
    if form.isascii() and form.isalpha():
        return _LATIN
    return " ".join(sorted(set(map(_KINDS.__getitem__, form)) - {""}))


class Spellings:
    """Classes of words in a tree: all words, then each shape, then ever longer endings.

    A class exists if enough of the given forms are in it, and comes after its ``parent``. A word's
    own class is the narrowest, and its *signature* the narrowest that holds many forms.
    """

    def __init__(self, forms: Sequence[str]) -> None:
        self._forms = forms
        shaped = [(shape_of(form), form) for form in forms]
        sizes = Counter((shape, "") for shape, _ in shaped)
        for length in range(1, _LONGEST_ENDING + 1):
            sizes.update([(shape, form[-length:]) for shape, form in shaped if len(form) > length])
        keys = [key for key, size in sizes.items() if size >= _CLASS_WORDS]
        self._number = {key: number for number, key in enumerate(keys, 1)}
        parents = (self._number[shape, ending[1:]] if ending else 0 for shape, ending in keys)
        self.parent = np.array([0, *parents])
        self._depth = np.array([0, *(len(ending) + 1 for _, ending in keys)])
        self._sizes = np.array([len(forms), *map(sizes.__getitem__, keys)], float)
        self.levels = [np.flatnonzero(self._depth == d) for d in range(1, _LONGEST_ENDING + 2)]
        """The classes at each depth below the first."""

    def class_of(self, form: str) -> int:
        """Return the narrowest class of any form."""
        shape, number = shape_of(form), self._number
        for length in range(min(_LONGEST_ENDING, len(form) - 1), 0, -1):
            if found := number.get((shape, form[-length:])):
                return found
        return number.get((shape, ""), 0)

    @cached_property
    def signature(self) -> Ints:
        """The signature of each class, numbered from 0. Every shape is one."""
        is_signature = (self._sizes >= _SIGNATURE_WORDS) | (self._depth <= 1)
        signature = np.cumsum(is_signature) - 1
        for level in self.levels:
            narrow = level[~is_signature[level]]
            signature[narrow] = signature[self.parent[narrow]]
        return signature

    @cached_property
    def probabilities(self) -> Floats:
        """How likely each class is to be a new word's own."""
        below = np.bincount(self.parent[1:], self._sizes[1:], len(self.parent))
        own = self._sizes - below + 0.5
        return np.asarray(own / own.sum())

    def log_probability(self, form: str, own_class: int) -> float:
        """Return how likely a new word of this class is to be spelt so.

        The letters before the class's ending are drawn from right to left, each given the last.
        """
        pairs, followed, followers, letters = self._letter_counts
        known = max(int(self._depth[own_class]) - 1, 0)
        text = f"{_BOUNDARY}{form}{_BOUNDARY}"[: len(form) + 2 - known]
        total, result = letters.total() + 1, 0.0
        for letter, after in pairwise(text):
            alone = (letters[letter] + 1 / (sys.maxunicode + 1)) / total
            weight = followers[after] + 1
            result += math.log((pairs[letter, after] + weight * alone) / (followed[after] + weight))
        return result

    @cached_property
    def _letter_counts(
        self,
    ) -> tuple[Counter[tuple[str, str]], Counter[str], Counter[str], Counter[str]]:
        """Count pairs of neighbours, their second letters by token and by type, and all letters."""
        text = _BOUNDARY.join(["", *self._forms, ""])
        pairs = Counter(pairwise(text))
        return pairs, Counter(text[1:]), Counter(after for _, after in pairs), Counter(text)
