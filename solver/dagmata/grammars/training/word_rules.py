"""The rules that put a tag over a word, and how words share what they learn about substates.

A *pair* is a form with a stem. It has a rule for each case, whole tag and substate.
A *pool* is all pairs with one stem and one signature.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from dagmata.grammars.training.lexicon import Lexicon
from dagmata.grammars.training.spelling import form_of
from dagmata.learning.arrays import Floats, Ints, matrix, normalized, row_sums, sums
from dagmata.learning.table import Backbone, RuleTable

# How many observations the fallback of a pair, and of a pool, is worth.
_POOL = 4.0
_STEM = 10.0
# How many observations a stem's whole tags are worth, beside those of a substate.
_ALL_SUBSTATES = 2.0

Recount = Callable[[Floats], Floats]
"""From the expected counts of a table's rules to those that the next weights are to follow."""


@dataclass(eq=False)
class WordRules:
    """An index of a backbone's word rules. Arrays by schema have -1 for the other rules."""

    backbone: Backbone
    lexicon: Lexicon
    tag: Ints = field(init=False)
    pair: Ints = field(init=False)
    pair_keys: Ints = field(init=False)
    """For each pair, ascending: its form times the number of stems, plus its stem."""

    def __post_init__(self) -> None:
        lexicon, schemas = self.lexicon, self.backbone.schemas
        numbers = np.flatnonzero(~self.backbone.has_tails)
        tags, words = zip(*(schemas[number].labels for number in numbers.tolist()), strict=True)
        self.tag, self.pair = np.full(len(schemas), -1), np.full(len(schemas), -1)
        self.tag[numbers] = [lexicon.tags[str(tag)] for tag in tags]
        forms = np.array([lexicon.forms[form_of(str(word))] for word in words])
        keys = forms * len(lexicon.stems) + lexicon.stem_of_tag[self.tag[numbers]]
        self.pair_keys, self.pair[numbers] = np.unique(keys, return_inverse=True)
        self.form, self.stem = np.divmod(self.pair_keys, len(lexicon.stems))
        pools = lexicon.signatures[self.form] * len(lexicon.stems) + self.stem
        self.pool_keys, self.pool = np.unique(pools, return_inverse=True)

    @cached_property
    def symbols(self) -> Ints:
        """The symbol of each stem."""
        number = {name: symbol for symbol, name in enumerate(self.backbone.symbols)}
        return np.array([number[stem] for stem in self.lexicon.stems])

    def tied(self, table: RuleTable, rare: float) -> Recount:
        """Let a form's rules with one tag agree, and a pool's if seen at most ``rare`` times.

        Each keeps its share of their common count, so this is still EM.
        """
        is_rare = (self.lexicon.form_counts[self.form] <= rare * self.lexicon.unit)[self.pair]
        own = self.pair * len(self.lexicon.tags) + self.tag
        tie = np.unique(np.where(is_rare, self.pool[self.pair], -own - 1), return_inverse=True)[1]
        tie[self.pair < 0] = tie.max() + 1
        rules, _, substate = self.of(table)
        schema = table.schema[rules].astype(np.intp)
        cell = tie[schema] * table.sizes.max() + substate

        def recount(counts: Floats) -> Floats:
            own = counts[rules]
            totals = sums(schema, own, len(tie))
            shares = totals / sums(tie, totals)[tie].clip(min=1e-300)
            counts[rules] = sums(cell, own)[cell] * shares[schema]
            return counts

        return recount

    def smoothed(self, table: RuleTable, rare: float) -> Recount:
        """Let each pair have substates of its own, near to those of its pool.

        One occurrence of each is left out, or a word seen once would only confirm itself.
        """
        rules, pair, substate = self.of(table)
        schema, unit = table.schema[rules].astype(np.intp), self.lexicon.unit
        width, tag = int(table.sizes[self.symbols].max()), self.tag[schema]
        cell = pair * width + substate

        def recount(counts: Floats) -> Floats:
            own = counts[rules]
            seen = matrix(pair, substate, own, len(self.pool), width)
            pools = self.pools(seen)[0][self.pool]
            totals = seen.sum(axis=1, keepdims=True)
            seen *= (totals - min(rare, 1) * unit).clip(min=1e-9 * totals) / totals.clip(min=1e-300)
            wanted = totals * normalized(seen + min(rare, _POOL) * unit * pools)
            likings = self.likings(matrix(tag, substate, own, len(self.lexicon.tags), width))
            shares = sums(schema, own)[schema] * likings[tag, substate]
            shares /= sums(cell, shares)[cell].clip(min=1e-300)
            counts[rules] = wanted.take(cell) * shares
            return counts

        return recount

    def likings(self, counts: Floats) -> Floats:
        """From each whole tag's counts, how much more each substate likes it than its stem does."""
        stem, prior = self.lexicon.stem_of_tag, _ALL_SUBSTATES * self.lexicon.unit
        of_stem = row_sums(stem, counts, len(self.symbols))[stem]
        usual = (counts.sum(axis=1) / of_stem.sum(axis=1).clip(min=1e-300)).clip(min=1e-300)
        return np.asarray((counts / usual[:, None] + prior) / (of_stem + prior))

    def of(self, table: RuleTable) -> tuple[Ints, Ints, Ints]:
        """Return the positions of a table's word rules, with their pairs and substates."""
        pairs = self.pair[table.schema]
        rules = np.flatnonzero(pairs >= 0)
        return rules, pairs[rules], table.substates[rules, 0].astype(np.intp)

    def pools(self, seen: Floats) -> tuple[Floats, Floats]:
        """From each pair's counts, the substates of a new word in each pool and with each stem."""
        stems, novelty = len(self.symbols), self.lexicon.novelty[self.form]
        pools = row_sums(self.pool, seen * novelty[:, None], len(self.pool_keys))
        stem_of_pool = self.pool_keys % stems
        # The frequent words serve a stem that has no rare ones.
        frequent = 0.01 * normalized(row_sums(self.stem, seen, stems))
        by_stem = normalized(row_sums(stem_of_pool, pools, stems) + frequent)
        return normalized(pools + _STEM * by_stem[stem_of_pool]), by_stem


def stems_of_tags(backbone: Backbone) -> dict[str, str]:
    """Return the symbol that stands for each tag."""
    words = (schema for schema in backbone.schemas if isinstance(schema.labels[-1], str))
    return {str(schema.labels[0]): backbone.symbols[schema.head] for schema in words}
