"""EM on a table, with the pruning and the smoothing that a treebank calls for."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from dagmata.grammars.arrays import Floats, Ints, runs, sums
from dagmata.grammars.likelihood import Likelihood
from dagmata.grammars.table import RuleTable

# Below this a probability is as good as 0, and its reciprocal would soon overflow.
_SMALLEST_WEIGHT = 1e-250


@dataclass(frozen=True, eq=False)
class Smoothing:
    """Each state gives ``amounts[state]`` of its distribution over to the others in its family.

    A family is a run of states of one symbol, and ``families`` numbers them in order.
    """

    families: Ints
    amounts: Floats

    def widen(self, table: RuleTable) -> RuleTable:
        """Add, with weight 0, the rules that a state lacks and another in its family has."""
        members = np.bincount(self.families)
        first_member = np.searchsorted(self.families, self.families)
        heads = table.states()
        starts = self._starts(table)
        leaders = np.flatnonzero(starts)
        lengths = members[self.families[heads[leaders]]]
        run, position = runs(lengths)
        wide = table.select(leaders[run])
        wide.substates[:, 0] += position - (heads - first_member[heads])[leaders][run]
        places = np.flatnonzero(position == 0)[np.cumsum(starts) - 1] + heads - first_member[heads]
        return replace(wide, weights=sums(places, table.weights, len(run)))

    def smoother(self, table: RuleTable) -> Callable[[Floats], Floats]:
        """Return the function that smooths weights on the rules of a widened table."""
        run = np.cumsum(self._starts(table)) - 1
        others = np.bincount(run)[run] - 1
        received = self.amounts[table.states()] / np.maximum(others, 1)
        kept = 1 - received * (others + 1)
        return lambda weights: kept * weights + received * sums(run, weights)[run]

    def _starts(self, table: RuleTable) -> np.typing.NDArray[np.bool_]:
        starts = table.row_starts()
        starts[1:] |= np.diff(self.families[table.states()]) != 0
        return starts


def fit(
    table: RuleTable,
    likelihood: Likelihood,
    iterations: int,
    on_iteration: Callable[[float], object],
    *,
    prune: float = 0.0,
    smoothing: Smoothing | None = None,
) -> RuleTable:
    """Make exactly ``iterations`` updates, reporting the log-likelihood before each.

    A state that no derivation uses keeps its weights. With ``prune``, a rule goes once its expected
    count is below that part of the smallest count of a tree; without, the table keeps its rules.
    """
    if smoothing is not None:
        table = smoothing.widen(table)
    lightest_tree = float(likelihood.counts.min(initial=np.inf))
    least = prune * lightest_tree if prune else 0.0
    heads, smooth = None, None
    for _ in range(iterations):
        if heads is None:
            heads, smooth = table.states(), smoothing and smoothing.smoother(table)
        log_likelihood, counts = likelihood.expect(table)
        on_iteration(log_likelihood)
        counts *= counts >= least
        totals = sums(heads, counts, table.state_count)
        if not totals.all():
            counts = np.where(totals[heads] > 0, counts, table.weights)
            totals[totals == 0] = 1
        weights = counts / totals[heads]
        if not prune:
            weights *= (weights >= _SMALLEST_WEIGHT) | (counts >= 1e-9 * lightest_tree)
        table = replace(table, weights=smooth(weights) if smooth else weights)
        # Closing the gaps costs as much as skipping this many zeros a few times.
        if prune and np.count_nonzero(table.weights) < 0.9 * len(weights):
            table, heads = table.without_zeros(), None
            if smoothing is not None:
                table = smoothing.widen(table)
    return table
