"""The probability of any word under any substate of a tag.

The lexicon gives a word and a stem their probability, and the word rules say how the stem's
substates share it. Bayes' rule turns that around, with a divisor that is summed over all spellings.
"""

import numpy as np

from dagmata.grammars.training.lexicon import Guesses
from dagmata.grammars.training.word_rules import WordRules
from dagmata.learning.arrays import Floats, Ints, located, matrix, normalized, row_sums
from dagmata.learning.hierarchy import SplitGrammar

# How many observations a pair's pool is worth, beside rules that may have been pruned.
_POOL = 0.1


class OpenVocabulary:
    """The words of one grammar, projected onto a cycle.

    A *leaf* is a row of some `Guesses` with a stem. Matrices have a column for each substate, and
    zeros past a stem's last.
    """

    def __init__(self, rules: WordRules, grammar: SplitGrammar, cycle: int) -> None:
        self._rules, lexicon, table = rules, rules.lexicon, grammar.table
        projection = grammar.projection([path[:cycle] for path in grammar.paths])
        firsts = projection[table.first_state[:-1]]
        coarse = projection - firsts[table.symbol_of_state]
        self.sizes = np.diff(firsts, append=projection[-1] + 1)[rules.symbols]
        width, stems = int(self.sizes.max()), len(self.sizes)

        places, pair, substate = rules.of(table)
        state = table.first_state[rules.symbols[rules.stem]][pair] + substate
        counts = table.weights[places] * grammar.counts[state]
        seen = matrix(pair, coarse[state], counts, len(rules.pool), width)
        tag = rules.tag[table.schema[places]]
        self._likings = rules.likings(matrix(tag, coarse[state], counts, len(lexicon.tags), width))
        pools, by_stem = rules.pools(seen)
        given, others = lexicon.pair_probabilities
        # The substates of a pair that was not seen, by signature and stem.
        self._unseen = np.tile(by_stem, (len(others), 1))
        self._unseen[rules.pool_keys] = pools
        self._seen = normalized(seen + _POOL * lexicon.unit * pools[rules.pool])
        totals = row_sums(rules.stem, given[:, None] * self._seen, stems)
        totals += (others[:, :, None] * self._unseen.reshape(-1, stems, width)).sum(axis=0)

        # A label may be both a tag and a phrase, and its words then have only their part.
        shape = len(firsts), int(coarse.max()) + 1
        all_rules = matrix(table.symbol_of_state, coarse, grammar.counts, *shape)
        part = row_sums(rules.stem, seen, stems) / all_rules[rules.symbols, :width].clip(min=1e-300)
        self._factors = part / totals.clip(min=1e-300)

    def weights(self, guesses: Guesses, rows: Ints, stems: Ints) -> Floats:
        """Return each leaf's probabilities, less the factor ``exp(guesses.log_probability)``."""
        wanted = guesses.form[rows] * len(self.sizes) + stems
        pairs, is_seen = located(self._rules.pair_keys, wanted)
        shares = self._unseen[guesses.signature[rows] * len(self.sizes) + stems]
        shares[is_seen] = self._seen[pairs[is_seen]]
        return np.asarray(shares * self._factors[stems] * guesses.stems[rows, stems][:, None])

    def unsplit_weights(self, guesses: Guesses) -> Floats:
        """Return `weights` by word and stem, in a grammar without substates."""
        return np.asarray(guesses.stems * self._factors[:, 0])

    def whole_tags(self, guesses: Guesses, rows: Ints, stem: int) -> tuple[Ints, Floats]:
        """Return a stem's whole tags, and their probabilities by word, tag and substate."""
        tags = np.flatnonzero(self._rules.lexicon.stem_of_tag == stem)
        joint = guesses.tags[rows][:, tags, None] * self._likings[tags]
        return tags, joint / joint.sum(axis=1, keepdims=True)
