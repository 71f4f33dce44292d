"""How many unary rules above one another a parser must allow, in a grammar that may have cycles."""

from collections.abc import Mapping
from typing import NamedTuple

import networkx as nx
import numpy as np

from dagmata.core.errors import InputError, TooCostlyError
from dagmata.grammars.operations.chains import MAX_CHAINED_STATES, path_sums
from dagmata.learning.arrays import Floats

MAX_CHAIN = 10_000
"""The most unary rules above one another."""


class Chains(NamedTuple):
    """Lengths of chains that suffice for a sentence's total weight, and for its best derivations.

    ``endless`` are the states on cycles whose weights have no finite sum.
    """

    for_total: int
    for_best: int
    endless: set[int]


def longest_chains(unary: Mapping[tuple[int, int], float], best: int, tolerance: float) -> Chains:
    """Measure the chains of rules from a head to a tail, given with their weights.

    Going round a cycle any longer would add less than ``tolerance`` to the weight between any two
    of its states. The ``best``-th derivation needs fewer than ``best`` cycles, as it is no worse
    without one.
    """
    graph = nx.DiGraph()
    graph.add_weighted_edges_from((*pair, weight) for pair, weight in unary.items())
    parts = nx.condensation(graph)
    for_total, for_best, endless = dict[int, int](), dict[int, int](), set[int]()
    for part in reversed(list(nx.topological_sort(parts))):
        states = sorted(parts.nodes[part]["members"])
        own_total = own_best = 0
        if len(states) > 1 or (states[0], states[0]) in unary:
            if len(states) > MAX_CHAINED_STATES:
                raise TooCostlyError(
                    f"rules that add no word join {len(states):,} states in cycles "
                    f"(limit {MAX_CHAINED_STATES:,})"
                )
            own_best = len(states) * best - 1
            try:
                own_total = _settling_length(nx.to_numpy_array(graph, states), tolerance)
            except InputError:
                own_total = len(states)
                endless.update(states)
        for lengths, own in (for_total, own_total), (for_best, own_best):
            lengths[part] = own + max((1 + lengths[below] for below in parts[part]), default=0)
    if max(for_total.values(), default=0) > MAX_CHAIN:
        raise TooCostlyError(
            f"chains of over {MAX_CHAIN:,} rules that add no word still have weight; "
            "shorten them, or give their cycles a weight further below 1"
        )
    return Chains(max(for_total.values(), default=0), max(for_best.values(), default=0), endless)


def _settling_length(matrix: Floats, tolerance: float) -> int:
    from scipy.sparse import csr_array

    step, sums = csr_array(matrix), path_sums(matrix, np.ones(len(matrix), bool))
    longer, length = step @ sums, 0
    while length <= MAX_CHAIN and (longer > tolerance * sums).any():
        longer, length = step @ longer, length + 1
    return length
