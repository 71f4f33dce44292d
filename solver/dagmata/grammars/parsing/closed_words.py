"""The words of a tree grammar, made ready for the parser. No other word has any weight."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dagmata.dags.labels import composed
from dagmata.learning.arrays import Floats, Ints, offsets, segments, sums
from dagmata.learning.hierarchy import SplitGrammar
from dagmata.learning.split_merge import distributor_of
from dagmata.trees.sentence import Sentence
from dagmata.trees.tree import escape


def spelling(word: str) -> str:
    """Return what two words share if they differ only in how brackets or accents are written."""
    return composed(escape(word))


class ClosedLexicon:
    """The `WordSource` of a grammar in which each state ``states[i]`` derives ``words[i]``.

    ``tags`` has the label right above each symbol's words, if the rule shows one. That label is
    the lexicon's to print for the symbols in ``printed``; otherwise a template has it.
    """

    def __init__(
        self,
        grammar: SplitGrammar,
        words: Sequence[str],
        states: Ints,
        weights: Floats,
        tags: Mapping[int, str | None],
        printed: set[int],
    ) -> None:
        self.grammar, self.tags, self.printed = grammar, tags, printed
        self._number = {word: number for number, word in enumerate(dict.fromkeys(words))}
        numbers = np.array([self._number[word] for word in words], int)
        order = np.argsort(numbers, kind="stable")
        self._states, self._weights = states[order], weights[order]
        # The number past the last word's stands for any unknown one, and has no entry.
        self._first = offsets(np.bincount(numbers, minlength=len(self._number) + 1))
        self._symbols: dict[str | None, list[int]] = {}
        for symbol, tag in tags.items():
            self._symbols.setdefault(tag, []).append(symbol)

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
        state, weight = self._states[entry], self._weights[entry]
        peaks = np.zeros(len(numbers))
        np.maximum.at(peaks, position, weight)
        symbol = self.grammar.table.symbol_of_state
        shares = distributor_of(symbol, self.grammar.counts)[state]
        unsplit = np.zeros((len(numbers), len(self.grammar.table.sizes)))
        np.add.at(
            unsplit,
            (position, symbol[state]),
            np.maximum(shares * weight / peaks[position], 1e-100),
        )
        return _Words(self, position, state, weight, unsplit, np.zeros(len(numbers)))

    def symbols_of(self, tag: str) -> Sequence[int]:
        """Return the symbols with this tag, and those whose rules show none."""
        return self._symbols[tag] + self._symbols.get(None, []) if tag in self._symbols else []


@dataclass(frozen=True)
class _Words:
    """Each ``position`` has the ``weight`` under the ``state``."""

    source: ClosedLexicon
    position: Ints
    state: Ints
    weight: Floats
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
        tags, printed = self.source.tags, self.source.printed
        return [tags[symbol] if symbol in printed else None for symbol in symbols.tolist()]

    def likeliest_tag(self, position: int) -> str | None:
        grammar = self.source.grammar
        counts = self.weights[position] * sums(grammar.table.symbol_of_state, grammar.counts)
        return self.source.tags.get(int(counts.argmax())) if counts.any() else None
