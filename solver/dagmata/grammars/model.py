"""What training makes: split grammars, their hierarchy, and a report on each cycle."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dagmata.core.errors import InputError
from dagmata.grammars.arrays import Floats, Ints, sums
from dagmata.grammars.lexicon import Lexicon, OpenVocabulary
from dagmata.grammars.projection import distributor_of, merge_table
from dagmata.grammars.settings import Settings
from dagmata.grammars.table import RuleTable
from dagmata.trees.grammar import Grammar, Rule, fresh_names
from dagmata.trees.tree import Tree

UNSPLIT = "-"


@dataclass(frozen=True, eq=False)
class SplitGrammar:
    """A table, with each state's expected count in the training trees and its path.

    A path has a character for each cycle: ``0`` or ``1`` for a half of a split, else ``-``.
    """

    table: RuleTable
    paths: tuple[str, ...]
    counts: Floats

    @property
    def branches(self) -> list[str]:
        """Each state's path through the splits that were kept."""
        return [path.replace(UNSPLIT, "") for path in self.paths]

    @cached_property
    def names(self) -> list[str]:
        """Each state's name, such as ``NP_01``."""
        symbols = self.table.backbone.symbols
        pairs = zip(self.table.symbol_of_state.tolist(), self.branches, strict=True)
        return fresh_names((symbols[s] + (branch and f"_{branch}") for s, branch in pairs), ())

    def projection(self, keys: list[str]) -> Ints:
        """Return the projection that joins neighbouring states with equal symbols and keys."""
        differs = np.diff(self.table.symbol_of_state) != 0
        differs |= np.array(keys[1:], str) != np.array(keys[:-1], str)
        return np.append(0, np.cumsum(differs))

    def merged(self, paths: list[str]) -> "SplitGrammar":
        """Give the states new paths, and merge those that then agree, by their counts."""
        projection = self.projection(paths)
        table = merge_table(self.table, projection, distributor_of(projection, self.counts))
        firsts = np.flatnonzero(np.diff(projection, prepend=-1))
        return SplitGrammar(table, tuple(paths[i] for i in firsts), sums(projection, self.counts))

    def coarsened(self, cycle: int) -> "SplitGrammar":
        """Project the grammar onto the states that it had after an earlier cycle."""
        return self if cycle >= len(self.paths[0]) else self.merged([p[:cycle] for p in self.paths])


@dataclass(frozen=True)
class CycleReport:
    """One grammar after one cycle; cycle 0 is the grammar that training starts from."""

    cycle: int
    grammar: int
    split_states: int
    states: int
    rules: int
    log_likelihood: float
    held_out_log_likelihood: float | None
    mu: float | None
    iterations: Mapping[str, list[float]]
    """The log-likelihood before each update, after the ``split``, ``merge`` and ``smooth``."""

    def summary(self, name_grammar: bool = False) -> str:
        """Return the report in one line."""
        parts = [f"{self.states:,} states", f"{self.rules:,} rules"]
        if self.cycle:
            parts[0] += f" ({self.split_states:,} before merging)"
        parts.append(f"log-likelihood {self.log_likelihood:,.2f}")
        if self.held_out_log_likelihood is not None:
            parts.append(f"held-out {self.held_out_log_likelihood:,.2f}")
        if self.mu is not None:
            parts.append(f"mu {self.mu:g}")
        return f"cycle {self.cycle}{f', grammar {self.grammar}' * name_grammar}: {', '.join(parts)}"


@dataclass(frozen=True)
class Treebank:
    """What a parser needs to know of the training trees, besides the grammar."""

    lexicon: Lexicon
    wrapper: str | None
    longest_chain: int
    """The most unary rules above one another."""


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """The result of `train`.

    ``grammars`` are those of the last cycle or, given held-out trees, of the best one. ``latest``
    are always those of the last, for resuming. Only a binarised model has a ``treebank``.
    """

    grammars: tuple[SplitGrammar, ...]
    latest: tuple[SplitGrammar, ...]
    treebank: Treebank | None
    settings: Settings
    reports: tuple[CycleReport, ...]
    fingerprint: str
    """A digest of the training data, so that resuming on other data is refused."""

    def __repr__(self) -> str:
        states = ", ".join(str(grammar.table.state_count) for grammar in self.grammars)
        return f"<Model of cycle {self.cycle} with {states} states>"

    @property
    def cycle(self) -> int:
        """The cycle that ``grammars`` are from."""
        return len(self.grammars[0].paths[0])

    @property
    def cycles_done(self) -> int:
        """How many cycles have been trained."""
        return len(self.latest[0].paths[0])

    @cached_property
    def vocabulary(self) -> OpenVocabulary | None:
        """The backbone for text with unknown words, if the model has a lexicon."""
        backbone = self.grammars[0].table.backbone
        return OpenVocabulary(backbone, self.treebank.lexicon) if self.treebank else None

    def member(self, index: int = 0) -> SplitGrammar:
        """Return one of the grammars."""
        if not 0 <= index < len(self.grammars):
            raise InputError(f"the model has grammars 0 to {len(self.grammars) - 1}, not {index}")
        return self.grammars[index]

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
            for shape in split.table.backbone.shapes
            for label, rank in zip(shape.labels, shape.ranks, strict=True)
            if not rank and isinstance(label, str)
        }
        if self.treebank is None:
            return split.table.to_grammar(fresh_names(split.names, leaves))
        lexicon = self.treebank.lexicon
        grammar = split.table.to_grammar(fresh_names(split.names, leaves | lexicon.words.keys()))
        words: dict[tuple[str, ...], list[tuple[Tree, float]]] = defaultdict(list)
        for word, tag, _, share in lexicon.shares():
            words[tag, lexicon.terminals[word]].append((Tree.of(tag, word), share))
        rules = (
            Rule(rule.state, tree, rule.weight * share)
            for rule in grammar.rules
            for tree, share in words.get(rule.tree.labels, [(rule.tree, 1.0)])
        )
        return Grammar(grammar.start, rules)
