"""The runs of a circuit, heaviest first: its derivations, with slots as nodes."""

import math
from array import array
from bisect import bisect
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, chain
from operator import itemgetter, sub

from dagmata.core.k_best import ranked
from dagmata.core.semirings import BEST
from dagmata.runs.dp.circuit import Circuit
from dagmata.runs.query import NumberedRun

_WORTHLESS = -1e15
"""Stands for the logarithm of 0, so that runs of weight 0 still have differences, and come last."""

_Way = tuple[float, tuple[int, ...], tuple[int, ...]]
"""A product that feeds a slot: its best log weight, its factors, and those of them from joins."""


def ranked_runs(circuit: Circuit) -> Iterator[NumberedRun]:
    """Yield every run once, in order of weight as far as floats tell."""
    if not circuit.has_run:
        return
    import numpy as np

    logs = array("d", (_WORTHLESS if log == -math.inf else log for log in circuit.logs()))
    best = np.asarray(circuit.inside(BEST, logs)).item
    joins = [np.asarray(join).reshape(-1, 3) for join in circuit.budget.each(circuit.joins())]
    leaves = len(logs)
    first_slots = [products.item(2) for products in joins]

    @cache
    def ways(slot: int) -> list[_Way]:
        if slot < leaves:
            return [(logs[slot], (slot,), ())]
        products = joins[bisect(first_slots, slot) - 1]
        circuit.budget.spend(1 + len(products) // 5000)
        feeding = products[products[:, 2] == slot] if len(products) > 1 else products
        found: list[_Way] = []
        for a, b, _ in feeding.tolist():
            joined = (a,) * (a >= leaves) + (b,) * (b >= leaves)
            found.append((best(a) + best(b), (a, b), joined))
        return sorted(found, key=itemgetter(0), reverse=True)

    def way(slot: int, rank: int) -> _Way | None:
        found = ways(slot)
        return found[rank] if rank < len(found) else None

    for _, factors in ranked(int(circuit.final), way):
        circuit.budget.spend(1 + len(factors) // 4)
        # The first tables have the lowest slots, in their order.
        yield _read_run(circuit, sorted(chain.from_iterable(factors))[: len(circuit.rows)])


def _read_run(circuit: Circuit, slots: list[int]) -> NumberedRun:
    network = circuit.network
    values = [0] * len(network.domains)
    rows = list(map(sub, slots, accumulate(circuit.rows, initial=0)))
    for table, scope, row in zip(network.tables, network.scopes, rows, strict=True):
        for cell, variable in enumerate(scope, row * len(scope)):
            values[variable] = table.cells[cell]
    uses = (network.tables[table].uses[rows[table]] for table in network.last_tables)
    transitions = [used if isinstance(used, int) else used[0][0] for used in uses]
    return NumberedRun(values[: network.edge_count], transitions)
