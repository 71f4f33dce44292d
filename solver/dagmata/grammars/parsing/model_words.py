"""A model's lexicon, made ready for the parser."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dagmata.grammars.training.lexicon import OpenVocabulary
from dagmata.learning.arrays import Floats, Ints, segments
from dagmata.learning.hierarchy import SplitGrammar
from dagmata.learning.table import RuleTable
from dagmata.trees.conventions import Conventions
from dagmata.trees.sentence import Sentence


class ModelLexicon:
    """The `WordSource` of a trained model."""

    def __init__(
        self, vocabulary: OpenVocabulary, grammars: Sequence[SplitGrammar], conventions: Conventions
    ) -> None:
        self.vocabulary, self._grammars, self._conventions = vocabulary, grammars, conventions
        first = grammars[0]
        self.symbol_counts = np.add.reduceat(first.counts, first.table.first_state[:-1])
        self._tables: dict[tuple[int, int], RuleTable] = {}

    @cached_property
    def word_counts(self) -> dict[str, float]:
        """How often each training word occurs."""
        return {word: sum(tags.values()) for word, tags in self.vocabulary.lexicon.words.items()}

    def look_up(self, sentences: Sequence[Sentence]) -> "_Words":
        """Weigh the words of a batch."""
        keys = [(word, at == 0) for each in sentences for at, word in enumerate(each.words)]
        distinct = {key: self.vocabulary.lexicon.tag_counts(*key) for key in set(keys)}
        counts = np.zeros((len(keys), len(self.symbol_counts)))
        if keys:
            counts[:, self.vocabulary.tag_symbols] = [distinct[key] for key in keys]
        words = [word for word, _ in keys]
        return _Words(self, words, counts, counts / self.symbol_counts, np.zeros(len(keys)), {})

    def symbols_of(self, tag: str) -> Sequence[int]:
        """Return the symbol of a tag of the training trees."""
        tags, tag = self.vocabulary.lexicon.tags, self._conventions.tag(tag)
        return [self.vocabulary.tag_symbols[tags[tag]]] if tag in tags else []

    def table(self, member: int, cycle: int) -> RuleTable:
        """Return the rules for terminals: one for each substate of each schema."""
        if (member, cycle) not in self._tables:
            grammar = self._grammars[member]
            table = grammar.table
            lexical = np.flatnonzero((table.backbone.signatures[:, 1] < 0)[table.schema])
            grammar = replace(grammar, table=table.select(lexical)).coarsened(cycle)
            self._tables[member, cycle] = self.vocabulary.table(grammar.table, grammar.counts)
        return self._tables[member, cycle]


@dataclass(frozen=True)
class _Words:
    source: ModelLexicon
    words: list[str]
    counts: Floats
    weights: Floats
    log_scale: Floats
    schemas: dict[tuple[str, int], int]

    def substate_weights(self, positions: Ints, symbols: Ints, member: int, cycle: int) -> Floats:
        table, vocabulary = self.source.table(member, cycle), self.source.vocabulary
        keys = [
            (self.words[position], symbol)
            for position, symbol in zip(positions.tolist(), symbols.tolist(), strict=True)
        ]
        for word, symbol in set(keys).difference(self.schemas):
            self.schemas[word, symbol] = vocabulary.schema(word, table.backbone.symbols[symbol])
        first = np.searchsorted(table.schema, [self.schemas[key] for key in keys])
        leaf, substate = segments(table.sizes[symbols])
        weights: Floats = table.weights[first[leaf] + substate]
        return weights * self.counts[positions, symbols][leaf]

    def whole_tags(
        self, positions: Ints, symbols: Ints, cycle: int, posteriors: Sequence[Floats]
    ) -> list[str]:
        names = self.source.vocabulary.backbone.symbols
        return [names[symbol] for symbol in symbols.tolist()]

    def likeliest_tag(self, position: int) -> str:
        return self.source.vocabulary.backbone.symbols[int(self.counts[position].argmax())]
