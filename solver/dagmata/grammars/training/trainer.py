"""The split-merge cycle for a parser: words share their substates, and phrases are backed off."""

from dataclasses import dataclass

import numpy as np

from dagmata.grammars.training.settings import Settings
from dagmata.grammars.training.word_rules import Recount, WordRules
from dagmata.learning.arrays import Floats, Ints
from dagmata.learning.backoff import backed_off_table
from dagmata.learning.cycles import Trainer
from dagmata.learning.em import MStep, Smoothing
from dagmata.learning.hierarchy import SplitGrammar
from dagmata.learning.table import RuleTable


@dataclass(kw_only=True)
class TreebankTrainer(Trainer):
    """Trains on binarised trees. Rare words are tied in EM, and part only when it smooths."""

    settings: Settings
    words: WordRules

    def updater(self, smoothing: Smoothing | None) -> MStep:
        """Return the usual M-step, on counts that words have shared."""
        usual = super().updater(smoothing)
        recounter = self.words.smoothed if smoothing else self.words.tied
        indexed: tuple[Ints, Recount] | None = None

        def m_step(table: RuleTable, counts: Floats) -> RuleTable:
            nonlocal indexed
            if indexed is None or indexed[0] is not table.substates:
                indexed = table.substates, recounter(table, self.settings.rare)
            return usual(table, indexed[1](counts))

        return m_step

    def smoothed(self, grammar: SplitGrammar) -> tuple[RuleTable, list[float]]:
        """Let each word try every substate of its tag, smooth, and back off."""
        table, paths = grammar.table, grammar.paths
        if self.settings.smooth_iterations:
            is_tag = np.isin(table.symbol_of_state, self.words.symbols)
            families = grammar.projection(np.where(is_tag, "", paths).tolist())
            table = Smoothing(families, np.zeros(len(paths))).widen(table)
        table, history = super().smoothed(SplitGrammar(table, paths, grammar.counts))
        if not self.settings.backoff:
            return table, history
        _, counts = self.likelihood.expect(table)
        counted = SplitGrammar(table, paths, table.per_state(counts))
        result = backed_off_table(counted, counts, self.settings.backoff, self.words.lexicon.unit)
        # Backing off drops the least rules, which might be all that some tree has.
        return result if self.likelihood(result) > -np.inf else table, history
