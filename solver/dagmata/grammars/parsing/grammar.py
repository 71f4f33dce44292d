"""The form in which the parser takes a grammar, be it a model's or any other."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dagmata.core.errors import UnsupportedError
from dagmata.grammars.parsing.model_words import ModelLexicon
from dagmata.grammars.parsing.words import WordSource
from dagmata.grammars.training.model import Model
from dagmata.learning.arrays import Ints, segments
from dagmata.learning.hierarchy import SplitGrammar
from dagmata.learning.inside_outside import Layout, lay_out
from dagmata.learning.table import Backbone, RuleTable, Schema
from dagmata.trees.treebank import PART

Template = tuple[tuple[str, int] | None, ...]
"""What a rule adds to a tree: labels and ranks in preorder, with None for each subtree to come."""


class Stage(NamedTuple):
    """The grammar of one pass."""

    table: RuleTable
    layout: Layout


@dataclass(frozen=True, eq=False)
class ParsingGrammar:
    """Split grammars over one backbone, whose rules have one or two tails, and a lexicon."""

    members: Sequence[SplitGrammar]
    lexicon: WordSource
    templates: Sequence[Template]
    """One for each schema. It is empty if the schema only joins or passes on subtrees."""
    names: Sequence[str]
    """The name of each state of the first member."""
    chain: int
    """The most unary rules above one another."""
    is_binarized: bool
    """Whether the trees are those of `binarize`, so that it is to be undone."""
    wrapper: str | None
    endless: Sequence[int] = ()
    """The symbols on cycles of unary rules that weigh 1 or more."""
    _projections: dict[tuple[int, int], SplitGrammar] = field(default_factory=dict, init=False)
    _stages: dict[tuple[int, int], Stage] = field(default_factory=dict, init=False)

    @staticmethod
    def of(model: Model, cycle: int | None) -> "ParsingGrammar":
        """Take a model's grammars, or their projections onto an earlier cycle."""
        if model.treebank is None or model.word_rules is None:
            raise UnsupportedError(
                "parsing needs a model that was trained with binarising; "
                "`dagmata export` turns any other into a grammar that parses"
            )
        backbone = model.grammars[0].table.backbone.phrasal
        last = model.cycle if cycle is None else cycle
        members = [replace(g, table=g.table.phrasal()).coarsened(last) for g in model.grammars]
        templates = [
            ((backbone.symbols[schema.head], schema.ranks[0]), *[None] * schema.ranks[0])
            for schema in backbone.schemas
        ]
        treebank = model.treebank
        lexicon = ModelLexicon(model.word_rules, model.grammars, treebank)
        names, chain = members[0].names, treebank.longest_chain
        return ParsingGrammar(members, lexicon, templates, names, chain, True, treebank.wrapper)

    @property
    def cycle(self) -> int:
        """The cycle of the finest grammars."""
        return self.members[0].cycle

    @property
    def first_top(self) -> int:
        """The first schema, past the grammar's own, that ends a chain of unary rules."""
        return len(self.templates)

    @property
    def first_word(self) -> int:
        """The first schema that puts a tag over its word."""
        return len(self.templates) + len(self.members[0].table.sizes)

    @cached_property
    def bracket_labels(self) -> Ints:
        """Number the label that each schema puts over its words; -1 if it puts none."""
        numbers: dict[str, int] = {}
        tops = (template[0][0] if template and template[0] else None for template in self.templates)
        return np.array(
            [
                -1
                if top is None or (self.is_binarized and top.startswith(PART))
                else numbers.setdefault(top, len(numbers))
                for top in tops
            ]
        )

    def projection(self, member: int, cycle: int) -> SplitGrammar:
        """Return one of the grammars, projected onto a cycle."""
        if cycle >= self.cycle:
            return self.members[member]
        if (member, cycle) not in self._projections:
            # The passes take every second cycle, and a small grammar is projected faster.
            finer = self.projection(member, cycle + 2 - (self.cycle - cycle) % 2)
            self._projections[member, cycle] = finer.coarsened(cycle)
        return self._projections[member, cycle]

    def stage(self, member: int, cycle: int) -> Stage:
        """Return a projection with the rules that pass substates through, laid out."""
        if (member, cycle) not in self._stages:
            table = self.projection(member, cycle).table
            symbol, substate = segments(np.tile(table.sizes, 2))
            schema, ones = self.first_top + symbol, np.ones(len(symbol))
            table = table.extended(self._backbone, schema, (substate, substate), ones)
            self._stages[member, cycle] = Stage(table, lay_out(table))
        return self._stages[member, cycle]

    @cached_property
    def _backbone(self) -> Backbone:
        backbone = self.members[0].table.backbone
        through = [Schema(symbol, (symbol,), (0,)) for symbol in range(len(backbone.symbols))]
        return replace(backbone, schemas=(*backbone.schemas, *through, *through))
