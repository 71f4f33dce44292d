"""The runs of a circuit, heaviest first, each found as a few detours from the best one."""

import math
from array import array
from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import accumulate, count

import numpy as np

from dagmata.core.semirings import BEST
from dagmata.runs.dp.circuit import Circuit
from dagmata.runs.query import NumberedRun

_WORTHLESS = -1e15
"""Stands for the logarithm of 0, so that runs of weight 0 still have differences, and come last."""


class _Choices:
    """For a slot of a join, the products that feed it, best first."""

    def __init__(self, circuit: Circuit) -> None:
        logs = array("d", (_WORTHLESS if log == -math.inf else log for log in circuit.logs()))
        self._best = np.asarray(circuit.inside(BEST, logs))
        self._budget = circuit.budget
        joins = circuit.budget.each(circuit.joins())
        self._joins = [np.asarray(products).reshape(-1, 3) for products in joins]
        self._ranked: dict[int, list[tuple[float, int, int]]] = {}

    def of(self, join: int, slot: int) -> list[tuple[float, int, int]]:
        """List (loss against the best, left slot, right slot)."""
        if slot not in self._ranked:
            self._budget.spend()
            products = self._joins[join]
            feeding = products[products[:, 2] == slot]
            losses = self._best[slot] - (self._best[feeding[:, 0]] + self._best[feeding[:, 1]])
            self._ranked[slot] = sorted(zip(losses.tolist(), *feeding.T[:2].tolist(), strict=True))
        return self._ranked[slot]


def ranked_runs(circuit: Circuit) -> Iterator[NumberedRun]:
    """Yield every run once, in order of weight as far as floats tell."""
    if not circuit.has_run:
        return
    choices = _Choices(circuit)
    tables, joins = len(circuit.rows), len(circuit.join_ends)
    pairs = list(map(int, circuit.pairs))
    tie_breaker = count()
    # A run is the (join, rank) of each choice that is not the best, from the last join down.
    queue: list[tuple[float, int, tuple[tuple[int, int], ...]]] = [(0.0, 0, ())]
    while queue:
        circuit.budget.spend()
        loss, _, detours = heappop(queue)
        ranks = dict(detours)
        slots = [circuit.final] * (tables + joins)
        taken = []
        for join in reversed(range(joins)):
            ranked = choices.of(join, slots[tables + join])
            _, slots[pairs[2 * join]], slots[pairs[2 * join + 1]] = ranked[ranks.get(join, 0)]
            taken.append((join, ranked))
        yield _read_run(circuit, slots[:tables])
        last = detours[-1][0] if detours else joins
        for join, ranked in taken:
            rank = ranks.get(join, 0)
            if join <= last and rank + 1 < len(ranked):
                kept = detours[:-1] if join == last else detours
                further = loss + ranked[rank + 1][0] - ranked[rank][0]
                heappush(queue, (further, -next(tie_breaker), (*kept, (join, rank + 1))))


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
