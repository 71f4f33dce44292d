from collections import defaultdict
from functools import cache
from itertools import product
from math import prod

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dagmata import Settings, read_trees, train
from dagmata.learning import backoff
from tests.paths import EXAMPLES

TREES = list(read_trees(EXAMPLES / "harbour.mrg"))[:5]


def rules_of(table, numbers):
    states = np.stack([table.states(column) for column in range(3)], axis=1).tolist()
    rows = (tuple(s for s in row if s < table.state_count) for row in states)
    return dict(zip(zip(table.schema.tolist(), rows, strict=True), numbers, strict=True))


def plainly_backed_off(grammar, counts, strength):
    table, paths = grammar.table, grammar.paths
    seen = defaultdict(float)
    for (schema, states), count in rules_of(table, counts).items():
        for cycle in range(grammar.cycle + 1):
            seen[schema, tuple(paths[state][:cycle] for state in states)] += count
            for column, state in enumerate(states):
                seen[schema, column, paths[state][:cycle]] += count

    def mass(symbol, path):
        own = np.flatnonzero(table.symbol_of_state == symbol)
        return sum(grammar.counts[s] + 1e-9 for s in own if paths[s].startswith(path))

    @cache
    def spread(schema, cell):
        if not cell[0]:
            return seen[schema, cell]
        coarse = tuple(path[:-1] for path in cell)
        independent = prod(
            (seen[schema, column, path] + mass(symbol, path) / mass(symbol, path[:-1]))
            / (seen[schema, column, path[:-1]] + 1)
            for column, (path, symbol) in enumerate(
                zip(cell, table.backbone.signatures[schema], strict=False)
            )
        )
        share = (seen[schema, cell] + strength * independent) / (seen[schema, coarse] + strength)
        return spread(schema, coarse) * share

    wanted, totals = {}, defaultdict(float)
    for schema, signature in enumerate(table.backbone.signatures):
        choices = [np.flatnonzero(table.symbol_of_state == s).tolist() for s in signature if s >= 0]
        for states in product(*choices) if len(choices) > 1 else ():
            wanted[schema, states] = spread(schema, tuple(paths[state] for state in states))
            totals[states[0]] += wanted[schema, states]
    words = {rule: w for rule, w in rules_of(table, table.weights).items() if len(rule[1]) == 1}
    return words | {rule: count / totals[rule[1][0]] for rule, count in wanted.items()}


@settings(max_examples=8)
@given(st.integers(0, 99), st.integers(1, 3), st.sampled_from([0.5, 3]))
def test_backing_off_agrees_with_its_definition(seed, cycles, strength):
    chosen = Settings(seed=seed, noise=1, split_iterations=4, merge_iterations=1, backoff=0)
    grammar = train(TREES, cycles, chosen).grammars[0]
    counts = grammar.table.weights * grammar.counts[grammar.table.states()]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(backoff, "_LEAST_COUNT", 0)
        table = backoff.backed_off_table(grammar, counts, strength, 1)
    wanted = plainly_backed_off(grammar, counts, strength)
    assert rules_of(table, table.weights) == pytest.approx(wanted, abs=1e-9)


def test_the_least_rules_are_dropped_and_every_state_keeps_a_distribution():
    table = train(TREES * 9, 3, Settings(rare=0)).grammars[0].table
    assert table.per_state(table.weights) == pytest.approx(1)
    sizes = np.append(table.sizes, 1)
    assert len(table.weights) < sizes[table.backbone.signatures].prod(axis=1).sum()
