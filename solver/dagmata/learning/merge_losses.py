"""What merging a pair of states costs in log-likelihood: exactly, or by the usual approximation."""

from functools import partial
from itertools import groupby

import numpy as np

from dagmata.learning.arrays import Floats, Ints, offsets
from dagmata.learning.hypergraph import pass_down
from dagmata.learning.inside_outside import Layout, Merger, inside, inside_outside, recompute
from dagmata.learning.likelihood import Likelihood, Shard
from dagmata.learning.split_merge import distributor_of, merge_table, projection_merging
from dagmata.learning.table import RuleTable


def pair_losses(
    table: RuleTable, likelihood: Likelihood, pairs: Ints, state_counts: Floats, exact: bool
) -> Floats:
    """Return how far the log-likelihood falls if one pair is merged, for each pair.

    A pair is two neighbouring substates of a symbol, given by the number of its second state. If
    the likelihood rewrites the table, each merged grammar is weighed anew, which is exact.
    """
    if likelihood.rewrites_table:
        projections = (projection_merging(pair, table.state_count) for pair in pairs)
        merged = (merge_table(table, p, distributor_of(p, state_counts)) for p in projections)
        before = likelihood(table)
        return np.array([before - likelihood(each) for each in merged], float)
    shares = distributor_of(projection_merging(pairs, table.state_count), state_counts)[pairs - 1]
    symbols = table.symbol_of_state[pairs]
    seconds = pairs - table.first_state[symbols]
    mergers = list(map(Merger, symbols.tolist(), seconds.tolist(), shares.tolist()))
    method = _exact_losses if exact else _approximate_losses
    work = partial(method, mergers, likelihood.layout(table))
    return sum(likelihood.over_shards(work), np.zeros(len(pairs)))


def _exact_losses(mergers: list[Merger], layout: Layout, shard: Shard) -> Floats:
    """Redo only the items at and above the pair's symbol.

    The merged grammar's insides are those of the split grammar, with the pair's two values replaced
    by their mixture at every item (docs/internals/state-splitting.md).
    """
    chart = inside(shard.packs, layout)
    values, scale = chart.values.copy(), chart.scale.copy()
    losses = []
    for symbol, group in groupby(mergers, lambda merger: merger.symbol):
        for merger in group:
            recompute(chart, shard.above(symbol), layout, merger)
            losses.append((shard.counts * (scale[shard.roots] - chart.scale[shard.roots])).sum())
        chart.values[:], chart.scale[:] = values, scale
    return np.array(losses)


def _approximate_losses(mergers: list[Merger], layout: Layout, shard: Shard) -> Floats:
    """Merge at one item at a time and add up (Petrov et al. 2006).

    This is exact for an example in which the pair's symbol occurs once.
    """
    packs, roots = shard.unshared.packs, shard.unshared.roots
    chart, (outer, _, _) = inside_outside(packs, layout, roots, None)
    counts = np.zeros(len(packs.forest.symbol))
    counts[roots] = shard.counts
    pass_down(packs.forest, counts)
    by_symbol = np.argsort(packs.forest.symbol, kind="stable")
    first = offsets(np.bincount(packs.forest.symbol, minlength=len(layout.sizes)))
    losses = []
    for symbol, second, share in mergers:
        items = by_symbol[first[symbol] : first[symbol + 1]]
        other = chart.place[items].astype(np.int64) + second
        one = other - 1
        gap = chart.values[other] - chart.values[one]
        change = gap * ((1 - share) * outer[one] - share * outer[other])
        losses.append(-(counts[items] * np.log1p(np.maximum(change, -1 + 1e-16))).sum())
    return np.array(losses)
