"""Scoring trees that a model was not trained on."""

import numpy as np

from dagmata.grammars.operations.likelihood import TreeLikelihood
from dagmata.grammars.training.lexicon import OpenVocabulary
from dagmata.grammars.training.settings import Settings
from dagmata.learning.arrays import Floats
from dagmata.learning.hierarchy import SplitGrammar
from dagmata.learning.table import Backbone
from dagmata.trees.tree import Tree
from dagmata.trees.treebank import binarize

_UNSPLIT_SHARE = 1e-6


def backed_off(log_weights: Floats, unsplit: Floats) -> Floats:
    """Mix in a little of the unsplit grammar, so that a pruned rule rules out no tree."""
    mixed: Floats = np.logaddexp(
        log_weights + np.log1p(-_UNSPLIT_SHARE), unsplit + np.log(_UNSPLIT_SHARE)
    )
    return mixed


class ModelScorer:
    """Some trees, ready to be scored by any grammar that is split from one backbone."""

    def __init__(
        self,
        backbone: Backbone,
        vocabulary: OpenVocabulary | None,
        settings: Settings,
        trees: list[Tree],
        jobs: int,
    ) -> None:
        self._vocabulary = vocabulary
        self._word_factors = np.zeros(len(trees))
        if vocabulary is not None:
            binary = (binarize(tree, function_tags=settings.function_tags) for tree in trees)
            covered = list(map(vocabulary.cover, binary))
            backbone, trees = vocabulary.backbone, [tree for tree, _ in covered]
            self._word_factors = np.array([factor for _, factor in covered], float)
        self.likelihood = TreeLikelihood(backbone, trees, jobs)

    def log_weights(self, grammar: SplitGrammar) -> Floats:
        """Return each tree's log-probability."""
        table = grammar.table
        if self._vocabulary is not None:
            table = self._vocabulary.table(table, grammar.counts)
        return self.likelihood.log_weights(table) + self._word_factors
