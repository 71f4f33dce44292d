"""The words of a tree grammar, made ready for the parser. No other word has any weight."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from dagmata.dags.labels import composed
from dagmata.learning.arrays import Floats, Ints, offsets, segments, sums
from dagmata.learning.hierarchy import SplitGrammar
from dagmata.learning.split_merge import distributor_of
from dagmata.trees.sentence import Sentence
from dagmata.trees.tree import escape

Key = TypeVar("Key", bound=Hashable)

# A line of words has _ for such a space within one.
_WIDE_SPACE = re.compile(r"[^\S\0-\x7f]")


def spelling(word: str) -> str:
    """Return what two words share if they differ only in their brackets, accents or spaces."""
    return composed(_WIDE_SPACE.sub("_", escape(word)))


class WordRule(NamedTuple):
    """A state derives a word. The ``tag`` is the label right above it, if the rule shows one."""

    word: str
    state: int
    weight: float
    tag: str | None


class ClosedLexicon:
    """The `WordSource` of some rules, whose states have the given ``number`` in the grammar.

    A tag is the lexicon's to print for the symbols in ``printed``; otherwise a template has it.
    """

    def __init__(
        self, grammar: SplitGrammar, rules: Sequence[WordRule], number: Ints, printed: set[int]
    ) -> None:
        self.grammar, self.printed = grammar, printed
        self._number: dict[str, int] = {}
        self._tag_number: dict[str | None, int] = {}
        numbers = _numbered((rule.word for rule in rules), self._number)
        order = np.argsort(numbers, kind="stable")
        self._tags = _numbered((rule.tag for rule in rules), self._tag_number)[order]
        self._states = number[[rule.state for rule in rules]][order]
        self._weights = np.array([rule.weight for rule in rules])[order]
        self.tags = list(self._tag_number)
        # The number past the last word's stands for any unknown one, and has no entry.
        self._first = offsets(np.bincount(numbers, minlength=len(self._number) + 1))
        self._symbols: dict[str | None, list[int]] = {}
        symbols = grammar.table.symbol_of_state[self._states]
        for tag, symbol in sorted({*zip(self._tags.tolist(), symbols.tolist(), strict=True)}):
            self._symbols.setdefault(self.tags[tag], []).append(symbol)

    @cached_property
    def word_counts(self) -> dict[str, float]:
        """How often each word is expected in a sentence."""
        expected = self.grammar.counts[self._states] * self._weights
        counts = sums(segments(np.diff(self._first))[0], expected)
        return dict(zip(self._number, counts.tolist(), strict=True))

    def look_up(self, sentences: Sequence[Sentence]) -> "_Words":
        """Weigh the words of a batch."""
        words = (spelling(word) for sentence in sentences for word in sentence.words)
        numbers = np.array([self._number.get(word, len(self._number)) for word in words], int)
        position, entry = segments(np.diff(self._first)[numbers])
        entry += self._first[numbers][position]
        symbol = self.grammar.table.symbol_of_state
        if any(sentence.tags for sentence in sentences):
            # A symbol that has a word with its given tag does not offer it with other tags too.
            tags = (tag for each in sentences for tag in each.tags or [None] * len(each.words))
            given = np.array([self._tag_number.get(tag, -1) if tag else -1 for tag in tags])
            agrees = self._tags[entry] == given[position]
            leaves = position * len(symbol) + symbol[self._states[entry]]
            kept = agrees | ~np.isin(leaves, leaves[agrees])
            position, entry = position[kept], entry[kept]
        state, weight = self._states[entry], self._weights[entry]
        peaks = np.zeros(len(numbers))
        np.maximum.at(peaks, position, weight)
        shares = distributor_of(symbol, self.grammar.counts)[state]
        unsplit = np.zeros((len(numbers), len(self.grammar.table.sizes)))
        np.add.at(
            unsplit,
            (position, symbol[state]),
            np.maximum(shares * weight / peaks[position], 1e-100),
        )
        tag = self._tags[entry]
        return _Words(self, position, state, weight, tag, unsplit, np.zeros(len(numbers)))

    def symbols_of(self, tag: str) -> Sequence[int]:
        """Return the symbols with this tag, and those whose rules show none."""
        return self._symbols[tag] + self._symbols.get(None, []) if tag in self._symbols else []


def _numbered(keys: Iterable[Key], numbers: dict[Key, int]) -> Ints:
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], int)


@dataclass(frozen=True)
class _Words:
    """Each ``position`` has the ``weight`` under the ``state``, with the ``tag``."""

    source: ClosedLexicon
    position: Ints
    state: Ints
    weight: Floats
    tag: Ints
    weights: Floats
    log_scale: Floats

    def substate_weights(self, positions: Ints, symbols: Ints, member: int, cycle: int) -> Floats:
        grammar = self.source.grammar
        symbol = grammar.table.symbol_of_state
        projection: Ints = np.arange(len(symbol))
        if cycle < grammar.cycle:
            projection = grammar.projection([path[:cycle] for path in grammar.paths])
        first = projection[grammar.table.first_state[:-1]]
        places = offsets(np.diff(first, append=projection[-1] + 1)[symbols])
        leaves = np.full(self.weights.shape, -1, np.int32)
        leaves[positions, symbols] = np.arange(len(positions))
        leaf = leaves[self.position, symbol[self.state]]
        state, weight, leaf = self.state[leaf >= 0], self.weight[leaf >= 0], leaf[leaf >= 0]
        shares = distributor_of(projection, grammar.counts)[state]
        substate = projection[state] - first[symbol[state]]
        return sums(places[leaf] + substate, shares * weight, places[-1])

    def whole_tags(
        self, positions: Ints, symbols: Ints, cycle: int, posteriors: Sequence[Floats]
    ) -> list[str | None]:
        table, names = self.source.grammar.table, self.source.tags
        first = np.searchsorted(self.position, range(len(self.weights) + 1))
        leaf, entry = segments(np.diff(first)[positions])
        entry += first[positions][leaf]
        is_own = table.symbol_of_state[self.state[entry]] == symbols[leaf]
        leaf, entry = leaf[is_own], entry[is_own]
        # Each substate's posterior is shared among the tags under which it has the word.
        starts = offsets(table.sizes[symbols])[:-1] - table.first_state[symbols]
        cell, weight = starts[leaf] + self.state[entry], self.weight[entry]
        shares = weight / sums(cell, weight)[cell] * (posteriors[0][cell] + 1e-9)
        keys, key = np.unique(leaf * len(names) + self.tag[entry], return_inverse=True)
        leaf, tag = np.divmod(keys, len(names))
        best = np.lexsort((-sums(key, shares), leaf))[np.searchsorted(leaf, range(len(symbols)))]
        chosen = zip(tag[best].tolist(), symbols.tolist(), strict=True)
        return [names[tag] if symbol in self.source.printed else None for tag, symbol in chosen]

    def likeliest_tag(self, position: int) -> str | None:
        own = slice(*np.searchsorted(self.position, [position, position + 1]))
        if own.start == own.stop:
            return None
        weights = self.weight[own] / self.weight[own].max()
        counts = sums(self.tag[own], weights * self.source.grammar.counts[self.state[own]])
        return self.source.tags[int(counts.argmax())]
