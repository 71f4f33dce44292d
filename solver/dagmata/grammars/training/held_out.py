"""Scoring trees that a model was not trained on."""

from collections.abc import Callable

import numpy as np

from dagmata.core.errors import InputError
from dagmata.grammars.operations.likelihood import TreeLikelihood
from dagmata.grammars.training.lexicon import OpenVocabulary
from dagmata.learning.arrays import Floats
from dagmata.learning.hierarchy import SplitGrammar
from dagmata.learning.table import Backbone
from dagmata.trees.tree import Tree

_UNSPLIT_SHARE = 1e-6


def backed_off(log_weights: Floats, unsplit: Floats) -> Floats:
    """Mix in a little of the unsplit grammar, so that a pruned rule rules out no tree."""
    mixed: Floats = np.logaddexp(
        log_weights + np.log1p(-_UNSPLIT_SHARE), unsplit + np.log(_UNSPLIT_SHARE)
    )
    return mixed


class ModelScorer:
    """Trees, binarised if there is a vocabulary, to be scored by any split of one backbone."""

    def __init__(
        self, backbone: Backbone, vocabulary: OpenVocabulary | None, trees: list[Tree], jobs: int
    ) -> None:
        self._vocabulary = vocabulary
        self._word_factors = np.zeros(len(trees))
        if vocabulary is not None:
            covered = list(map(vocabulary.cover, trees))
            backbone, trees = vocabulary.backbone, [tree for tree, _ in covered]
            self._word_factors = np.array([factor for _, factor in covered], float)
        self.likelihood = TreeLikelihood(backbone, trees, jobs)

    def log_weights(self, grammar: SplitGrammar) -> Floats:
        """Return each tree's log-probability."""
        table = grammar.table
        if self._vocabulary is not None:
            table = self._vocabulary.table(table, grammar.counts)
        return self.likelihood.log_weights(table) + self._word_factors


def held_out_judge(
    scorer: ModelScorer, unsplit: SplitGrammar, on_note: Callable[[str], object]
) -> Callable[[SplitGrammar], float]:
    """Return the likelihood, under any grammar, of the trees that the unsplit one derives."""
    floor = scorer.log_weights(unsplit)
    usable = floor > -np.inf
    if not usable.any():
        raise InputError("the grammar derives none of the held-out trees")
    if not usable.all():
        on_note(
            f"{(~usable).sum()} of {len(usable)} held-out trees need a rule that the grammar "
            "lacks; the held-out likelihood is that of the others"
        )

    def judge(grammar: SplitGrammar) -> float:
        mixed = backed_off(scorer.log_weights(grammar), floor)
        return float((scorer.likelihood.counts[usable] * mixed[usable]).sum())

    return judge
