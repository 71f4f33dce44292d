"""Words and their tags, whatever the substates: a distribution over all spellings.

A word is drawn in three steps: its *form*, which is its lower case, then a tag, then its case. A
new form takes its tags from its spelling alone, and a known one mostly from its counts.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dagmata.dags.labels import composed
from dagmata.grammars.training.spelling import (
    CASES,
    MIXED,
    MOST_CASINGS,
    Spellings,
    case_of,
    form_of,
)
from dagmata.learning.arrays import (
    Floats,
    Ints,
    matrix,
    normalized,
    offsets,
    row_sums,
    segments,
    sums,
)

# Forms up to this many times as frequent as the rarest teach what spelling says.
_GUESS_FROM = 30
# How many observations each estimate's fallback is worth.
_WIDER_CLASS = 8.0
_SPELLING = 0.5
_USUAL_CASE = 1.0
# The part of an observation that each known form gives up to the new ones.
_DISCOUNT = 0.7


class _Entries(NamedTuple):
    """The counts of a lexicon as columns, sorted by form."""

    form: Ints
    word: Ints
    tag: Ints
    first: Ints
    counts: Floats

    def select(self, entries: Ints) -> "_Entries":
        """Keep these entries, in this order."""
        form, word, tag, first, counts = self
        return _Entries(form[entries], word[entries], tag[entries], first[entries], counts[entries])


class Guesses(NamedTuple):
    """What a lexicon knows of some words, a row for each.

    A word and a stem have the probability ``exp(log_probability) * stems``. ``tags`` are the whole
    tags of its ``form``, which is -1 if new, whatever the case.
    """

    form: Ints
    signature: Ints
    tags: Floats
    stems: Floats
    log_probability: Floats


@dataclass(frozen=True, eq=False)
class Lexicon:
    """The count of each word with each tag, at the start of a sentence or not.

    Tags with one stem in ``stem_of`` share their substates. ``unit`` is the count that stands for
    once, which is below 1 in a corpus of fractional counts.
    """

    counts: Mapping[tuple[str, str, bool], float]
    stem_of: Mapping[str, str]
    unit: float = 1.0

    @cached_property
    def tags(self) -> dict[str, int]:
        """The number of each whole tag."""
        return {tag: number for number, tag in enumerate(sorted(self.stem_of))}

    @cached_property
    def stems(self) -> dict[str, int]:
        """The number of each stem."""
        return {stem: number for number, stem in enumerate(sorted({*self.stem_of.values()}))}

    @cached_property
    def stem_of_tag(self) -> Ints:
        """The stem of each whole tag, by their numbers."""
        return np.array([self.stems[self.stem_of[tag]] for tag in self.tags])

    @cached_property
    def rich_stems(self) -> list[int]:
        """The stems that have several whole tags."""
        return list(np.flatnonzero(np.bincount(self.stem_of_tag) > 1).tolist())

    @cached_property
    def words(self) -> dict[str, float]:
        """How often each word occurs."""
        words: dict[str, float] = {}
        for (word, _, _), count in self.counts.items():
            words[word] = words.get(word, 0) + count
        return words

    @cached_property
    def forms(self) -> dict[str, int]:
        """The number of each known form."""
        return {form: number for number, form in enumerate(sorted({*map(form_of, self.words)}))}

    @cached_property
    def form_counts(self) -> Floats:
        """How often each form occurs."""
        return sums(self._entries.form, self._entries.counts)

    @cached_property
    def novelty(self) -> Floats:
        """What an occurrence of each form teaches about new words. Each rare form counts once."""
        counts = self.form_counts
        return np.asarray((counts <= _GUESS_FROM * max(self.unit, counts.min())) / counts)

    @cached_property
    def signatures(self) -> Ints:
        """The signature of each known form."""
        return self._spellings.signature[self._classes]

    def guess(self, words: Sequence[str], first: Sequence[bool]) -> Guesses:
        """Look up any words, given which of them start a sentence."""
        forms = list(map(form_of, words))
        form = np.array([self.forms.get(each, -1) for each in forms], int)
        classes, log_probability = self._classes[form], np.log(self._form_probabilities[form])
        for row in np.flatnonzero(form < 0).tolist():
            classes[row] = own = self._spellings.class_of(forms[row])
            spelt = self._spellings.log_probability(forms[row], own)
            log_probability[row] = math.log(self._new_probabilities[own]) + spelt

        known = np.flatnonzero(form >= 0)
        owner, place = segments(np.diff(self._first_entry)[form[known]])
        rows, entries = known[owner], self._first_entry[form[known]][owner] + place
        found = self._entries.select(entries)
        seen = matrix(rows, found.tag, found.counts, len(words), len(self.tags))
        tags = normalized(seen + _SPELLING * self.unit * self._class_tags[classes])
        cases, log_scale = self._cases(words, np.array(first, int), rows, found)
        signatures = self._spellings.signature[classes]
        stems = (tags @ self._to_stems) * cases
        return Guesses(form, signatures, tags, stems, log_probability + log_scale)

    @cached_property
    def pair_probabilities(self) -> tuple[Floats, Floats]:
        """Share the probability 1 among the pairs of a form and a stem.

        First come those that were seen, in order; then the others, summed by signature and stem.
        """
        keys = self._entries.form * len(self.stems) + self.stem_of_tag[self._entries.tag]
        pairs, pair = np.unique(keys, return_inverse=True)
        (form, stem), count = np.divmod(pairs, len(self.stems)), sums(pair, self._entries.counts)
        guesses, prior = self._class_tags @ self._to_stems, _SPELLING * self.unit
        each = self._form_probabilities / (self.form_counts + prior)
        by_class = self._new_probabilities + sums(self._classes, each * prior, len(guesses))
        signature = self._spellings.signature
        others = row_sums(signature, by_class[:, None] * guesses, signature.max() + 1)
        guessed = each[form] * prior * guesses[self._classes[form], stem]
        np.subtract.at(others, (self.signatures[form], stem), guessed)
        return each[form] * count + guessed, others

    def _cases(
        self, words: Sequence[str], first: Ints, rows: Ints, found: _Entries
    ) -> tuple[Floats, Floats]:
        """Return each word's probability given its form and each stem, and a logarithm to add."""
        number = np.array([self._word_numbers.get(composed(word), -1) for word in words], int)
        alike = found.counts * (found.first == first[rows])
        of_form, of_word = (
            matrix(rows, self.stem_of_tag[found.tag], counts, len(words), len(self.stems))
            for counts in (alike, alike * (found.word == number[rows]))
        )
        case = np.array(list(map(case_of, words)), int)
        usual = self._case_probabilities[first, case]
        usual[[word.lower() == word.upper() for word in words]] = 1
        mixtures = (case == MIXED) * np.array(list(map(len, words))) * -math.log(MOST_CASINGS)
        # The logarithm keeps a very long word of mixed case from underflow.
        log_scale = np.where(of_word.any(axis=1), 0, mixtures)
        usual *= np.exp(np.maximum(mixtures - log_scale, -500))[:, None]
        prior = _USUAL_CASE * self.unit
        return (of_word + prior * usual) / (of_form + prior), log_scale

    @cached_property
    def _word_numbers(self) -> dict[str, int]:
        return {composed(word): number for number, word in enumerate(self.words)}

    @cached_property
    def _entries(self) -> _Entries:
        words, tags, first = zip(*self.counts, strict=True)
        entries = _Entries(
            np.array([self.forms[form_of(word)] for word in words]),
            np.array([self._word_numbers[composed(word)] for word in words]),
            np.array([self.tags[tag] for tag in tags]),
            np.array(first, int),
            np.array(list(self.counts.values()), float),
        )
        return entries.select(np.argsort(entries.form, kind="stable"))

    @cached_property
    def _first_entry(self) -> Ints:
        return offsets(np.bincount(self._entries.form))

    @cached_property
    def _to_stems(self) -> Floats:
        return np.eye(len(self.stems))[self.stem_of_tag]

    @cached_property
    def _spellings(self) -> Spellings:
        return Spellings([form for form, w in zip(self.forms, self.novelty, strict=True) if w])

    @cached_property
    def _classes(self) -> Ints:
        return np.array(list(map(self._spellings.class_of, self.forms)))

    @cached_property
    def _form_probabilities(self) -> Floats:
        counts = self.form_counts
        return np.asarray((counts - _DISCOUNT * np.minimum(counts, self.unit)) / counts.sum())

    @cached_property
    def _new_probabilities(self) -> Floats:
        """The probability of all new forms of each class."""
        counts = self.form_counts
        left = _DISCOUNT * np.minimum(counts, self.unit).sum() / counts.sum()
        return np.asarray(left * self._spellings.probabilities)

    @cached_property
    def _class_tags(self) -> Floats:
        """The distribution of tags in each class of spellings, smoothed by the wider classes."""
        form, _, tag, _, count = self._entries
        parent, levels = self._spellings.parent, self._spellings.levels
        lessons = count * self.novelty[form]
        tags = matrix(self._classes[form], tag, lessons, len(parent), len(self.tags))
        for level in reversed(levels):
            tags += row_sums(parent[level], tags[level], len(parent))
        tags[0] += _WIDER_CLASS / len(self.tags)
        tags[0] /= tags[0].sum()
        for level in levels:
            tags[level] = normalized(tags[level] + _WIDER_CLASS * tags[parent[level]])
        return tags

    @cached_property
    def _case_probabilities(self) -> Floats:
        """How likely each case is, by whether the word starts its sentence, case and stem."""
        counts = np.zeros((2, len(CASES), len(self.stems)))
        cells = [
            (int(first), case_of(word), self.stems[self.stem_of[tag]])
            for word, tag, first in self.counts
            if word.lower() != word.upper()
        ]
        np.add.at(counts, tuple(np.array(cells, int).reshape(-1, 3).T), 1)
        overall = counts.sum(axis=2, keepdims=True) + 1
        counts += normalized(overall)
        return normalized(counts)
