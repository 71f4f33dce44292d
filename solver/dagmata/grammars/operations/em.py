"""EM on any tree grammar."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dagmata.core.errors import InputError, OnError
from dagmata.core.limits import Progress
from dagmata.grammars.conversion.tables import tabulate_compactly
from dagmata.grammars.operations.likelihood import derivable_likelihood
from dagmata.learning.em import RelativeFrequencies, fit
from dagmata.trees.grammar import Grammar
from dagmata.trees.tree import Corpus, counted_trees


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

    def record(log_likelihood: float) -> None:
        on_iteration(log_likelihood)
        if progress:
            progress(1)

    m_step = RelativeFrequencies(likelihood.counts.min())
    table, history = fit(table, likelihood, iterations, m_step, record)
    weights = table.weights[np.argsort(positions)]
    return Estimate(grammar.with_weights(weights.tolist()), (*history, likelihood(table)))
