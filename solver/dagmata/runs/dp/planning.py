"""Ordering the joins of a network, and pricing them before anything is allocated.

Joining tables two at a time gives a tree whose cuts are the variables still open: a tree
decomposition. Each variable links two tables.
"""

from collections.abc import Callable, Sequence
from heapq import heappop, heappush
from typing import NamedTuple

_HOPELESS = 1e15
_PRODUCTS_PER_TRIAL = 500.0
"""Per table, a price at which one more plan costs about a tenth of carrying out the best."""
_MOST_TRIALS = 100
_PLAIN_TRIALS = 3
_MOST_GAIN = 1e4
_JOINS_PER_TICK = 256


class Topology(NamedTuple):
    """Each table's rows, and for each neighbour the number of values that they can share."""

    rows: Sequence[int]
    links: Sequence[dict[int, float]]


Plan = tuple[list[tuple[int, int]], float]
"""The pairs of tables to join, each giving the next table, and the products expected in all."""


def plan_joins(
    topology: Topology, max_products: int, effort: float, tick: Callable[[], None]
) -> Plan:
    """Keep the cheapest of some greedy plans. A higher price or effort earns more of them."""
    pairs, price = greedy_plan(topology, 0, tick)
    for trial in range(1, _MOST_TRIALS):
        out_of_reach = trial >= _PLAIN_TRIALS and price > _MOST_GAIN * max_products
        worth = price if trial < _PLAIN_TRIALS else min(price, max_products)
        if out_of_reach or effort * worth < trial * _PRODUCTS_PER_TRIAL * len(topology.rows):
            break
        other_pairs, other_price = greedy_plan(topology, trial, tick)
        if other_price < price:
            pairs, price = other_pairs, other_price
    return pairs, price


def greedy_plan(topology: Topology, trial: int, tick: Callable[[], None]) -> Plan:
    """Always join the pair whose result has the fewest rows, less a credit for those it replaces.

    The credit varies with the trial, and later trials add noise, the same each time. Rows and
    products are those to expect if the tables' values are independent.
    """
    credit, noise = (trial + 1) % _PLAIN_TRIALS, trial
    heights: list[float] = list(topology.rows)
    links = list(map(dict, topology.links))
    cells: list[float] = []
    heap: list[tuple[float, int, int, float, float]] = []
    pairs: list[tuple[int, int]] = []
    price = 0.0
    while True:
        for a in range(len(cells), len(links)):
            if not a % _JOINS_PER_TICK:
                tick()
            room = 1.0
            for shared in links[a].values():
                room *= shared
            cells.append(room)
            own = heights[a]
            for b, shared in links[a].items():
                if b < a:
                    products = own * heights[b] / shared
                    if not products > 1.0:
                        products = 1.0
                    height = room / shared * cells[b] / shared
                    if not height < products:
                        height = products
                    score = height
                    if trial >= _PLAIN_TRIALS:
                        noise = (noise * 48271 + 11) % 2147483647
                        score *= 2.0 ** (noise % 1000 / 250 - 2)
                    heappush(heap, (score - credit * (own + heights[b]), a, b, products, height))
        while heap:
            _, a, b, products, height = heappop(heap)
            if links[a] and links[b]:
                break
        else:
            return pairs, price
        price += products + heights[a] + heights[b]
        if price > _HOPELESS:
            return pairs, price
        merged: dict[int, float] = {}
        del links[a][b], links[b][a]
        for old in a, b:
            for other, shared in links[old].items():
                del links[other][old]
                merged[other] = links[other][len(links)] = merged.get(other, 1.0) * shared
            links[old].clear()
        links.append(merged)
        heights.append(height)
        pairs.append((a, b))
