"""Ordering the joins of a network, and pricing them before anything is allocated.

Joining tables two at a time gives a tree whose cuts are the variables still open: a tree
decomposition. Like `joins`, this runs as it stands or compiled, so it keeps to numba's subset.
"""

from collections.abc import Callable
from heapq import heappop, heappush

from dagmata.runs.dp.joins import Integers, Topology

_HOPELESS = 1e15
_PRODUCTS_PER_TRIAL = 500.0
"""Per table, a price at which one more plan costs about a tenth of carrying out the best."""
_MOST_TRIALS = 100
_PLAIN_TRIALS = 3
_MOST_GAIN = 1e4


def plan_joins(
    topology: Topology, max_products: int, tick: Callable[[], None]
) -> tuple[list[int], float]:
    """Return the pairs of tables to join, in one list, and the products expected in all.

    Each join's result is the next table. The cheapest of some greedy plans is kept, and the dearer
    it is, the more are tried. ``tick`` is called now and then.
    """
    pairs, price = greedy_plan(topology, 0, tick)
    for trial in range(1, _MOST_TRIALS):
        out_of_reach = trial >= _PLAIN_TRIALS and price > _MOST_GAIN * max_products
        worth = price if trial < _PLAIN_TRIALS else min(price, max_products)
        if out_of_reach or worth < trial * _PRODUCTS_PER_TRIAL * len(topology[0]):
            break
        other_pairs, other_price = greedy_plan(topology, trial, tick)
        if other_price < price:
            pairs, price = other_pairs, other_price
    return pairs, price


def greedy_plan(
    topology: Topology, trial: int, tick: Callable[[], None]
) -> tuple[list[int], float]:
    """Always join the pair whose result has the fewest rows, less a credit for those it replaces.

    The credit varies with the trial, and later trials add noise, the same each time.
    """
    widths, variables, rows, sizes = topology
    credit = (trial + 1) % _PLAIN_TRIALS
    noise = trial
    # Variable v links the tables ends[2 * v] and ends[2 * v + 1].
    ends = [-1] * (2 * len(sizes))
    scopes = []
    start = 0
    for table in range(len(widths)):
        # A variable with one value links nothing.
        scope = [int(v) for v in variables[start : start + widths[table]] if sizes[v] > 1]
        start += widths[table]
        scopes.append(scope)
        for v in scope:
            ends[2 * v + (ends[2 * v] >= 0)] = table
    heights = [float(count) for count in rows]
    joined = [False] * len(scopes)
    # numba learns a list's type from an item.
    heap = [(0.0, 0, 0)]
    heap.pop()
    pairs = [0] * 0
    price = 0.0
    offered = 0
    while True:
        while offered < len(scopes):
            for v in scopes[offered]:
                other = ends[2 * v] + ends[2 * v + 1] - offered
                if other < offered:
                    height = expected_join(offered, other, scopes, heights, ends, sizes)[1]
                    if trial >= _PLAIN_TRIALS:
                        noise = (noise * 48271 + 11) % 2147483647
                        height *= 2.0 ** (noise % 1000 / 250 - 2)
                    gain = credit * (heights[offered] + heights[other])
                    heappush(heap, (height - gain, offered, other))
            offered += 1
        if not heap:
            break
        _, a, b = heappop(heap)
        if joined[a] or joined[b]:
            continue
        tick()
        products, height = expected_join(a, b, scopes, heights, ends, sizes)
        price += products
        if price > _HOPELESS:
            return pairs, price
        scope = [v for v in scopes[a] + scopes[b] if ends[2 * v] + ends[2 * v + 1] != a + b]
        for v in scope:
            ends[2 * v + (ends[2 * v] != a and ends[2 * v] != b)] = len(scopes)
        scopes.append(scope)
        heights.append(height)
        joined[a] = joined[b] = True
        joined.append(False)
        pairs.append(a)
        pairs.append(b)
    # Independent parts are multiplied as a balanced tree, which keeps exact numbers short.
    parts = [table for table in range(len(scopes)) if not joined[table]]
    for step in range(len(parts) - 1):
        pairs.append(parts[2 * step])
        pairs.append(parts[2 * step + 1])
        parts.append(len(scopes) + step)
    return pairs, price


def expected_join(
    a: int, b: int, scopes: list[list[int]], heights: list[float], ends: list[int], sizes: Integers
) -> tuple[float, float]:
    """Return the products and the rows to expect if the tables' values are independent."""
    products = heights[a] * heights[b]
    cells = 1.0
    for v in scopes[a]:
        if ends[2 * v] + ends[2 * v + 1] == a + b:
            products /= sizes[v]
        else:
            cells *= sizes[v]
    for v in scopes[b]:
        if ends[2 * v] + ends[2 * v + 1] != a + b:
            cells *= sizes[v]
    products = max(products, 1.0)
    return products + heights[a] + heights[b], min(products, cells)
