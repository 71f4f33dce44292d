"""The first pass of parsing: a full chart under the unsplit grammar, cut down to a forest.

The inside pass works on `LANES` spans of one width at once. A span has a value for each symbol, and
the logarithm of a scale. Over its binary rule or its word lie up to ``chain`` unary rules, each in
a layer of its own. The outside pass hands each item's posterior down to its edges, and follows
only those that pass the threshold.

Unsigned indices spare the hot loops a test for negative ones.

The numbers only prune. So they are held within bounds, and no parse is lost to underflow.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import uint64 as u64

from dagmata.core.errors import TooCostlyError
from dagmata.learning.arrays import Floats, Ints
from dagmata.learning.hypergraph import Hypergraph
from dagmata.learning.simd import LANES, aligned_zeros, kernel, larger, load, splat, store, total
from dagmata.learning.table import RuleTable

MAX_EDGES = 8_000_000
"""The most edges in the forest of one sentence."""
MAX_CELLS = 200_000_000
"""The most symbols times spans and layers in the chart of one sentence."""

_LEAST, _MOST = 1e-40, 1e40
_SCHEMA, _HEAD, _LEFT, _RIGHT = range(4)
# The kinds of cuts, by whether the left and the right side have several words.
_WIDE_SIDES = np.array([[False, False], [False, True], [True, False], [True, True]])


class _Rules(NamedTuple):
    """Rows of schema, head and tails, in groups that start at ``first``, the heaviest leading.

    The groups with the symbol ``s`` as their first key start at ``first_group[s]``.
    """

    rows: Ints
    weights: Floats
    first: Ints
    first_group: Ints

    @staticmethod
    def of(rows: Ints, weights: Floats, symbols: int, *keys: int) -> "_Rules":
        order = np.lexsort((-weights, *(rows[:, key] for key in reversed(keys))))
        rows = rows[order]
        first = np.flatnonzero(np.diff(rows[:, keys], axis=0, prepend=-1).any(axis=1))
        first_group = np.searchsorted(rows[first, keys[0]], np.arange(symbols + 1))
        a, b, c = (x.astype(np.uint32) for x in (rows, np.append(first, len(rows)), first_group))
        return _Rules(a, weights[order], b, c)


class CoarseGrammar(NamedTuple):
    """The unsplit rules, indexed for going up and for going down.

    Going down, a binary rule's head is keyed by each kind of cut that the rule fits.
    Past the table's schemas come two for each symbol, which pass its substates through: from
    ``first_top`` on, at the end of a chain of unary rules, and then those over a word.
    """

    symbols: int
    chain: int
    first_top: int
    binary_up: _Rules
    unary_up: _Rules
    binary_down: _Rules
    unary_down: _Rules

    @staticmethod
    def of(table: RuleTable, chain: int) -> "CoarseGrammar":
        """Index a table with one substate a symbol, and one or two tails a rule."""
        signatures, symbols = table.backbone.signatures, len(table.sizes)
        schemas = np.unique(table.schema[table.weights > 0])
        weights = np.bincount(table.schema, table.weights)[schemas].clip(_LEAST, _MOST)
        rows = np.full((len(schemas), 4), -1, np.int64)
        rows[:, 0], rows[:, 1 : 1 + signatures.shape[1]] = schemas, signatures[schemas]
        is_binary = rows[:, _RIGHT] >= 0
        binary, unary = ((rows[kind], weights[kind], symbols) for kind in (is_binary, ~is_binary))
        up = _Rules.of(*binary, _LEFT, _RIGHT), _Rules.of(*unary, _LEFT)
        # Most rules have a tag among their tails, and fit only a cut that leaves it one word.
        is_wide = np.isin(rows[:, _LEFT:], rows[:, _HEAD])
        kind, rule = np.nonzero(is_binary & (is_wide[None] >= _WIDE_SIDES[:, None]).all(axis=2))
        by_cut = rows[rule]
        by_cut[:, _HEAD] += symbols * kind
        down = _Rules.of(by_cut, weights[rule], 4 * symbols, _HEAD, _LEFT), _Rules.of(*unary, _HEAD)
        return CoarseGrammar(symbols, chain, len(signatures), *up, *down)


class _Chart(NamedTuple):
    """Arrays by symbol, width and start, flattened; the scales and peaks by width and start."""

    length: int
    row: int
    plane: int
    bottom: Floats
    inside: Floats
    scale: Floats
    peaks: Floats
    widest: Ints


class _Found(NamedTuple):
    """Edges from the top down, and items. Item 0 stands for no tail; ``used`` counts both."""

    edges: Ints
    symbol: Ints
    position: Ints
    posterior: Floats
    used: Ints


class FirstPass:
    """Gathers what the unsplit grammar leaves of some sentences into one hypergraph."""

    def __init__(self, grammar: CoarseGrammar) -> None:
        self._grammar = grammar
        self._found = _room(1 << 19, np.array([0, 1]))

    @property
    def edge_count(self) -> int:
        """How many edges have been gathered."""
        return int(self._found.used[0])

    def symbols(self, first: int) -> Ints:
        """Return the symbols of the items from this one on."""
        return self._found.symbol[first : self._found.used[1]]

    def add(self, words: Floats, position: int, threshold: float, max_edges: int) -> int | None:
        """Add a sentence's edges that pass the threshold, and return its root if it has a parse.

        ``words`` weighs each word under each symbol, and the first word is at ``position``.
        """
        length, symbols = words.shape
        row = length + LANES
        plane = row * (length + 1)
        cells = symbols * (plane + LANES * self._grammar.chain)
        if cells > MAX_CELLS:
            raise TooCostlyError(
                f"the sentence's chart has {cells:,} cells (limit {MAX_CELLS:,}); "
                "split the sentence, or use a grammar with fewer states"
            )
        bottom, inside = np.zeros(symbols * plane), np.zeros(symbols * plane)
        relative = words.T / np.maximum(words.max(axis=1), 1e-307)
        bottom.reshape(symbols, -1)[:, row : row + length] = relative + _LEAST * (words.T > 0)
        scale, widest = np.full(plane, -np.inf), np.zeros(symbols, np.int64)
        chart = _Chart(length, row, plane, bottom, inside, scale, np.zeros(plane), widest)
        _inside(self._grammar, chart)
        if not inside[length * row] > 0:
            return None
        edges, root = self._found.used.tolist()
        while True:
            limit = min(edges + max_edges, len(self._found.edges))
            if _outside(self._grammar, chart, position, threshold, self._found, limit):
                return int(root)
            if limit == edges + max_edges:
                raise TooCostlyError(
                    f"the sentence's forest has over {max_edges:,} edges; prune more"
                )
            old, self._found = self._found, _room(4 * limit, self._found.used)
            self._found.edges[:edges] = old.edges[:edges]
            self._found.symbol[:root] = old.symbol[:root]
            self._found.position[:root] = old.position[:root]

    def take(self) -> tuple[Hypergraph, Ints]:
        """Return the hypergraph, and each item's position if it is a leaf, else -1; start anew."""
        edges, items = self._found.used.tolist()
        self._found.used[:] = 0, 1
        head, schema, first_tail, tails = _bottom_up(self._found.edges[:edges])
        symbol, position = self._found.symbol[:items].copy(), self._found.position[:items].copy()
        symbol[0], position[0] = 0, -1
        return Hypergraph(symbol, head, schema, first_tail, tails, np.zeros(edges)), position


def _room(edges: int, used: Ints) -> _Found:
    # An edge brings at most two items, and a sentence its root. Unused pages cost nothing.
    items = 3 * edges + 2
    symbol, position = np.empty(items, np.uint32), np.empty(items, np.int32)
    return _Found(np.empty((edges, 4), np.uint32), symbol, position, np.empty(items), used)


@kernel
def _bottom_up(edges: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    head, schema = np.zeros(len(edges), np.uint32), np.zeros(len(edges), np.uint32)
    first_tail, tails = np.zeros(len(edges) + 1, np.uint32), np.zeros(2 * len(edges), np.uint32)
    end = 0
    for edge in range(len(edges)):
        source = len(edges) - 1 - edge
        schema[edge], head[edge] = edges[source, _SCHEMA], edges[source, _HEAD]
        tails[end], tails[end + 1] = edges[source, _LEFT], edges[source, _RIGHT]
        end += 2 if edges[source, _RIGHT] else 1
        first_tail[edge + 1] = end
    return head, schema, first_tail, tails[:end]


@kernel
def _bound(values: Floats, at: int) -> None:
    """Bring each value of a vector between the bounds, unless it is 0."""
    value, minus = load(values, at), splat(-1.0)
    floor = minus * larger(value * splat(-1e260), splat(-_LEAST))
    store(values, at, larger(floor, minus * larger(minus * value, splat(-_MOST))))


@kernel
def _cut_factor(scale: Floats, row: int, span: int, width: int, cut: int) -> float:
    """Return what brings one way to cut a span to the span's scale."""
    both = scale[span - (width - cut) * row] + scale[span - cut * row + cut]
    return math.exp(both - scale[span]) + _LEAST if both > -math.inf else 0.0


@kernel
def _climb(unary: _Rules, symbols: int, layers: Floats) -> None:
    """Fill each layer from the one below by one more unary rule."""
    rows, weights, first, _ = unary
    size = symbols * LANES
    for at in range(size, len(layers), LANES):
        store(layers, at, splat(0.0))
    for layer in range(0, len(layers) - size, size):
        for group in range(len(first) - 1):
            at = layer + rows[first[group], _LEFT] * LANES
            if total(load(layers, at)) > 0:
                _bound(layers, at)
                below = load(layers, at)
                for rule in range(first[group], first[group + 1]):
                    to = layer + size + rows[rule, _HEAD] * LANES
                    store(layers, to, load(layers, to) + splat(weights[rule]) * below)


@kernel
def _inside(grammar: CoarseGrammar, chart: _Chart) -> None:
    symbols, chain = grammar.symbols, grammar.chain
    rows, weights, first, first_group = grammar.binary_up
    length, row, plane, bottom, inside, scale, peaks, widest = chart
    layers, spare = aligned_zeros(symbols * (chain + 1)), aligned_zeros(1)
    factors, lefts = aligned_zeros(length + 1), aligned_zeros(length + 1)
    for width in range(1, length + 1):
        for start in range(0, length - width + 1, LANES):
            span = width * row + start
            for lane in range(LANES):
                at, is_span = span + lane, start + lane + width <= length
                for cut in range(1, width if is_span else 0):
                    both = scale[at - (width - cut) * row] + scale[at - cut * row + cut]
                    scale[at] = both if both > scale[at] else scale[at]
                for cut in range(1, width):
                    factor = _cut_factor(scale, row, at, width, cut) if is_span else 0.0
                    factors[cut * LANES + lane] = factor
                if width == 1:
                    scale[at] = 0.0
            for symbol in range(symbols):
                words = load(bottom, symbol * plane + span) if width == 1 else splat(0.0)
                store(layers, symbol * LANES, words)

            for left in range(symbols):
                # No symbol fills more than its widest span so far, so a tag rules out most cuts.
                high = widest[left] + 1 if widest[left] < width else width
                for cut in range(1, high):
                    one = load(inside, left * plane + cut * row + start)
                    store(lefts, cut * LANES, one * load(factors, cut * LANES))
                for pair in range(first_group[left], first_group[left + 1]):
                    right = rows[first[pair], _RIGHT]
                    low = width - widest[right] if widest[right] < width else 1
                    if low >= high:
                        continue
                    product = splat(0.0)
                    for cut in range(low, high):
                        other = load(inside, right * plane + span - cut * (row - 1))
                        product = product + load(lefts, cut * LANES) * other
                    for rule in range(u64(first[pair]), u64(first[pair + 1])):
                        to = rows[rule, _HEAD] * LANES
                        store(layers, to, load(layers, to) + splat(weights[rule]) * product)

            peak = splat(0.0)
            for symbol in range(symbols):
                peak = larger(peak, load(layers, symbol * LANES))
            store(spare, 0, peak)
            for lane in range(LANES):
                scale[span + lane] += math.log(spare[lane]) if spare[lane] else -math.inf
                spare[lane] = 1 / spare[lane] if spare[lane] else 0.0
            for symbol in range(symbols):
                scaled = load(layers, symbol * LANES) * load(spare, 0)
                store(layers, symbol * LANES, scaled)
                if total(scaled) > 0:
                    store(bottom, symbol * plane + span, scaled)
            _climb(grammar.unary_up, symbols, layers)
            for symbol in range(symbols):
                summed = splat(0.0)
                for layer in range(chain + 1):
                    summed = summed + load(layers, (layer * symbols + symbol) * LANES)
                if total(summed) > 0:
                    widest[symbol] = width
                    store(inside, symbol * plane + span, summed)
                    _bound(inside, symbol * plane + span)
                    store(peaks, span, larger(load(peaks, span), summed))


@kernel
def _outside(
    grammar: CoarseGrammar, chart: _Chart, first_word: int, threshold: float, to: _Found, limit: int
) -> bool:
    """Add a sentence's edges from the top down, unless that makes more than ``limit`` in all."""
    symbols, chain, first_top = grammar.symbols, grammar.chain, grammar.first_top
    binary, binary_weights, first_binary, binary_groups = grammar.binary_down
    unary, unary_weights, first_unary, unary_groups = grammar.unary_down
    length, row, plane, bottom, inside, scale, peaks, _ = chart
    edges, symbol_of, position, posterior, used = to
    edge, items = used[0], used[1]
    layers = aligned_zeros(symbols * (chain + 1))
    # The items by span and symbol, and within the current span by symbol and layer.
    tops, layered = np.zeros(plane * symbols, np.uint32), np.zeros(len(layers) // LANES, np.uint32)
    present, is_present = np.zeros(symbols, np.uint32), np.zeros(symbols, np.uint32)
    if edge >= limit:
        return False
    tops[length * row * symbols] = items
    symbol_of[items], position[items], posterior[items] = 0, -1, 1.0
    items += 1
    # Without pruning every share is positive, even one that underflows.
    floor = -1.0 if threshold == 0 else threshold
    for width in range(length, 0, -1):
        climbed = -1
        for start in range(length - width + 1):
            span, lane = width * row + start, start % LANES
            count = 0
            for symbol in range(symbols):
                if tops[span * symbols + symbol]:
                    present[count], is_present[symbol] = symbol, 1
                    count += 1
            if count and climbed != start - lane:
                climbed = start - lane
                for symbol in range(symbols):
                    store(layers, symbol * LANES, load(bottom, symbol * plane + span - lane))
                _climb(grammar.unary_up, symbols, layers)

            for symbol in present[:count]:
                top = tops[span * symbols + symbol]
                flow, first = posterior[top] / inside[symbol * plane + span], edge
                for layer in range(chain, -1, -1):
                    value = layers[(layer * symbols + symbol) * LANES + lane]
                    if value > 0 and flow * value > floor:
                        if edge == limit:
                            return False
                        only = layer * symbols + symbol
                        layered[only] = items
                        symbol_of[items], position[items] = symbol, -1
                        posterior[items] = flow * value
                        edges[edge, _SCHEMA], edges[edge, _HEAD] = first_top + symbol, top
                        edges[edge, _LEFT], edges[edge, _RIGHT] = items, 0
                        edge, items = edge + 1, items + 1
                if edge == first + 1:
                    # A sum of one layer needs no edge.
                    edge, items, layered[only] = first, items - 1, top

            for layer in range(chain, 0, -1):
                for symbol in present[:count]:
                    head = layered[layer * symbols + symbol]
                    if not head:
                        continue
                    layered[layer * symbols + symbol] = 0
                    flow = posterior[head] / layers[(layer * symbols + symbol) * LANES + lane]
                    group = unary_groups[symbol]
                    for rule in range(first_unary[group], first_unary[group + 1]):
                        tail = unary[rule, _LEFT]
                        below = (layer - 1) * symbols + tail
                        value = unary_weights[rule] * layers[below * LANES + lane]
                        if not value > 0 or flow * value <= floor:
                            continue
                        if edge == limit:
                            return False
                        if not layered[below]:
                            layered[below] = items
                            symbol_of[items], position[items], posterior[items] = tail, -1, 0.0
                            items += 1
                        if not is_present[tail]:
                            present[count], is_present[tail] = tail, 1
                            count += 1
                        posterior[layered[below]] += flow * value
                        edges[edge, _SCHEMA], edges[edge, _HEAD] = unary[rule, _SCHEMA], head
                        edges[edge, _LEFT], edges[edge, _RIGHT] = layered[below], 0
                        edge += 1

            for cut in range(1, width if count else 0):
                factor = _cut_factor(scale, row, span, width, cut)
                one, other = span - (width - cut) * row, span - cut * row + cut
                kind, peak = symbols * (2 * (cut > 1) + (cut < width - 1)), peaks[other]
                for place in range(count if factor else 0):
                    symbol = present[place]
                    head = layered[symbol]
                    if not head:
                        continue
                    flow = factor * posterior[head] / layers[symbol * LANES + lane]
                    key = kind + symbol
                    for group in range(u64(binary_groups[key]), u64(binary_groups[key + 1])):
                        value = inside[u64(binary[first_binary[group], _LEFT] * plane + one)]
                        reach = flow * value
                        if reach * binary_weights[first_binary[group]] * peak <= floor or not value:
                            continue
                        for rule in range(
                            u64(first_binary[group]), u64(first_binary[group + u64(1)])
                        ):
                            share = reach * binary_weights[rule]
                            if share * peak <= floor:
                                break
                            value = inside[u64(binary[rule, _RIGHT] * plane + other)]
                            share *= value
                            if share <= floor or not value:
                                continue
                            if edge == limit:
                                return False
                            edges[edge, _SCHEMA], edges[edge, _HEAD] = binary[rule, _SCHEMA], head
                            for side in (_LEFT, _RIGHT):
                                tail = binary[rule, side]
                                at = (one if side == _LEFT else other) * symbols + tail
                                if not tops[at]:
                                    tops[at] = items
                                    symbol_of[items], position[items] = tail, -1
                                    posterior[items] = 0.0
                                    items += 1
                                posterior[tops[at]] += share
                                edges[edge, side] = tops[at]
                            edge += 1

            for symbol in present[:count]:
                if width == 1 and layered[symbol]:
                    if edge == limit:
                        return False
                    symbol_of[items], position[items] = symbol, first_word + start
                    edges[edge, _SCHEMA] = first_top + symbols + symbol
                    edges[edge, _HEAD] = layered[symbol]
                    edges[edge, _LEFT], edges[edge, _RIGHT] = items, 0
                    edge, items = edge + 1, items + 1
                layered[symbol] = is_present[symbol] = 0
    used[0], used[1] = edge, items
    return True
