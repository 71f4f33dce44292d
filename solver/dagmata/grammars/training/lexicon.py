"""Words: which tags they take, and what stands for the rare and the unknown ones.

The weight of a word under a substate has two factors. How often the word has the tag comes from
counts, smoothed by its spelling. How the tag's substates share it is learned by EM, for a frequent
word itself, and for all rare words of one signature together.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from statistics import median

import numpy as np

from dagmata.dags.labels import composed
from dagmata.learning.arrays import Floats, offsets, segments, sums
from dagmata.learning.table import Backbone, RuleTable, Schema
from dagmata.trees.tree import Tree

ANY_WORD = "<any word>"
"""The terminal for a word under a tag that neither it nor its signature was seen with."""

_ENDINGS = ("ing", "ed", "ly", "ion", "er", "est", "al", "ity", "y", "s")
# Words up to this many times as frequent as the rarest teach how spelling predicts tags.
_GUESS_FROM = 10
# How many observations each estimate's fallback is worth.
_COARSER_SPELLING = 3.0
_SPELLING = 0.5
_ANY_WORD = 8.0

_Clue = tuple[object, ...]


def word_shape(word: str) -> str:
    """Describe a word's case, digits and dashes.

    >>> word_shape("Dover"), word_shape("B-52"), word_shape("...")
    ('Aa', 'A9-', '.')
    """
    if word.isupper():
        case = "A"
    elif word[:1].isupper():
        case = "Aa"
    else:
        case = "a" if any(map(str.isalpha, word)) else "."
    return case + "9" * any(map(str.isdigit, word)) + "-" * ("-" in word)


def signature(word: str) -> str:
    """Return the terminal for a rare word. It has a space, so it is no word itself.

    >>> signature("moored"), signature("Docks")
    ('<rare a -ed>', '<rare Aa -s>')
    """
    ending = next((f" -{e}" for e in _ENDINGS if word.endswith(e) and len(word) > len(e) + 1), "")
    return f"<rare {word_shape(word)}{ending}>"


@dataclass(frozen=True, eq=False)
class Lexicon:
    """The count of each word with each tag, at the start of a sentence or not.

    A word seen at most ``rare`` times is trained as its signature. ``unit`` is the count that
    stands for once, which is below 1 in a corpus of fractional counts.
    """

    counts: Mapping[tuple[str, str, bool], float]
    rare: float
    unit: float = 1.0
    _guesses: dict[_Clue, Floats] = field(default_factory=dict, init=False, repr=False)

    @staticmethod
    def of(trees: Sequence[Tree], rare: float) -> "Lexicon":
        """Count the words of some trees."""
        counts: dict[tuple[str, str, bool], float] = defaultdict(float)
        for tree in trees:
            first, labels = True, tree.labels
            for node, rank in enumerate(tree.ranks):
                if not rank:
                    counts[labels[node], labels[node - 1], first] += tree.count
                    first = False
        unit = min(1.0, median([tree.count for tree in trees] or [1.0]))
        return Lexicon(dict(counts), rare, unit)

    @cached_property
    def tags(self) -> dict[str, int]:
        """Each tag's position in the arrays of `tag_counts`."""
        return {tag: i for i, tag in enumerate(sorted({tag for _, tag, _ in self.counts}))}

    @cached_property
    def words(self) -> dict[str, dict[str, float]]:
        """How often each word has each tag."""
        words: dict[str, dict[str, float]] = {}
        for (word, tag, _), count in self.counts.items():
            tags = words.setdefault(word, {})
            tags[tag] = tags.get(tag, 0) + count
        return words

    @cached_property
    def terminals(self) -> dict[str, str]:
        """What each known word is trained as."""
        return {
            word: word if sum(tags.values()) > self.rare * self.unit else signature(word)
            for word, tags in self.words.items()
        }

    @cached_property
    def terminal_counts(self) -> dict[tuple[str, str], float]:
        """How often each tag has each terminal."""
        counts: dict[tuple[str, str], float] = defaultdict(float)
        for (word, tag, _), count in self.counts.items():
            counts[tag, self.terminals[word]] += count
        return dict(counts)

    def with_terminals(self, tree: Tree) -> Tree:
        """Replace the rare words of a training tree."""
        terminals = self.terminals
        labels = [label if rank else terminals[label] for label, rank in tree.nodes()]
        return tree.reshaped(labels, tree.ranks)

    def shares(self) -> Iterator[tuple[str, str, float, float]]:
        """Yield each word, tag and count, with the word's share of its terminal under that tag."""
        for word, tags in self.words.items():
            for tag, count in tags.items():
                yield word, tag, count, count / self.terminal_counts[tag, self.terminals[word]]

    @cached_property
    def rare_log_likelihood(self) -> float:
        """The log-likelihood of the training words, given their tags and terminals."""
        return math.fsum(count * math.log(share) for _, _, count, share in self.shares())

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {composed(word): word for word in self.words if not word.isascii()}

    def _respelled(self, word: str) -> str:
        """Return the training word that differs only in how its accents are encoded, if any."""
        if word.isascii() or word in self.words:
            return word
        return self._spellings.get(composed(word), word)

    def terminal(self, word: str, tag: str) -> str:
        """Return the terminal that tells the most about the tag's substate for any word."""
        word = self._respelled(word)
        for spelling in (word, word.lower()):
            if self.terminals.get(spelling) == spelling and tag in self.words[spelling]:
                return spelling
        rare = signature(word)
        return rare if (tag, rare) in self.terminal_counts else ANY_WORD

    def tag_counts(self, word: str, first: bool) -> Floats:
        """Return the word's smoothed, positive count under each tag; an unknown one counts once."""
        word = self._respelled(word)
        seen = self._vector(self.words.get(word, {}))
        count = sum(self.words.get(word, {}).values())
        clues = takewhile(self._tags_by_clue.__contains__, self._clues(word, first))
        guess = self._guess(tuple(clues))
        prior = _SPELLING * self.unit
        return (seen + prior * guess) * ((count or self.unit) / (count + prior))

    def _guess(self, clues: tuple[_Clue, ...]) -> Floats:
        """Return the distribution of tags given the last clue, smoothed by those before it."""
        if not clues:
            return np.full(len(self.tags), 1 / len(self.tags))
        if clues[-1] not in self._guesses:
            seen = self._vector(self._tags_by_clue[clues[-1]])
            smoothed = seen + _COARSER_SPELLING * self._guess(clues[:-1])
            self._guesses[clues[-1]] = smoothed / smoothed.sum()
        return self._guesses[clues[-1]]

    def _vector(self, counts: Mapping[str, float]) -> Floats:
        vector = np.zeros(len(self.tags))
        for tag, count in counts.items():
            vector[self.tags[tag]] = count
        return vector

    def _clues(self, word: str, first: bool) -> list[_Clue]:
        """List ever finer descriptions of a word, for guessing its tag."""
        lower, shape = word.lower(), word_shape(word)
        kind = (shape, first and lower != word)
        known = self.words.get(lower) if lower != word else None
        if known:
            return [(), kind, (*kind, max(known, key=known.__getitem__), None)]
        return [(), kind, *((*kind, lower[-n:]) for n in range(1, min(len(lower), 5)))]

    @cached_property
    def _tags_by_clue(self) -> dict[_Clue, dict[str, float]]:
        table: dict[_Clue, dict[str, float]] = defaultdict(dict)
        rarest = max(self.unit, min(sum(tags.values()) for tags in self.words.values()))
        for (word, tag, first), count in self.counts.items():
            if (frequency := sum(self.words[word].values())) <= _GUESS_FROM * rarest or (
                first and word.lower() != word and word.lower() in self.words
            ):
                for clue in self._clues(word, first):
                    tags = table[clue]
                    tags[tag] = tags.get(tag, 0) + count / frequency
        return dict(table)


class OpenVocabulary:
    """A trained backbone, extended so that it takes any word under any tag."""

    def __init__(self, backbone: Backbone, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        number = {name: symbol for symbol, name in enumerate(backbone.symbols)}
        self.tag_symbols = np.array([number[tag] for tag in lexicon.tags])
        fallbacks = [Schema(number[tag], (tag, ANY_WORD), (1, 0)) for tag in lexicon.tags]
        self.backbone = replace(backbone, schemas=(*backbone.schemas, *fallbacks))
        self.schemas = {
            (str(schema.labels[0]), str(schema.labels[1])): position
            for position, schema in enumerate(self.backbone.schemas)
            if not schema.tails
        }
        """The schema for each tag and terminal."""

    def schema(self, word: str, tag: str) -> int:
        """Return the schema that derives a word from a tag."""
        return self.schemas[tag, self.lexicon.terminal(word, tag)]

    def table(self, table: RuleTable, state_counts: Floats) -> RuleTable:
        """Return the table whose word rules give probabilities once multiplied by `tag_counts`."""
        schemas = np.array(list(self.schemas.values()))
        heads = self.backbone.signatures[schemas, 0]
        owner, substate = segments(table.sizes[heads])
        state = table.first_state[heads][owner] + substate
        is_lexical = np.isin(table.schema, schemas)
        first = offsets(table.sizes[heads])[np.searchsorted(schemas, table.schema[is_lexical])]
        places = first + table.substates[is_lexical, 0]
        weights = sums(places, table.weights[is_lexical], len(owner))

        def per_occurrence(weights: Floats) -> Floats:
            expected = sums(owner, weights * state_counts[state])[owner]
            return weights / np.maximum(expected, 1e-300)

        is_rare = np.array([terminal not in self.lexicon.words for _, terminal in self.schemas])
        # The small constant serves tags that have no rare word.
        fallback = sums(state, weights * is_rare[owner], table.state_count)[state] + 1e-9
        seen = np.array([self.lexicon.terminal_counts.get(key, 0) for key in self.schemas])
        trust = (seen / (seen + _ANY_WORD * self.lexicon.unit))[owner]
        weights = trust * per_occurrence(weights) + (1 - trust) * per_occurrence(fallback)

        phrasal = table.select(np.flatnonzero(~is_lexical))
        whole = phrasal.extended(self.backbone, schemas[owner], [substate], weights)
        return whole.select(np.argsort(whole.schema, kind="stable"))

    def cover(self, tree: Tree) -> tuple[Tree, float]:
        """Put terminals for a binarised tree's words, and return the log of the words' factor."""
        labels, log_factor, first = list(tree.labels), 0.0, True
        for node, rank in enumerate(tree.ranks):
            word, tag = labels[node], labels[node - 1]
            if not rank and tag in self.lexicon.tags:
                labels[node] = self.lexicon.terminal(word, tag)
                log_factor += math.log(self.lexicon.tag_counts(word, first)[self.lexicon.tags[tag]])
                first = False
        return tree.reshaped(labels, tree.ranks), log_factor
