"""The first pass of parsing: a full chart under the unsplit grammar, cut down to a forest.

The kernels work on `LANES` spans of one width at once. A span has a value for each symbol, at most
1, and the logarithm of a scale. Over its binary or word rule lie up to ``chain`` unary rules.
"""

import math
from typing import NamedTuple

import numpy as np

from dagmata.core.errors import TooCostlyError
from dagmata.core.jit import jit
from dagmata.learning.arrays import Floats, Ints
from dagmata.learning.simd import LANES, aligned_zeros, kernel, larger, load, splat, store, total
from dagmata.learning.table import RuleTable

MAX_EDGES = 8_000_000
"""The most edges in the forest of one sentence."""

WORD, TOP = -1, -2
"""In place of a schema: a tag over its word, and the end of a span's chain of unary rules."""

# A schema, and the keys of a head and two tails.
_Edge = tuple[int, int, int, int]


class CoarseGrammar(NamedTuple):
    """Unsplit rules as rows of schema, head and tails; binary ones sorted into pairs of tails."""

    symbols: int
    chain: int
    binary: Ints
    binary_weights: Floats
    first_of_pair: Ints
    unary: Ints
    unary_weights: Floats

    @staticmethod
    def of(table: RuleTable, chain: int) -> "CoarseGrammar":
        """Index a table with one substate a symbol and at most two tails a rule."""
        signatures = table.backbone.signatures
        rows = np.full((len(table.schema), 4), -1, np.int64)
        rows[:, 0], rows[:, 1 : 1 + signatures.shape[1]] = table.schema, signatures[table.schema]
        binary = np.flatnonzero(rows[:, 3] >= 0)
        binary = binary[np.lexsort((rows[binary, 3], rows[binary, 2]))]
        firsts = np.flatnonzero(np.diff(rows[binary, 2:], axis=0, prepend=-1).any(axis=1))
        unary = np.flatnonzero((rows[:, 2] >= 0) & (rows[:, 3] < 0))
        return CoarseGrammar(
            len(table.sizes),
            chain,
            rows[binary].astype(np.uint32),
            table.weights[binary],
            np.append(firsts, len(binary)).astype(np.uint32),
            rows[unary, :3].astype(np.uint32),
            table.weights[unary],
        )


class _Chart(NamedTuple):
    """Arrays by symbol, width and start, flattened; ``scale`` is by width and start."""

    length: int
    row: int
    plane: int
    bottom: Floats
    inside: Floats
    scale: Floats
    widest: Ints
    layers: Floats
    factors: Floats
    spare: Floats


class SentenceForest(NamedTuple):
    """What the first pass leaves of a sentence. Each edge has two tails, -1 for none."""

    symbol: Ints
    head: Ints
    schema: Ints
    tails: Ints
    bias: Floats
    root: int


def first_pass(grammar: CoarseGrammar, words: Floats, threshold: float) -> SentenceForest | None:
    """List the edges whose posterior passes the threshold, bottom up, unless there is no parse.

    ``words`` has the weight of each word under each symbol. A word's edge has the schema ``WORD``,
    and its position as its second tail.
    """
    length, symbols = words.shape
    row = length + LANES
    plane = row * (length + 1)
    bottom, inside = np.zeros(symbols * plane), np.zeros(symbols * plane)
    bottom.reshape(symbols, -1)[:, row : row + length] = words.T
    scale, widest = np.full(plane, -np.inf), np.zeros(symbols, np.int64)
    buffers = map(aligned_zeros, (symbols * (grammar.chain + 1), length + 1, 2))
    chart = _Chart(length, row, plane, bottom, inside, scale, widest, *buffers)
    _inside(grammar, chart)
    if not inside[length * row] > 0:
        return None

    found = np.empty((1 << 14, 4), np.int64)
    while (count := _outside(grammar, chart, np.zeros(len(inside)), threshold, found)) > len(found):
        if count > MAX_EDGES:
            raise TooCostlyError(
                f"the sentence's forest has {count:,} edges (limit {MAX_EDGES:,}); prune more"
            )
        found = np.empty((count, 4), np.int64)
    found = found[:count][::-1]
    root = (grammar.chain + 1) * symbols * plane + length * row
    keys, items = np.unique(np.append(found[:, 1:], [root, -1]), return_inverse=True)
    head, left, right = (items[:-2].reshape(-1, 3) - 1).T
    is_word = found[:, 0] == WORD
    right[is_word] = found[is_word, 1] % row
    symbol, tails = keys[1:] // plane % symbols, np.stack([left, right], axis=1)
    return SentenceForest(symbol, head, found[:, 0], tails, np.zeros(count), int(items[-2]) - 1)


@kernel
def _split_factors(chart: _Chart, width: int, start: int, rescale: bool) -> None:
    """Find what brings each way to cut each span to the span's scale, or first to the largest."""
    row, scale, factors = chart.row, chart.scale, chart.factors
    for lane in range(LANES):
        at = start + lane
        level = scale[width * row + at]
        if at + width <= chart.length and rescale:
            level = 0.0 if width == 1 else -math.inf
            for cut in range(1, width):
                both = scale[cut * row + at] + scale[(width - cut) * row + at + cut]
                level = both if both > level else level
            scale[width * row + at] = level
        for cut in range(1, width):
            factors[cut * LANES + lane] = 0.0
            if level > -math.inf:
                both = scale[cut * row + at] + scale[(width - cut) * row + at + cut]
                factors[cut * LANES + lane] = math.exp(both - level)


@kernel
def _cuts(width: int, widest_left: int, widest_right: int) -> tuple[int, int]:
    """Return the range of cuts that two symbols can fill. Tags, one word wide, rule out most."""
    low = width - widest_right if widest_right < width else 1
    return low, widest_left + 1 if widest_left < width else width


@kernel
def _climb(grammar: CoarseGrammar, layers: Floats) -> None:
    """Fill each layer from the one below by one more unary rule."""
    size = grammar.symbols * LANES
    for at in range(size, len(layers), LANES):
        store(layers, at, splat(0.0))
    for layer in range(grammar.chain):
        for rule in range(len(grammar.unary)):
            to = (layer + 1) * size + grammar.unary[rule, 1] * LANES
            below = load(layers, layer * size + grammar.unary[rule, 2] * LANES)
            store(layers, to, load(layers, to) + splat(grammar.unary_weights[rule]) * below)


@kernel
def _inside(grammar: CoarseGrammar, chart: _Chart) -> None:
    symbols, chain, binary, binary_weights, first_of_pair, _, _ = grammar
    length, row, plane, bottom, inside, scale, widest, layers, factors, spare = chart
    for width in range(1, length + 1):
        for start in range(0, length - width + 1, LANES):
            span = width * row + start
            _split_factors(chart, width, start, True)
            for symbol in range(symbols):
                words = load(bottom, symbol * plane + span) if width == 1 else splat(0.0)
                store(layers, symbol * LANES, words)
            for pair in range(len(first_of_pair) - 1):
                left, right = binary[first_of_pair[pair], 2], binary[first_of_pair[pair], 3]
                low, high = _cuts(width, widest[left], widest[right])
                if low >= high:
                    continue
                product = splat(0.0)
                for cut in range(low, high):
                    one = load(inside, left * plane + cut * row + start)
                    other = load(inside, right * plane + span - cut * row + cut)
                    product = product + one * other * load(factors, cut * LANES)
                for rule in range(first_of_pair[pair], first_of_pair[pair + 1]):
                    to = binary[rule, 1] * LANES
                    store(layers, to, load(layers, to) + splat(binary_weights[rule]) * product)

            peak = splat(0.0)
            for symbol in range(symbols):
                peak = larger(peak, load(layers, symbol * LANES))
            store(spare, 0, peak)
            for lane in range(LANES):
                alive = spare[lane] > 1e-290
                scale[span + lane] += math.log(spare[lane]) if alive else -math.inf
                spare[lane] = 1 / spare[lane] if alive else 0.0
            _climb(grammar, layers)
            for symbol in range(symbols):
                summed = splat(0.0)
                for layer in range(chain + 1):
                    summed = summed + load(layers, (layer * symbols + symbol) * LANES)
                if total(summed) > 0:
                    widest[symbol] = width
                    at = symbol * plane + span
                    store(bottom, at, load(layers, symbol * LANES) * load(spare, 0))
                    store(inside, at, summed * load(spare, 0))


# With a signature it is compiled once, not once for each constant that a caller passes.
@jit("i8(i8[:, ::1], i8, f8[::1], f8, UniTuple(i8, 4))")
def _keep(found: Ints, count: int, posteriors: Floats, threshold: float, edge: _Edge) -> int:
    """Record the lanes that pass. Count on when ``found`` is full, to tell how much is needed."""
    schema, head, left, right = edge
    for lane in range(LANES):
        if posteriors[lane] > threshold:
            if count < len(found):
                found[count, 0], found[count, 1] = schema, head + lane
                found[count, 2] = left + lane if left >= 0 else -1
                found[count, 3] = right + lane if right >= 0 else -1
            count += 1
    return count


@kernel
def _outside(
    grammar: CoarseGrammar, chart: _Chart, outer: Floats, threshold: float, found: Ints
) -> int:
    """An item's key is its place in the chart, plus a chart's size for each layer below it."""
    symbols, chain, binary, binary_weights, first_of_pair, unary, unary_weights = grammar
    length, row, plane, bottom, inside, _, widest, layers, factors, spare = chart
    size, top = symbols * LANES, (chain + 1) * symbols * plane
    flows = aligned_zeros((chain + 1) * symbols)
    outer[length * row] = 1 / inside[length * row]
    count = 0
    for width in range(length, 0, -1):
        for start in range(0, length - width + 1, LANES):
            span = width * row + start
            _split_factors(chart, width, start, False)
            for symbol in range(symbols):
                used = widest[symbol] >= width
                at = symbol * plane + span
                store(layers, symbol * LANES, load(bottom, at) if used else splat(0.0))
                flow = load(outer, at) if used else splat(0.0)
                for layer in range(chain + 1):
                    store(flows, layer * size + symbol * LANES, flow)
            _climb(grammar, layers)
            for item in range((chain + 1) * symbols):
                posterior = load(flows, item * LANES) * load(layers, item * LANES)
                if total(posterior) > threshold:
                    store(spare, 0, posterior)
                    edge = TOP, top + item % symbols * plane + span, item * plane + span, -1
                    count = _keep(found, count, spare, threshold, edge)
            for layer in range(chain, 0, -1):
                for rule in range(len(unary)):
                    above = layer * symbols + unary[rule, 1]
                    below = (layer - 1) * symbols + unary[rule, 2]
                    flow = splat(unary_weights[rule]) * load(flows, above * LANES)
                    store(flows, below * LANES, load(flows, below * LANES) + flow)
                    posterior = flow * load(layers, below * LANES)
                    if total(posterior) > threshold:
                        store(spare, 0, posterior)
                        schema = unary[rule, 0]
                        edge = schema, above * plane + span, below * plane + span, -1
                        count = _keep(found, count, spare, threshold, edge)
            for symbol in range(symbols if width == 1 else 0):
                store(spare, 0, load(flows, symbol * LANES) * load(layers, symbol * LANES))
                count = _keep(found, count, spare, threshold, (WORD, symbol * plane + span, -1, -1))

            for pair in range(len(first_of_pair) - 1):
                left, right = binary[first_of_pair[pair], 2], binary[first_of_pair[pair], 3]
                low, high = _cuts(width, widest[left], widest[right])
                if low >= high:
                    continue
                flow = splat(0.0)
                for rule in range(first_of_pair[pair], first_of_pair[pair + 1]):
                    flow = flow + splat(binary_weights[rule]) * load(flows, binary[rule, 1] * LANES)
                for cut in range(low, high):
                    one = left * plane + cut * row + start
                    other = right * plane + span - cut * row + cut
                    to_one = load(factors, cut * LANES) * load(inside, other)
                    to_other = load(factors, cut * LANES) * load(inside, one)
                    store(outer, one, load(outer, one) + flow * to_one)
                    store(outer, other, load(outer, other) + flow * to_other)
                    product = to_one * load(inside, one)
                    if total(flow * product) <= threshold:
                        continue
                    for rule in range(first_of_pair[pair], first_of_pair[pair + 1]):
                        schema, head = binary[rule, 0], binary[rule, 1]
                        posterior = (
                            splat(binary_weights[rule]) * load(flows, head * LANES) * product
                        )
                        if total(posterior) > threshold:
                            store(spare, 0, posterior)
                            edge = schema, head * plane + span, top + one, top + other
                            count = _keep(found, count, spare, threshold, edge)
    return count
