"""What merging a pair of states costs in log-likelihood: exactly, or by the usual approximation.

A pair is two neighbouring substates of a symbol, and is given by the number of its second state.
"""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from dagmata.learning.arrays import Floats, Ints, offsets
from dagmata.learning.hypergraph import root_counts
from dagmata.learning.inside_outside import inside, outside, recompute
from dagmata.learning.likelihood import Likelihood, Shard
from dagmata.learning.split_merge import distributor_of, merge_table, projection_merging
from dagmata.learning.table import RuleTable

# Its position among the pairs, its second substate, and the share of its first.
_Pair = tuple[int, int, float]


def exact_losses(
    table: RuleTable, likelihood: Likelihood, pairs: Ints, state_counts: Floats
) -> Floats:
    """Return how far the log-likelihood falls if one pair is merged, for each pair.

    The merged grammar's insides are those of the split grammar with the pair's two values replaced
    by their mixture at every node. So only nodes at and above the pair's symbol are redone.
    """
    if likelihood.rewrites_table:
        return _losses_from_scratch(table, likelihood, pairs, state_counts)
    layout = likelihood.layout(table)
    by_symbol = list(_by_symbol(table, pairs, state_counts))

    def work(shard: Shard) -> Floats:
        losses = np.zeros(len(pairs))
        chart = inside(shard.packs, layout, table.weights)
        before = chart.scale[shard.roots]
        values, scale = chart.values.copy(), chart.scale.copy()
        for symbol, members in by_symbol:
            above = shard.above(symbol)
            for position, second, share in members:
                recompute(chart, above, layout, table.weights, (symbol, second - 1, second, share))
                losses[position] = (shard.counts * (before - chart.scale[shard.roots])).sum()
            chart.values[:], chart.scale[:] = values, scale
        return losses

    return sum(likelihood.over_shards(work), np.zeros(len(pairs)))


def approximate_losses(
    table: RuleTable, likelihood: Likelihood, pairs: Ints, state_counts: Floats
) -> Floats:
    """Return the losses of Petrov et al. (2006), who merge at one node at a time and add up.

    They are exact for examples in which the pair's symbol occurs once. They need the chart of the
    table itself, so a likelihood that rewrites the table gets the exact losses.
    """
    if likelihood.rewrites_table:
        return _losses_from_scratch(table, likelihood, pairs, state_counts)
    layout = likelihood.layout(table)
    by_symbol = list(_by_symbol(table, pairs, state_counts))

    def work(shared: Shard) -> Floats:
        shard = shared.unshared
        losses = np.zeros(len(pairs))
        chart = inside(shard.packs, layout, table.weights)
        once = np.ones(len(shard.roots))
        outer = outside(
            shard.packs, layout, table.weights, chart, shard.roots, once, with_gradient=False
        ).values
        forest = shard.packs.forest
        counts = root_counts(forest, shard.roots, shard.counts)
        in_order = np.argsort(forest.symbol, kind="stable")
        first = offsets(np.bincount(forest.symbol, minlength=len(table.sizes)))
        for symbol, members in by_symbol:
            items = in_order[first[symbol] : first[symbol + 1]]
            for position, second, share in members:
                other = chart.place[items].astype(np.int64) + second
                one = other - 1
                gap = chart.values[other] - chart.values[one]
                change = gap * ((1 - share) * outer[one] - share * outer[other])
                losses[position] = -(counts[items] * np.log1p(np.maximum(change, -1 + 1e-16))).sum()
        return losses

    return sum(likelihood.over_shards(work), np.zeros(len(pairs)))


def _losses_from_scratch(
    table: RuleTable, likelihood: Likelihood, pairs: Ints, state_counts: Floats
) -> Floats:
    projections = (projection_merging(pair, table.state_count) for pair in pairs)
    merged = (merge_table(table, each, distributor_of(each, state_counts)) for each in projections)
    before = likelihood(table)
    return np.array([before - likelihood(each) for each in merged], float)


def _by_symbol(
    table: RuleTable, pairs: Ints, state_counts: Floats
) -> Iterator[tuple[int, list[_Pair]]]:
    shares = distributor_of(projection_merging(pairs, table.state_count), state_counts)[pairs - 1]
    symbols = table.symbol_of_state[pairs]
    seconds = pairs - table.first_state[symbols]
    for symbol, positions in groupby(range(len(pairs)), lambda position: int(symbols[position])):
        yield symbol, [(at, int(seconds[at]), float(shares[at])) for at in positions]
