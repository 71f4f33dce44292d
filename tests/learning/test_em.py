from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dagmata.learning.em import RelativeFrequencies, Smoothing
from dagmata.learning.table import Backbone, RuleTable, Schema

BACKBONE = Backbone(("s", "x"), (Schema(0, ("f", 1)), Schema(1, ("f", 1)), Schema(1, ("a",))))


def table_of(weights, substates):
    """Rules are given as their schema, their head's substate and their tail's."""
    rules = np.array(list(weights), np.int32)
    sizes, numbers = np.array([1, substates]), np.array(list(weights.values()), float)
    return RuleTable(BACKBONE, sizes, rules[:, 0], rules[:, 1:], numbers).collected()


def weights_of(table):
    rules = zip(table.schema.tolist(), table.substates.tolist(), table.weights, strict=True)
    return {(schema, *substates): weight for schema, substates, weight in rules if weight}


@given(st.lists(st.integers(1, 3), min_size=1, max_size=2), st.data())
def test_smoothing_shares_weight_within_each_family(sizes, data):
    family = [number for number, size in enumerate(sizes) for _ in range(size)]
    states = range(len(family))
    rules = [*product([1], states, states), *product([2], states, [0])]
    weights = data.draw(st.dictionaries(st.sampled_from(rules), st.integers(1, 9), min_size=1))
    amounts = [data.draw(st.sampled_from([0, 0.1, 0.5])) for _ in sizes]

    wanted = {(0, 0, 0): 1}
    for schema, head, tail in rules:
        others = [q for q in states if family[q] == family[head] and q != head]
        amount = amounts[family[head]] if others else 0
        mean = np.mean([weights.get((schema, q, tail), 0) for q in others] or [0])
        if weight := (1 - amount) * weights.get((schema, head, tail), 0) + amount * mean:
            wanted[schema, head, tail] = weight

    families = np.array([0, *(1 + number for number in family)])
    smoothing = Smoothing(families, np.array([0.5, *amounts])[families])
    wide = smoothing.widen(table_of({(0, 0, 0): 1, **weights}, len(family)))
    assert weights_of(wide) == {(0, 0, 0): 1, **weights}
    smoothed = replace(wide, weights=smoothing.smoother(wide)(wide.weights))
    assert weights_of(smoothed) == pytest.approx(wanted)


def test_pruning_drops_rare_rules_and_leaves_unused_states():
    table = table_of({(0, 0, 0): 1, (1, 0, 0): 0.5, (2, 0, 0): 0.5, (2, 1, 0): 0.7}, 2)
    pruned = RelativeFrequencies(unit=2, prune=1e-4)(table, np.array([2, 1.5e-4, 2, 0]))
    assert weights_of(pruned) == {(0, 0, 0): 1, (2, 0, 0): 1, (2, 1, 0): 0.7}
    assert len(pruned.weights) == 3
