"""The runs of a circuit, heaviest first: its derivations, with the rows of its tables as nodes."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from operator import itemgetter

from dagmata.core.k_best import ranked
from dagmata.core.semirings import BEST
from dagmata.runs.dp.arrays import numpy_loops, numpy_pays
from dagmata.runs.dp.circuit import Circuit
from dagmata.runs.dp.joins import Column
from dagmata.runs.query import NumberedRun

_WORTHLESS = -1e15
"""Stands for the logarithm of 0, so that runs of weight 0 still have differences, and come last."""

_ANY_ROW = -1
_WHOLE = -1, _ANY_ROW

_Row = tuple[int, int]
"""A table and one of its rows."""

_Way = tuple[float, Sequence[_Row], Sequence[_Row]]
"""A product that feeds a row: its best log weight, its factors, and those of them from steps."""


def ranked_runs(circuit: Circuit) -> Iterator[NumberedRun]:
    """Yield every run once, in order of weight as far as floats tell."""
    if circuit.is_void:
        return
    tables = circuit.network.tables
    firsts = len(tables)
    logs = [table.logs() for table in tables]
    logs = [[max(log, _WORTHLESS) for log in row] if -math.inf in row else row for row in logs]
    best = circuit.inside(BEST, [*logs])

    def way_of(factors: list[_Row]) -> _Way:
        score = 0.0
        for table, row in factors:
            score += best[table][row]
        return score, factors, [factor for factor in factors if factor[0] >= firsts]

    @cache
    def ways(node: _Row) -> list[_Way]:
        table, row = node
        if node == _WHOLE:
            score = sum(max(best[part]) for part in circuit.parts)
            found: list[_Way] = [(score, (), [(part, _ANY_ROW) for part in circuit.parts])]
        elif row == _ANY_ROW:
            circuit.budget.spend(1 + len(best[table]) // 10)
            found = [way_of([(table, row)]) for row in range(len(best[table]))]
        else:
            first, rows, factors, out, _ = circuit.steps[table - firsts]
            circuit.budget.spend(1 + len(out or ()) // 5000)
            found = [
                way_of([(first, rows[i] if rows else i), *[(t, cells[i]) for t, cells in factors]])
                for i in ([row] if out is None else _places(out, row))
            ]
        return sorted([way for way in found if way[0] > -math.inf], key=itemgetter(0), reverse=True)

    def way(node: _Row, rank: int) -> _Way | None:
        found = ways(node)
        return found[rank] if rank < len(found) else None

    for _, taken in ranked(_WHOLE, way):
        circuit.budget.spend(1 + len(taken) // 4)
        yield _read_run(circuit, {table: row for factors in taken for table, row in factors})


def _places(column: Column, value: int) -> list[int]:
    # Looking through a column takes a fraction of the time of its products.
    if numpy_pays(len(column) // 2):
        return list(numpy_loops().places(column, value))
    return [place for place, cell in enumerate(column) if cell == value]


def _read_run(circuit: Circuit, rows: dict[int, int]) -> NumberedRun:
    network = circuit.network
    values = [0] * len(network.sizes)
    for number, (table, scope) in enumerate(zip(network.tables, network.scopes, strict=True)):
        for variable, column in zip(scope, table.columns, strict=True):
            values[variable] = column[rows[number]]
    uses = (network.tables[table].uses[rows[table]] for table in range(network.node_count))
    transitions = [used if isinstance(used, int) else used[0][0] for used in uses]
    states = [network.states_of(edge)[values[edge]] for edge in range(network.edge_count)]
    return NumberedRun(states, transitions)
