"""The likelihood of trees under any tree grammar, chain rules included, and EM to raise it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from dagmata.core.errors import InputError, OnError, TooCostlyError, pass_on
from dagmata.core.limits import Progress
from dagmata.core.names import fresh_names
from dagmata.grammars.operations.chains import Closure
from dagmata.grammars.operations.matching import Matcher
from dagmata.grammars.tables import spell_out, tabulate, tabulate_compactly
from dagmata.learning.arrays import Floats
from dagmata.learning.em import RelativeFrequencies, fit
from dagmata.learning.likelihood import Likelihood
from dagmata.learning.table import Backbone, RuleTable
from dagmata.trees.grammar import Grammar
from dagmata.trees.tree import Corpus, Tree, counted_trees


class TreeLikelihood(Likelihood):
    """Trees matched against a backbone. Each table's chain rules are summed out before use."""

    def __init__(self, backbone: Backbone, trees: Sequence[Tree], jobs: int = 1) -> None:
        matcher = Matcher(backbone)
        self.trees, self._closed = trees, matcher.closed
        self.rewrites_table = matcher.closed is not backbone
        nodes = sum(len(tree.labels) for tree in trees)
        super().__init__(matcher.match, trees, [tree.count for tree in trees], nodes, jobs)

    def log_weights(self, table: RuleTable) -> Floats:
        """Return each tree's log-weight, which is -inf if it has no derivation."""
        closure = Closure(table, self._closed) if self.rewrites_table else None
        result = super().log_weights(closure.table if closure else table)
        lost = closure is not None and closure.underflows and (result == -np.inf).any()
        if lost or not (result < np.inf).all():
            raise TooCostlyError(
                "the weights of chain rules, or of equal rules, combine to a number outside "
                "1e-300 to 1e308; rescale them"
            )
        return result

    def gradient(self, table: RuleTable) -> tuple[float, Floats]:
        """Return the log-likelihood, and its derivative by each weight."""
        if not self.rewrites_table:
            return super().gradient(table)
        closure = Closure(table, self._closed)
        log_likelihood, gradient = super().gradient(closure.table)
        return log_likelihood, closure.pull_back(gradient)


def derivable_likelihood(
    table: RuleTable, trees: Sequence[Tree], jobs: int = 1, on_error: OnError = None
) -> TreeLikelihood:
    """Return the likelihood of the trees that have a derivation, reporting each of the others."""
    likelihood = TreeLikelihood(table.backbone, trees, jobs)
    log_weights = likelihood.log_weights(table)
    if (rescued_log_weights(log_weights, table, likelihood) > log_weights).any():
        raise TooCostlyError("in a deep tree, states that share a scale differ by over 1e308")
    kept = []
    for tree, log_weight in zip(trees, log_weights, strict=True):
        if log_weight > -np.inf:
            kept.append(tree)
            continue
        text = str(tree)
        error = tree.error(f"the grammar cannot derive {text[:60]}{'...' * (len(text) > 60)}")
        pass_on(error, on_error)
    if not kept:
        raise InputError("there are no trees to learn from")
    return likelihood if len(kept) == len(trees) else TreeLikelihood(table.backbone, kept, jobs)


def rescued_log_weights(
    log_weights: Floats, table: RuleTable, likelihood: TreeLikelihood
) -> Floats:
    """Score again, with a scale for each state, the trees that a shared scale may have lost."""
    lost = np.flatnonzero(log_weights == -np.inf)
    if not len(lost) or table.sizes.max() == 1:
        return log_weights
    labels = {str(label) for schema in table.backbone.schemas for label in schema.labels}
    names = fresh_names((f"q{state}" for state in range(table.state_count)), labels)
    apart = tabulate(spell_out(table, names)).table
    rescued = log_weights.copy()
    trees = [likelihood.trees[number] for number in lost.tolist()]
    rescued[lost] = TreeLikelihood(apart.backbone, trees).log_weights(apart)
    return rescued


@dataclass(frozen=True)
class Estimate:
    """The grammar that EM ends with, and the log-likelihood after 0, 1, 2... updates."""

    grammar: Grammar
    log_likelihoods: tuple[float, ...]


def em(
    grammar: Grammar,
    corpus: Corpus,
    iterations: int,
    *,
    jobs: int = 1,
    progress: Progress = None,
    on_error: OnError = None,
    on_iteration: Callable[[float], object] = lambda log_likelihood: None,
) -> Estimate:
    """Normalise the weights, then make exactly ``iterations`` updates.

    The rules keep their order, and a state that no tree uses keeps its weights. A tree without a
    derivation is raised as an error, or passed to ``on_error`` and left out. ``progress`` counts
    updates, and ``on_iteration`` is given the log-likelihood before each.
    """
    if iterations < 0:
        raise InputError(f"iterations must be 0 or more, not {iterations}")
    table, _, positions = tabulate_compactly(grammar.normalized())
    likelihood = derivable_likelihood(table, counted_trees(corpus), jobs, on_error)
    m_step = RelativeFrequencies(likelihood.counts.min())
    table, history = fit(table, likelihood, iterations, m_step, progress, on_iteration)
    weights = table.weights[np.argsort(positions)]
    return Estimate(grammar.with_weights(weights.tolist()), (*history, likelihood(table)))
