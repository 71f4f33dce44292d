"""A model of a treebank: split grammars, a lexicon, and what each substate has learned."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dagmata.core.errors import InputError
from dagmata.core.names import fresh_names
from dagmata.grammars.tables import right_side, spell_out
from dagmata.grammars.training.lexicon import Lexicon
from dagmata.grammars.training.neighbours import NeighbourCounts
from dagmata.grammars.training.settings import Settings
from dagmata.grammars.training.word_rules import WordRules
from dagmata.learning.arrays import Floats, Ints, sums
from dagmata.learning.reports import Training
from dagmata.trees.conventions import Conventions
from dagmata.trees.grammar import Grammar
from dagmata.trees.tree import Tree


@dataclass(frozen=True)
class Treebank:
    """What a parser needs to know of the training trees, besides the grammar."""

    lexicon: Lexicon
    wrapper: str | None
    longest_chain: int
    """The most unary rules above one another."""
    conventions: Conventions
    neighbours: NeighbourCounts


@dataclass(frozen=True, eq=False, repr=False)
class Model(Training):
    """The result of `train`. Only a binarised model has a ``treebank``."""

    treebank: Treebank | None
    settings: Settings
    fingerprint: str
    """A digest of the training data, so that resuming on other data is refused."""

    @property
    def conventions(self) -> Conventions | None:
        """How the treebank was read, and so how trees to be scored are."""
        return self.treebank.conventions if self.treebank else None

    @cached_property
    def word_rules(self) -> WordRules | None:
        """An index of the rules for words, if the model has a lexicon."""
        backbone = self.grammars[0].table.backbone
        return WordRules(backbone, self.treebank.lexicon) if self.treebank else None

    def to_grammar(self, index: int = 0, *, cycle: int | None = None) -> Grammar:
        """Spell out one grammar, or its projection onto an earlier cycle's states.

        It has the training words alone, and derives the training trees as they are after
        `binarize`.
        """
        if cycle is not None and not 0 <= cycle <= self.cycle:
            raise InputError(f"the model has cycles 0 to {self.cycle}, not {cycle}")
        split = self.member(index).coarsened(self.cycle if cycle is None else cycle)
        leaves = {
            label
            for schema in split.table.backbone.schemas
            for label, rank in zip(schema.labels, schema.ranks, strict=True)
            if not rank and isinstance(label, str)
        }
        return spell_out(split.table, fresh_names(split.names, leaves))


@dataclass(frozen=True)
class Substate:
    """One state: its likeliest words and rules, with their probabilities.

    ``branch`` is its way down the split hierarchy, a 0 or a 1 for each split that was kept, and
    ``count`` how often it is expected in the training trees.
    """

    symbol: str
    name: str
    branch: str
    count: float
    words: tuple[tuple[str, float], ...]
    rules: tuple[tuple[Tree, float], ...]


def require_tree_model(model: object, function: str) -> None:
    """Refuse a model of graphs, which `load_model` returns as readily as one of trees."""
    if not isinstance(model, Model):
        cause = f"{function} is for trees, and cannot take a {type(model).__name__}"
        raise InputError(f"{cause}; a model of graphs has its own method {function}")


def substates(
    model: Model, symbols: Collection[str] = (), *, top: int = 5, index: int = 0
) -> list[Substate]:
    """Describe the substates of some symbols, or of all, in one of the model's grammars."""
    require_tree_model(model, "substates")
    symbols = [symbols] if isinstance(symbols, str) else symbols
    grammar = model.member(index)
    table = grammar.table
    known = table.backbone.symbols
    if unknown := sorted(set(symbols) - set(known)):
        listed = " ".join(known[:150]) + " ..." * (len(known) > 150)
        raise InputError(f"the model has no symbol {unknown[0]}; it has {listed}")

    heads, first_state, symbol_of_state = table.states(), table.first_state, table.symbol_of_state
    schemas, numbers = table.backbone.schemas, dict[str, int]()
    word_of = np.array(
        [
            -1
            if s.tails or len(s.labels) > 2
            else numbers.setdefault(str(s.labels[-1]), len(numbers))
            for s in schemas
        ]
    )[table.schema]
    texts, lexical, phrasal = list(numbers), word_of >= 0, np.flatnonzero(word_of < 0)
    # A word may have a rule for each whole tag.
    keys, key = np.unique(heads[lexical] * len(texts) + word_of[lexical], return_inverse=True)
    word_weights = sums(key, table.weights[lexical])
    best_words = _heaviest(keys // max(len(texts), 1), word_weights, table.state_count, top)
    best_rules = _heaviest(heads[phrasal], table.weights[phrasal], table.state_count, top)
    result = []
    for state, branch in enumerate(grammar.branches):
        symbol = known[symbol_of_state[state]]
        if symbols and symbol not in symbols:
            continue
        words = [(texts[keys[n] % len(texts)], float(word_weights[n])) for n in best_words[state]]
        rules = []
        for rule in phrasal[best_rules[state]]:
            schema = schemas[table.schema[rule]]
            tails = first_state[schema.tails] + table.substates[rule, 1 : 1 + len(schema.tails)]
            tree = right_side(schema, [grammar.names[tail] for tail in tails])
            rules.append((tree, float(table.weights[rule])))
        name, count = grammar.names[state], float(grammar.counts[state])
        result.append(Substate(symbol, name, branch, count, tuple(words), tuple(rules)))
    return result


def _heaviest(states: Ints, weights: Floats, state_count: int, top: int) -> list[Ints]:
    """Return for each state the positions of its heaviest entries."""
    # Rounding keeps words that EM has tied in one order on every processor.
    order = np.lexsort((-weights.astype(np.float32), states))
    ends = np.cumsum(np.bincount(states, minlength=state_count))
    return [own[:top] for own in np.split(order, ends[:-1])]
