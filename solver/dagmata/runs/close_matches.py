"""The known label that is spelled most like an unknown one."""

from collections.abc import Iterable
from difflib import SequenceMatcher

_LEAST_LIKENESS = 0.6
_LONGEST_WORD = 200
_TOO_LONG = 3 * _LONGEST_WORD
"""A longer word is like none of `_LONGEST_WORD` letters."""


class CloseMatcher:
    """Gives the first of `difflib.get_close_matches`, without comparing most of the words.

    >>> matcher = CloseMatcher(["boat", "boot", "bat"])
    >>> matcher.closest("boats"), matcher.closest("oar")
    ('boat', None)
    """

    def __init__(self, words: Iterable[str]) -> None:
        self._bits: dict[tuple[str, int], int] = {}
        self._words = [
            (self._letters(word), len(word), word) for word in words if len(word) <= _TOO_LONG
        ]

    def closest(self, word: str) -> str | None:
        """Return the word most like the start of this one, if any is like it."""
        word = word[:_LONGEST_WORD]
        letters, length = self._letters(word), len(word)
        # Two words cannot match in more letters than they have in common.
        hopeful = [
            (bound, other)
            for others, size, other in self._words
            if (bound := 2 * (letters & others).bit_count() / (length + size or 1))
            >= _LEAST_LIKENESS
        ]
        best: tuple[float, str] | None = None
        matcher = SequenceMatcher(b=word)
        for hope in sorted(hopeful, reverse=True):
            if best and hope < best:
                break
            matcher.set_seq1(hope[1])
            found = matcher.ratio(), hope[1]
            if found[0] >= _LEAST_LIKENESS:
                best = max(best or found, found)
        return best[1] if best else None

    def _letters(self, word: str) -> int:
        """Return a word's multiset of letters, with a bit for each occurrence of each."""
        letters, seen = 0, dict.fromkeys(word, 0)
        for letter in word:
            seen[letter] += 1
            letters |= 1 << self._bits.setdefault((letter, seen[letter]), len(self._bits))
        return letters
