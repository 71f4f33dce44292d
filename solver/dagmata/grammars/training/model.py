"""A model of a treebank: split grammars, and a lexicon."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from dagmata.core.errors import InputError
from dagmata.core.names import fresh_names
from dagmata.grammars.conversion.tables import spell_out
from dagmata.grammars.training.lexicon import Lexicon, OpenVocabulary
from dagmata.grammars.training.settings import Settings
from dagmata.learning.reports import Training
from dagmata.trees.grammar import Grammar, Rule
from dagmata.trees.tree import Tree


@dataclass(frozen=True)
class Treebank:
    """What a parser needs to know of the training trees, besides the grammar."""

    lexicon: Lexicon
    wrapper: str | None
    longest_chain: int
    """The most unary rules above one another."""


@dataclass(frozen=True, eq=False, repr=False)
class Model(Training):
    """The result of `train`. Only a binarised model has a ``treebank``."""

    treebank: Treebank | None
    settings: Settings
    fingerprint: str
    """A digest of the training data, so that resuming on other data is refused."""

    @cached_property
    def vocabulary(self) -> OpenVocabulary | None:
        """The backbone for text with unknown words, if the model has a lexicon."""
        backbone = self.grammars[0].table.backbone
        return OpenVocabulary(backbone, self.treebank.lexicon) if self.treebank else None

    def to_grammar(self, index: int = 0, *, cycle: int | None = None) -> Grammar:
        """Spell out one grammar, or its projection onto an earlier cycle's states.

        Signatures are replaced by their rare words, so the grammar derives the training trees as
        they are after `binarize`.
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
        if self.treebank is None:
            return spell_out(split.table, fresh_names(split.names, leaves))
        lexicon = self.treebank.lexicon
        grammar = spell_out(split.table, fresh_names(split.names, leaves | lexicon.words.keys()))
        words: dict[tuple[str, ...], list[tuple[Tree, float]]] = defaultdict(list)
        for word, tag, _, share in lexicon.shares():
            words[tag, lexicon.terminals[word]].append((Tree.of(tag, word), share))
        rules = (
            Rule(rule.state, tree, rule.weight * share)
            for rule in grammar.rules
            for tree, share in words.get(rule.tree.labels, [(rule.tree, 1.0)])
        )
        return Grammar(grammar.start, rules)
