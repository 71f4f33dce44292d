"""A model's lexicon, made ready for the parser."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dagmata.grammars.training.lexicon import Guesses
from dagmata.grammars.training.model import Treebank
from dagmata.grammars.training.neighbours import Neighbours
from dagmata.grammars.training.vocabulary import OpenVocabulary
from dagmata.grammars.training.word_rules import WordRules
from dagmata.learning.arrays import Floats, Ints, offsets
from dagmata.learning.hierarchy import SplitGrammar
from dagmata.trees.sentence import Sentence

# How many whole tags of a word its neighbours choose among.
_CANDIDATES = 8


class ModelLexicon:
    """The `WordSource` of a trained model."""

    def __init__(
        self, rules: WordRules, grammars: Sequence[SplitGrammar], treebank: Treebank
    ) -> None:
        self.rules, self._grammars, self._conventions = rules, grammars, treebank.conventions
        self.neighbours = Neighbours(treebank.neighbours, rules.lexicon)
        self.stem_of_symbol = np.full(len(rules.backbone.symbols), -1)
        self.stem_of_symbol[rules.symbols] = range(len(rules.symbols))
        self._vocabularies: dict[tuple[int, int], OpenVocabulary] = {}

    @property
    def word_counts(self) -> dict[str, float]:
        """How often each training word occurs."""
        return self.rules.lexicon.words

    def look_up(self, sentences: Sequence[Sentence]) -> "_Words":
        """Weigh the words of a batch."""
        keys = [(word, at == 0) for each in sentences for at, word in enumerate(each.words)]
        row_of = {key: row for row, key in enumerate(dict.fromkeys(keys))}
        rows = np.array([row_of[key] for key in keys], int)
        guesses = self.rules.lexicon.guess([w for w, _ in row_of], [first for _, first in row_of])
        places = np.array([at for each in sentences for at in range(len(each.words))], int)
        weights = np.zeros((len(keys), len(self.stem_of_symbol)))
        weights[:, self.rules.symbols] = self.vocabulary(0, 0).unsplit_weights(guesses)[rows]
        return _Words(self, guesses, rows, weights, guesses.log_probability[rows], places)

    def symbols_of(self, tag: str) -> Sequence[int]:
        """Return the symbol of a tag whose stem the training trees have."""
        lexicon, tag = self.rules.lexicon, self._conventions.tag(tag)
        stem = lexicon.stem_of.get(tag) or self._conventions.split(tag, tag=True)[0]
        return [self.rules.symbols[lexicon.stems[stem]]] if stem in lexicon.stems else []

    def vocabulary(self, member: int, cycle: int) -> OpenVocabulary:
        """Return the words of one grammar, projected onto a cycle."""
        if (member, cycle) not in self._vocabularies:
            grammar = self._grammars[member]
            self._vocabularies[member, cycle] = OpenVocabulary(self.rules, grammar, cycle)
        return self._vocabularies[member, cycle]


@dataclass(frozen=True)
class _Words:
    source: ModelLexicon
    guesses: Guesses
    rows: Ints
    weights: Floats
    log_scale: Floats
    places: Ints

    def substate_weights(self, positions: Ints, symbols: Ints, member: int, cycle: int) -> Floats:
        vocabulary = self.source.vocabulary(member, cycle)
        stems = self.source.stem_of_symbol[symbols]
        weights = vocabulary.weights(self.guesses, self.rows[positions], stems)
        return weights[np.arange(weights.shape[1]) < vocabulary.sizes[stems, None]]

    def whole_tags(
        self, positions: Ints, symbols: Ints, cycle: int, posteriors: Sequence[Floats]
    ) -> list[str]:
        lexicon, stems = self.source.rules.lexicon, self.source.stem_of_symbol[symbols]
        rows = self.rows[positions]
        chosen = np.unique(lexicon.stem_of_tag, return_index=True)[1][stems]
        if lexicon.rich_stems:
            votes = np.zeros((len(rows), len(lexicon.tags)))
            votes[np.arange(len(rows)), chosen] = 1e-30
            for member, posterior in enumerate(posteriors):
                self._vote(votes, self.source.vocabulary(member, cycle), rows, stems, posterior)
            tags = np.argsort(-votes, axis=1, stable=True)[:, :_CANDIDATES]
            with np.errstate(divide="ignore"):
                scores = np.log(np.take_along_axis(votes, tags, axis=1))
            forms, places = self.guesses.form[rows], self.places[positions]
            chosen = self.source.neighbours.best_tags(forms, places, tags, scores)
        names = list(lexicon.tags)
        return [names[tag] for tag in chosen.tolist()]

    def _vote(
        self, votes: Floats, vocabulary: OpenVocabulary, rows: Ints, stems: Ints, posterior: Floats
    ) -> None:
        """Add each whole tag's probability, given its word and the posteriors of its substates."""
        starts = offsets(vocabulary.sizes[stems])
        for stem in np.intersect1d(self.source.rules.lexicon.rich_stems, stems).tolist():
            leaves, size = np.flatnonzero(stems == stem), vocabulary.sizes[stem]
            # A leaf that this grammar rules out is left to the word alone.
            own = posterior[starts[leaves, None] + np.arange(size)] + 1e-9
            tags, shares = vocabulary.whole_tags(self.guesses, rows[leaves], stem)
            votes[leaves[:, None], tags] += (shares[:, :, :size] * own[:, None, :]).sum(axis=2)

    def likeliest_tag(self, position: int) -> str:
        lexicon, row = self.source.rules.lexicon, self.rows[position]
        has_stem = lexicon.stem_of_tag == self.guesses.stems[row].argmax()
        return list(lexicon.tags)[int((self.guesses.tags[row] * has_stem).argmax())]
