"""The weights of trees, under a regular tree grammar or a model."""

from collections.abc import Iterable

import numpy as np

from dagmata.grammars.conversion.tables import tabulate_compactly
from dagmata.grammars.operations.derivations import without_idle_chains
from dagmata.grammars.operations.likelihood import TreeLikelihood, rescued_log_weights
from dagmata.grammars.training.held_out import ModelScorer, backed_off
from dagmata.grammars.training.model import Model
from dagmata.trees.grammar import Grammar
from dagmata.trees.tree import Tree
from dagmata.trees.treebank import binarize_all


def score(grammar: Grammar | Model, tree: Tree) -> float:
    """Return the natural logarithm of a tree's weight, summed over its derivations; -inf if none.

    >>> from dagmata import parse_grammar, parse_tree
    >>> grammar = parse_grammar("q \\n q -> A(q) # 0.5 \\n q -> b # 0.25 \\n q -> A(b) # 0.875")
    >>> round(score(grammar, parse_tree("A(b)")), 12)
    0.0
    """
    return score_all(grammar, [tree])[0]


def score_all(grammar: Grammar | Model, trees: Iterable[Tree], *, jobs: int = 1) -> list[float]:
    """`score` many trees at once, which is much faster.

    Unlike the lazy `weigh_all`, it reads all the trees first and returns a list.

    A model takes trees as the treebank has them, and averages the probabilities of its grammars.
    If it was pruned, its unsplit grammar has a share of 1e-6.
    """
    if isinstance(grammar, Grammar):
        table = tabulate_compactly(without_idle_chains(grammar)).table
        likelihood = TreeLikelihood(table.backbone, list(trees), jobs)
        log_weights = rescued_log_weights(likelihood.log_weights(table), table, likelihood)
    else:
        if grammar.treebank is not None:
            trees = binarize_all(trees, None, grammar.settings.function_tags)
        backbone = grammar.grammars[0].table.backbone
        scorer = ModelScorer(backbone, grammar.vocabulary, list(trees), jobs)
        each = [scorer.log_weights(member) for member in grammar.grammars]
        log_weights = np.logaddexp.reduce(each) - np.log(len(each))
        if grammar.settings.prune and grammar.cycle:
            unsplit = grammar.grammars[0].coarsened(0)
            log_weights = backed_off(log_weights, scorer.log_weights(unsplit))
    return list(log_weights.tolist())
