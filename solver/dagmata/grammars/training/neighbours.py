"""What a word says of the next word's whole tag: agreement, and the case that it governs.

The grammar knows only stems, so this chooses among the whole tags of a tree that is already found.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from dagmata.grammars.training.lexicon import Lexicon
from dagmata.grammars.training.spelling import form_of
from dagmata.learning.arrays import Floats, Ints, located, matrix, row_sums, sums

NeighbourCounts = Mapping[tuple[str, str, str], float]
"""How often a form and its tag come before a tag. The form is empty where it does not matter."""

# How often a form must occur to govern, and how many observations chance is worth.
_FREQUENT = 5
_CHANCE = 2.0


def neighbour_counts(
    pairs: Iterable[tuple[str, str, str, float]], lexicon: Lexicon
) -> NeighbourCounts:
    """Sum the counts of a word, its tag and the next tag, keeping the forms that may govern."""
    is_rich = np.isin(lexicon.stem_of_tag, lexicon.rich_stems)
    rich = {tag for tag, number in lexicon.tags.items() if is_rich[number]}
    counts: dict[tuple[str, str, str], float] = defaultdict(float)
    for word, before, tag, count in pairs:
        form = form_of(word) if tag in rich and before not in rich else ""
        if form and lexicon.form_counts[lexicon.forms[form]] < _FREQUENT * lexicon.unit:
            form = ""
        if tag in rich or before in rich:
            counts[form, before, tag] += count
    return dict(counts)


class Neighbours:
    """How much more often than their stems would have it two whole tags stand side by side."""

    def __init__(self, counts: NeighbourCounts, lexicon: Lexicon) -> None:
        size, stem, prior = len(lexicon.tags), lexicon.stem_of_tag, _CHANCE * lexicon.unit
        stems, number = len(lexicon.stems), np.array(list(counts.values()), float)
        rows = [(lexicon.forms.get(f, -1), lexicon.tags[a], lexicon.tags[b]) for f, a, b in counts]
        form, before, tag = np.array(rows, int).reshape(-1, 3).T

        def by_stem(rows: Floats) -> Floats:
            return row_sums(stem, rows.T, stems).T[:, stem]

        seen = matrix(before, tag, number, size, size)
        totals = sums(tag, number, size) + sums(before, number, size) + prior
        share = totals / sums(stem, totals)[stem]
        expected = by_stem(by_stem(seen).T).T * share[:, None] * share
        self._tags = np.log((seen + prior) / (expected + prior))

        # The last key is past all others, and its row is that of a form that says nothing.
        keys = np.where(form >= 0, form * size + before, -1)
        self._keys, row = np.unique(np.append(keys, len(lexicon.forms) * size), return_inverse=True)
        own = matrix(row[:-1], tag, number * (form >= 0), len(self._keys), size)
        usual = (seen / by_stem(seen).clip(min=1e-300))[self._keys % size]
        self._forms = np.log((own + prior) / (by_stem(own) * usual + prior))

    def best_tags(self, forms: Ints, places: Ints, tags: Ints, scores: Floats) -> Ints:
        """Choose a tag for each word of some sentences, by Viterbi's algorithm.

        A word has its form, its place in its sentence, and a row of tags with their log-scores.
        """
        best, back = scores.copy(), np.zeros_like(tags)
        steps = [np.flatnonzero(places == place) for place in range(1, places.max(initial=0) + 1)]
        for words in steps:
            before, after = tags[words - 1, :, None], tags[words, None, :]
            keys = forms[words - 1, None, None] * len(self._tags) + before
            rows, is_there = located(self._keys, keys)
            governed = self._forms[rows, after] * is_there
            paths = best[words - 1, :, None] + self._tags[before, after] + governed
            back[words] = paths.argmax(axis=1)
            best[words] += paths.max(axis=1)
        chosen = best.argmax(axis=1)
        for words in reversed(steps):
            chosen[words - 1] = back[words, chosen[words]]
        return np.asarray(tags[np.arange(len(tags)), chosen])
