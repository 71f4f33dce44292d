"""The runs of a circuit, heaviest first: its derivations, with slots as nodes."""

import math
from array import array
from bisect import bisect
from collections.abc import Iterator
from functools import cache
from itertools import accumulate

import numpy as np

from dagmata.core.k_best import ranked
from dagmata.core.semirings import BEST
from dagmata.runs.dp.circuit import Circuit
from dagmata.runs.query import NumberedRun

_WORTHLESS = -1e15
"""Stands for the logarithm of 0, so that runs of weight 0 still have differences, and come last."""


def ranked_runs(circuit: Circuit) -> Iterator[NumberedRun]:
    """Yield each run of a circuit that has one."""
    logs = array("d", (_WORTHLESS if log == -math.inf else log for log in circuit.logs()))
    best = np.asarray(circuit.inside(BEST, logs))
    joins = [np.asarray(join).reshape(-1, 3) for join in circuit.budget.each(circuit.joins())]
    first_slots = [int(products[0, 2]) for products in joins]

    @cache
    def ways(slot: int) -> list[tuple[float, int, list[int]]]:
        """List the products that feed a slot, best first; a row of a first table has no factors."""
        if slot < len(logs):
            return [(logs[slot], slot, [])]
        products = joins[bisect(first_slots, slot) - 1]
        circuit.budget.spend(1 + len(products) // 5000)
        factors = products[products[:, 2] == slot, :2]
        scored = zip(
            (best[factors[:, 0]] + best[factors[:, 1]]).tolist(), factors.tolist(), strict=True
        )
        return [(score, slot, pair) for score, pair in sorted(scored, key=lambda x: (-x[0], x[1]))]

    def way(slot: int, rank: int) -> tuple[float, int, list[int]] | None:
        found = ways(slot)
        return found[rank] if rank < len(found) else None

    for _, slots in ranked(int(circuit.final), way):
        circuit.budget.spend(1 + len(slots) // 8)
        yield _read_run(circuit, sorted(slots)[: len(circuit.rows)])


def _read_run(circuit: Circuit, slots: list[int]) -> NumberedRun:
    network = circuit.network
    starts = list(accumulate(circuit.rows, initial=0))
    values = [0] * len(network.domains)
    rows = [slot - start for slot, start in zip(slots, starts, strict=False)]
    for table, scope, row in zip(network.tables, network.scopes, rows, strict=True):
        for cell, variable in enumerate(scope, row * len(scope)):
            values[variable] = table.cells[cell]
    uses = (network.tables[table].uses[rows[table]] for table in network.last_tables)
    transitions = [used if isinstance(used, int) else used[0][0] for used in uses]
    return NumberedRun(values[: network.edge_count], transitions)
