"""The inside-outside algorithm on a hypergraph, under scoring, EM, merge losses and parsing.

An item has a value for each substate, at most 1, and the logarithm of a scale, so no depth
underflows. The outside pass is the inside pass differentiated.
"""

import math
import threading
from typing import NamedTuple

import numpy as np

from dagmata.learning.arrays import Floats, Ints, offsets, segments
from dagmata.learning.hypergraph import Hypergraph, Packs
from dagmata.learning.simd import LANES, aligned_zeros, kernel, larger, load, splat, store, total
from dagmata.learning.table import RuleTable

_SMALLEST = 2.3e-308
# An outside value can only be this large where the inside is 0, and inf * 0 would spoil the sums.
_LARGEST = 1e290


class Merger(NamedTuple):
    """Joins a substate of a symbol to the one before it, which has ``share`` of the distributor."""

    symbol: int
    second: int
    share: float


class Layout(NamedTuple):
    """A table's rules in rows that differ only by head, with places in the kernels' buffers."""

    widest: int
    sizes: Ints
    first_row: Ints
    first_rule: Ints
    tail_places: Ints
    head_places: Ints
    weights: Floats


def lay_out(table: RuleTable) -> Layout:
    """Index a table for the kernels."""
    widest = int(table.sizes.max())
    rows = np.flatnonzero(table.row_starts())
    tails = table.substates[rows, 1:]
    first_row = np.searchsorted(table.schema[rows], np.arange(len(table.backbone.schemas) + 1))
    return Layout(
        widest,
        table.sizes.astype(np.uint32),
        first_row.astype(np.uint32),
        np.append(rows, len(table.schema)).astype(np.uint32),
        ((tails + widest * np.arange(tails.shape[1])) * LANES).astype(np.uint32, order="C"),
        (table.substates[:, 0] * LANES).astype(np.uint32),
        table.weights,
    )


class Chart(NamedTuple):
    """Item ``i`` has the inside weights ``values[place[i] : place[i + 1]] * exp(scale[i])``."""

    place: Ints
    values: Floats
    scale: Floats
    edge_scale: Floats
    edge_factor: Floats


class Outside(NamedTuple):
    """Derivatives of the log-likelihood by a chart's values and by the weights; edge counts."""

    values: Floats
    gradient: Floats
    edge_counts: Floats


class Leaves(NamedTuple):
    """Items without edges, and the inside weights of their substates, end to end."""

    items: Ints
    weights: Floats


class Workspace(threading.local):
    """Each thread's memory for results that it only needs until its next pass.

    Fresh pages for every pass cost a twentieth of training, and threads wait for each other's.
    """

    def __init__(self) -> None:
        self._arrays: dict[str, Floats] = {}

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Workspace, ()

    def zeros(self, name: str, size: int) -> Floats:
        """Return zeros in the place of the last array of this name."""
        if name in self._arrays and len(self._arrays[name]) >= size:
            self._arrays[name][:size] = 0
        else:
            self._arrays[name] = np.zeros(size)
        return self._arrays[name][:size]


def inside(
    packs: Packs, layout: Layout, room: Workspace | None = None, leaves: Leaves | None = None
) -> Chart:
    """Compute all inside weights. For an item of the start symbol, the scale is its log-weight."""
    forest, room = packs.forest, room or Workspace()
    place = offsets(layout.sizes.take(forest.symbol)).astype(np.uint32)
    scale = np.full(len(forest.symbol), -np.inf)
    per_edge = (room.zeros(name, len(forest.head)) for name in ("edge_scale", "edge_factor"))
    chart = Chart(place, room.zeros("inside", place[-1]), scale, *per_edge)
    if leaves is not None and len(leaves.items):
        leaf, substate = segments(layout.sizes[forest.symbol[leaves.items]].astype(np.int64))
        peaks = np.maximum.reduceat(leaves.weights, np.flatnonzero(substate == 0))
        alive = peaks > 0
        scale[leaves.items[alive]] = np.log(peaks[alive])
        values = leaves.weights / np.where(alive, peaks, 1)[leaf]
        chart.values[place[leaves.items][leaf] + substate] = values
    recompute(chart, packs, layout, Merger(symbol=-1, second=0, share=0.0))
    return chart


def inside_outside(
    packs: Packs,
    layout: Layout,
    roots: Ints,
    counts: Floats | None,
    room: Workspace | None = None,
    leaves: Leaves | None = None,
) -> tuple[Chart, Outside]:
    """Differentiate the summed log-weights of the ``roots``, each taken ``counts`` times.

    Without counts each is taken once, and the gradient by the weights is left out.
    """
    room = room or Workspace()
    chart = inside(packs, layout, room, leaves)
    result = Outside(
        room.zeros("outside", len(chart.values)),
        np.zeros(0 if counts is None else len(layout.weights)),
        room.zeros("edge_counts", len(packs.forest.head)),
    )
    np.add.at(result.values, chart.place[roots], 1.0 if counts is None else counts)
    _outside(chart, packs, layout, result)
    return chart, result


@kernel
def _gather(
    forest: Hypergraph, chart: Chart, first: int, size: int, widest: int, below: Floats
) -> None:
    """Copy the tails of a pack's edges into ``below``, an edge a lane."""
    for lane in range(size):
        start = forest.first_tail[first + lane]
        for tail in range(start, forest.first_tail[first + lane + 1]):
            item = forest.tails[tail]
            to = np.uint64((tail - start) * widest * LANES + lane)
            for at in range(np.uint64(chart.place[item]), np.uint64(chart.place[item + 1])):
                below[to] = chart.values[at]
                to += np.uint64(LANES)


@kernel
def recompute(chart: Chart, packs: Packs, layout: Layout, merger: Merger) -> None:
    """Redo the heads of some edges in place, as if two substates were merged."""
    forest, bounds = packs
    symbol, head, schema, first_tail, tails, bias = forest
    widest, sizes, first_row, first_rule, tail_places, head_places, weights = layout
    place, values, scale, edge_scale, edge_factor = chart
    below = aligned_zeros(widest * tail_places.shape[1])
    above, peaks = aligned_zeros(widest), aligned_zeros(1)
    for edge in range(len(head)):
        scale[head[edge]] = -math.inf
    for pack in range(len(bounds) - 1):
        first, size = bounds[pack], bounds[pack + 1] - bounds[pack]
        rank = np.int64(first_tail[first + 1] - first_tail[first])
        substates = sizes[symbol[head[first]]]
        _gather(forest, chart, first, size, widest, below)
        for substate in range(substates):
            store(above, substate * LANES, splat(0.0))
        for row in range(first_row[schema[first]], first_row[schema[first] + 1]):
            if rank == 2:
                product = load(below, tail_places[row, 0]) * load(below, tail_places[row, 1])
            else:
                product = splat(1.0)
                for column in range(rank):
                    product = product * load(below, tail_places[row, column])
            for rule in range(np.uint64(first_rule[row]), np.uint64(first_rule[row + 1])):
                at = head_places[rule]
                store(above, at, load(above, at) + splat(weights[rule]) * product)
        if symbol[head[first]] == merger.symbol:
            one, other = (merger.second - 1) * LANES, merger.second * LANES
            share = merger.share
            mixed = splat(share) * load(above, one) + splat(1 - share) * load(above, other)
            store(above, one, mixed)
            store(above, other, mixed)
        peak = splat(0.0)
        for substate in range(substates):
            peak = larger(peak, load(above, substate * LANES))
        store(peaks, 0, peak)

        for lane in range(size):
            edge = first + lane
            level = bias[edge] + math.log(peaks[lane]) if peaks[lane] > _SMALLEST else -math.inf
            for tail in range(first_tail[edge], first_tail[edge + 1]):
                level += scale[tails[tail]]
            edge_scale[edge] = level
            if level == -math.inf:
                edge_factor[edge] = 0.0
                continue
            edge_factor[edge] = factor = 1 / peaks[lane]
            item = head[edge]
            kept = 0.0
            if scale[item] == -math.inf:
                scale[item] = level
            else:
                gap = level - scale[item]
                minor = math.exp(-abs(gap))
                scale[item] = (level if gap > 0 else scale[item]) + math.log1p(minor)
                kept = (minor if gap > 0 else 1.0) / (1 + minor)
                factor *= (1.0 if gap > 0 else minor) / (1 + minor)
            source = np.uint64(lane)
            for to in range(np.uint64(place[item]), np.uint64(place[item + 1])):
                values[to] = kept * values[to] + factor * above[source]
                source += np.uint64(LANES)


@kernel
def _outside(chart: Chart, packs: Packs, layout: Layout, result: Outside) -> None:
    forest, bounds = packs
    symbol, head, schema, first_tail, tails, _ = forest
    widest, sizes, first_row, first_rule, tail_places, head_places, weights = layout
    place, _, scale, edge_scale, edge_factor = chart
    outer, gradient, edge_counts = result
    max_rank = tail_places.shape[1]
    below, toward = aligned_zeros(widest * max_rank), aligned_zeros(widest * max_rank)
    above, partial = aligned_zeros(widest), aligned_zeros(max_rank + 1)
    for pack in range(len(bounds) - 2, -1, -1):
        first, size = bounds[pack], bounds[pack + 1] - bounds[pack]
        rank = np.int64(first_tail[first + 1] - first_tail[first])
        _gather(forest, chart, first, size, widest, below)
        for substate in range(sizes[symbol[head[first]]]):
            store(above, substate * LANES, splat(0.0))
        for lane in range(size):
            item, factor = head[first + lane], edge_factor[first + lane]
            if factor > 0 and edge_scale[first + lane] != scale[item]:
                factor *= math.exp(edge_scale[first + lane] - scale[item])
            to = np.uint64(lane)
            for source in range(np.uint64(place[item]), np.uint64(place[item + 1])):
                value = factor * outer[source]
                above[to] = value if value < _LARGEST else _LARGEST
                to += np.uint64(LANES)
        for column in range(rank):
            for substate in range(sizes[symbol[tails[first_tail[first] + column]]]):
                store(toward, (column * widest + substate) * LANES, splat(0.0))

        counts = splat(0.0)
        for row in range(first_row[schema[first]], first_row[schema[first] + 1]):
            if rank == 2:
                product = load(below, tail_places[row, 0]) * load(below, tail_places[row, 1])
            else:
                product = splat(1.0)
                for column in range(rank):
                    store(partial, column * LANES, product)
                    product = product * load(below, tail_places[row, column])
            flow = splat(0.0)
            for rule in range(np.uint64(first_rule[row]), np.uint64(first_rule[row + 1])):
                incoming = load(above, head_places[rule])
                flow = flow + splat(weights[rule]) * incoming
                if len(gradient):
                    gradient[rule] += total(incoming * product)
            counts = counts + flow * product
            if rank == 2:
                left, right = tail_places[row, 0], tail_places[row, 1]
                store(toward, left, load(toward, left) + flow * load(below, right))
                store(toward, right, load(toward, right) + flow * load(below, left))
            else:
                for column in range(rank - 1, -1, -1):
                    at = tail_places[row, column]
                    store(toward, at, load(toward, at) + flow * load(partial, column * LANES))
                    flow = flow * load(below, at)
        store(partial, 0, counts)

        for lane in range(size):
            edge_counts[first + lane] = partial[lane]
            for column in range(rank):
                item = tails[first_tail[first + lane] + column]
                cell = np.uint64(column * widest * LANES + lane)
                for target in range(np.uint64(place[item]), np.uint64(place[item + 1])):
                    outer[target] += toward[cell]
                    cell += np.uint64(LANES)
