import random
from collections import defaultdict
from itertools import product
from math import prod

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dagmata.runs.dp.blocks import block_join
from tests.runs.builders import loops


@given(st.lists(st.sampled_from(["a", "b", "ab"]), max_size=3), st.integers(0, 1000))
def test_a_join_of_blocks_sums_every_product_and_rounds_alike_in_numpy(owners, seed):
    rng = random.Random(seed)
    owners = [*owners, "ab"]
    sizes = [rng.randint(2, 4) for _ in owners[1:]] + [rng.choice([2, 9, 40])]

    def block(name):
        scope = [variable for variable, owner in enumerate(owners) if name in owner]
        rng.shuffle(scope)
        shape = tuple(sizes[variable] for variable in scope)
        return [rng.random() for _ in range(prod(shape))], scope, shape, prod(shape)

    def cell(choice, of):
        place = 0
        for variable in of[1]:
            place = place * sizes[variable] + choice[variable]
        return place

    a, b, paid, results = block("a"), block("b"), [], []
    for on_numpy in False, True:
        with loops(on_numpy):
            results.append(block_join(paid.append, a, b))
    expected = defaultdict(float)
    for choice in product(*map(range, sizes)):
        expected[cell(choice, results[0])] += a[0][cell(choice, a)] * b[0][cell(choice, b)]
    assert sorted(results[0][1]) == [v for v, owner in enumerate(owners) if owner != "ab"]
    assert dict(enumerate(results[0][0])) == pytest.approx(expected)
    assert list(results[1][0]) == results[0][0]
    assert paid == [prod(sizes)] * 2
