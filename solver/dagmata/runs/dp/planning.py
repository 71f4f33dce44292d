"""Ordering the joins of a network, and pricing them before anything is allocated.

Joining tables two at a time gives a tree whose cuts are the variables still open: a tree
decomposition. Each variable links two tables.
"""

from collections.abc import Callable, Sequence
from functools import partial
from heapq import heappop, heappush
from typing import Any, NamedTuple

from dagmata.core.errors import TooCostlyError
from dagmata.core.limits import Budget

_SMALL_MATRIX = 150

_PRICE_ERROR = 8
"""A price is an estimate, so a plan within this factor of the limit is tried, join by join."""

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


Joinable = tuple[Any, Sequence[int], Any, int]
"""A sparse table or a block, of which a plan reads the variables and the rows."""

Joined = Callable[[Any, Any], Joinable]


def joined_up(
    core: Sequence[Joinable],
    sizes: Sequence[int],
    joined: Joined,
    limit: int,
    effort: float,
    budget: Budget,
) -> Sequence[Joinable]:
    """Join tables until no variable is left. Less than full effort is for a quick attempt."""
    budget.spend(2 * len(core))
    if effort < 1:
        core = _with_paths_joined(core, joined)
    if not any(scope for _, scope, _, _ in core):
        return core
    pairs, price = plan_joins(_topology(core, sizes), limit, effort, partial(budget.spend, 0))
    # A hopeless plan is left unfinished, so no limit may let it through.
    if price > min((1 if effort < 1 else _PRICE_ERROR) * limit, _HOPELESS):
        raise too_wide(f"at least {price:.0e}", limit)
    waiting = dict(enumerate(core))
    for result, (a, b) in enumerate(pairs, len(core)):
        waiting[result] = joined(waiting.pop(a), waiting.pop(b))
    return list(waiting.values())


def too_wide(needed: str, limit: int) -> TooCostlyError:
    """Return the error for a graph that needs too many products."""
    return TooCostlyError(
        f"the graph is too wide for the dynamic program: it needs {needed} products, and the limit "
        f"is {limit:,}; recognition does not need it"
    )


def _with_paths_joined(core: Sequence[Joinable], joined: Joined) -> list[Joinable]:
    """Multiply neighbours that are small matrices, as most are, since any plan would."""
    others = []
    ending_in: dict[int, Joinable] = {}
    for table in core:
        if len(table[1]) == 2 and table[3] <= _SMALL_MATRIX:
            for variable in table[1]:
                if path := ending_in.get(variable):
                    del ending_in[path[1][0]], ending_in[path[1][1]]
                    table = joined(path, table)
        if len(table[1]) == 2 and table[3] <= _SMALL_MATRIX:
            ending_in[table[1][0]] = ending_in[table[1][1]] = table
        else:
            others.append(table)
    return others + [path for variable, path in ending_in.items() if variable == path[1][0]]


def _topology(core: Sequence[Joinable], sizes: Sequence[int]) -> Topology:
    links: list[dict[int, float]] = []
    first_end: dict[int, int] = {}
    for a, (_, scope, _, _) in enumerate(core):
        own: dict[int, float] = {}
        for variable in scope:
            if (b := first_end.setdefault(variable, a)) != a:
                own[b] = links[b][a] = own.get(b, 1.0) * sizes[variable]
        links.append(own)
    return Topology([rows for _, _, _, rows in core], links)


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
