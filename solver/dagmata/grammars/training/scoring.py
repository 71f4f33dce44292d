"""The weights of trees under a grammar or a model, and the judge of held-out trees."""

from collections.abc import Callable, Iterable

import numpy as np

from dagmata.core.errors import InputError
from dagmata.grammars.operations.derivations import without_idle_chains
from dagmata.grammars.operations.likelihood import TreeLikelihood, rescued_log_weights
from dagmata.grammars.tables import tabulate_compactly
from dagmata.grammars.training.lexicon import OpenVocabulary
from dagmata.grammars.training.model import Model, require_tree_model
from dagmata.learning.arrays import Floats
from dagmata.learning.hierarchy import SplitGrammar, backed_off
from dagmata.learning.table import Backbone
from dagmata.trees.cleaning import clean_trees
from dagmata.trees.conventions import Conventions
from dagmata.trees.grammar import Grammar
from dagmata.trees.tree import Tree
from dagmata.trees.treebank import binarize_all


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


def score(grammar: Grammar | Model, tree: Tree) -> float:
    """Return the natural logarithm of a tree's weight, summed over its derivations; -inf if none.

    >>> from dagmata import parse_grammar, parse_tree
    >>> grammar = parse_grammar("q \\n q -> A(q) # 0.5 \\n q -> b # 0.25 \\n q -> A(b) # 0.875")
    >>> round(score(grammar, parse_tree("A(b)")), 12)
    0.0
    """
    return score_all(grammar, [tree])[0]


def score_all(
    grammar: Grammar | Model,
    trees: Iterable[Tree],
    *,
    conventions: Conventions | None = None,
    jobs: int = 1,
) -> list[float]:
    """`score` many trees at once, which is much faster.

    Unlike the lazy `weigh_all`, it reads all the trees first and returns a list.

    A model takes trees as the treebank has them, cleans them by the ``conventions`` or else its
    own, and averages the probabilities of its grammars. If it was pruned, its unsplit grammar has
    a share of 1e-6.
    """
    if isinstance(grammar, Grammar):
        table = tabulate_compactly(without_idle_chains(grammar)).table
        likelihood = TreeLikelihood(table.backbone, list(trees), jobs)
        log_weights = rescued_log_weights(likelihood.log_weights(table), table, likelihood)
    else:
        require_tree_model(grammar, "score_all")
        if grammar.treebank is not None:
            trees = clean_trees(trees, (conventions or Conventions()).over(grammar.conventions))
            trees = binarize_all(trees, None, grammar.settings.function_tags)
        backbone = grammar.grammars[0].table.backbone
        scorer = ModelScorer(backbone, grammar.vocabulary, list(trees), jobs)
        each = [scorer.log_weights(member) for member in grammar.grammars]
        log_weights = np.logaddexp.reduce(each) - np.log(len(each))
        if grammar.settings.prune and grammar.cycle:
            unsplit = grammar.grammars[0].coarsened(0)
            log_weights = backed_off(log_weights, scorer.log_weights(unsplit))
    return list(log_weights.tolist())
