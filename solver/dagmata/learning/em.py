"""EM on a table, with the pruning and the smoothing that many substates call for."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from dagmata.core.limits import Progress
from dagmata.learning.arrays import Floats, Ints, segments, sums
from dagmata.learning.likelihood import Likelihood
from dagmata.learning.table import RuleTable

MStep = Callable[[RuleTable, Floats], RuleTable]
"""From a table and its rules' expected counts to the next table, which has the same states."""

# Below this a probability is as good as 0, and its reciprocal would soon overflow.
_SMALLEST_WEIGHT = 1e-250


@dataclass(frozen=True, eq=False)
class Smoothing:
    """Each state gives ``amounts[state]`` of its distribution over to the others in its family.

    A family is some neighbouring states of one symbol, and ``families`` numbers them in order.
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
        run, position = segments(lengths)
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


class RelativeFrequencies:
    """The usual M-step: a rule weighs its share of its head's count. Unused states stay as is.

    With ``prune``, a rule goes once its count is below that part of ``unit``, the smallest count of
    an example; without, the table keeps its rules. ``smoothing`` needs a table that it has widened.
    """

    def __init__(self, unit: float, prune: float = 0.0, smoothing: Smoothing | None = None) -> None:
        self._unit, self._prune, self._smoothing = unit, prune, smoothing
        self._indexed: Ints | None = None

    def __call__(self, table: RuleTable, counts: Floats) -> RuleTable:
        """Return the table for these expected counts."""
        if self._indexed is not table.substates:
            self._indexed, self._heads = table.substates, table.states()
            self._smooth = self._smoothing.smoother(table) if self._smoothing else None
        heads = self._heads
        counts *= counts >= self._prune * self._unit
        totals = sums(heads, counts, table.state_count)
        if not totals.all():
            counts = np.where(totals[heads] > 0, counts, table.weights)
            totals[totals == 0] = 1
        weights = counts / totals[heads]
        if not self._prune:
            weights *= (weights >= _SMALLEST_WEIGHT) | (counts >= 1e-9 * self._unit)
        table = replace(table, weights=self._smooth(weights) if self._smooth else weights)
        # Closing the gaps costs as much as skipping this many zeros a few times.
        if not self._prune or np.count_nonzero(table.weights) >= 0.9 * len(weights):
            return table
        table = table.without_zeros()
        return self._smoothing.widen(table) if self._smoothing else table


def fit(
    table: RuleTable,
    likelihood: Likelihood,
    iterations: int,
    m_step: MStep,
    progress: Progress,
    on_iteration: Callable[[float], object],
) -> tuple[RuleTable, list[float]]:
    """Make exactly ``iterations`` updates. Report and return the log-likelihood before each."""
    history = []
    for _ in range(iterations):
        log_likelihood, counts = likelihood.expect(table)
        history.append(log_likelihood)
        on_iteration(log_likelihood)
        if progress:
            progress(1)
        table = m_step(table, counts)
    return table, history
