"""Splitting and merging a table. Both go by one projection, from fine states onto coarse ones.

A projection is an array that gives each fine state its coarse state, in ascending order and within
the same symbol. It is the paper's splitter and its merger.
"""

import os
from dataclasses import replace

import numpy as np

from dagmata.core.errors import TooCostlyError
from dagmata.learning.arrays import Floats, Ints, offsets, segments, sums
from dagmata.learning.table import RuleTable

_GIB = 2**30


def split_table(
    table: RuleTable,
    projection: Ints,
    noise: float,
    random: np.random.Generator,
    max_memory: float | None = None,
) -> RuleTable:
    """Return a proper split: each new head shares a rule's weight among all splits of its tails.

    The shares differ from equal ones by up to ``noise``, in sum by nothing.
    """
    # The last entries are for the padding past a rule's tails.
    parts = np.append(np.bincount(projection), 1)
    sizes = np.bincount(table.symbol_of_state[projection])
    first_part = np.append(offsets(parts)[:-2] - offsets(sizes)[table.symbol_of_state], 0)
    columns = [table.states(column) for column in range(table.substates.shape[1])]
    _require_room(sum(np.log2(parts[states]) for states in columns), len(columns), max_memory)

    combinations = np.ones(len(table.schema), np.int64)
    for states in columns[1:]:
        combinations *= parts[states]
    origin, head_part = segments(parts[columns[0]])
    group, digits = segments(combinations[origin])
    origin = origin[group]
    substates = np.empty((len(origin), len(columns)), np.int32)
    substates[:, 0] = first_part[columns[0]][origin] + head_part[group]
    for column, states in enumerate(columns[1:], 1):
        digits, part = np.divmod(digits, parts[states][origin])
        substates[:, column] = first_part[states][origin] + part

    shares = 1 + noise * random.uniform(-1, 1, len(origin))
    weights = table.weights[origin] * shares / sums(group, shares)[group]
    return RuleTable(table.backbone, sizes, table.schema[origin], substates, weights).collected()


def merge_table(table: RuleTable, projection: Ints, distributor: Floats) -> RuleTable:
    """Return the merged table: a rule counts by its head's share in the distributor."""
    symbols = table.symbol_of_state
    coarse_symbols = np.zeros(projection.max() + 1, np.int64)
    coarse_symbols[projection] = symbols
    sizes = np.bincount(coarse_symbols)
    substate = np.append(projection - offsets(sizes)[symbols], 0).astype(np.int32)
    columns = [substate[table.states(column)] for column in range(table.substates.shape[1])]
    weights = table.weights * distributor[table.states()]
    merged = replace(table, sizes=sizes, substates=np.stack(columns, axis=1), weights=weights)
    return merged.collected()


def distributor_of(projection: Ints, state_counts: Floats) -> Floats:
    """Share each coarse state among its fine ones by their counts, or equally if those are 0.

    >>> distributor_of(np.array([0, 1, 1, 2, 2]), np.array([5.0, 1, 3, 0, 0])).tolist()
    [1.0, 0.25, 0.75, 0.5, 0.5]
    """
    counts = np.where(sums(projection, state_counts)[projection] > 0, state_counts, 1.0)
    return counts / sums(projection, counts)[projection]


def projection_merging(seconds: Ints, states: int) -> Ints:
    """Return the projection that joins each of these states to the one before it.

    >>> projection_merging(np.array([2]), 4).tolist()
    [0, 1, 1, 2]
    """
    stays = np.ones(states, np.int64)
    stays[seconds] = 0
    return np.cumsum(stays) - 1


def _require_room(log_splits: Floats | int, columns: int, max_memory: float | None) -> None:
    if max_memory is None:
        max_memory = _physical_memory() / 2 / _GIB
    rules = float(np.exp2(np.minimum(log_splits, 900)).sum())
    # Workspace for the table, its sorted copy, the layout, and the counts of each thread.
    needed = rules * (120 + 16 * columns) / _GIB
    if needed > max_memory or rules >= 2**31:
        raise TooCostlyError(
            f"the split would make {rules:.3g} rules and need {needed:.3g} GiB "
            f"(limit {max_memory:.3g}); binarise wide rules, split fewer states, merge more, "
            "or raise max-memory"
        )


def _physical_memory() -> int:
    if not hasattr(os, "sysconf"):
        return 8 * _GIB
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
