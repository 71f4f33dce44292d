from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dagmata.backends.cones import LARGE, ConeSolver, value_of
from dagmata.core.limits import Budget

ROWS = st.lists(st.dictionaries(st.integers(0, 2), st.integers(-1, 1)), min_size=1, max_size=4)
# With coefficients from -1 to 1, every extreme ray has coordinates from -2 to 2.
GRID = list(product(range(-2, 3), repeat=3))
PADDINGS = pytest.mark.parametrize("padding", [[], [{}] * LARGE], ids=["z3", "highs"])


@PADDINGS
@settings(max_examples=30)
@given(rows=ROWS, wanted=ROWS)
def test_the_widest_point_is_positive_wherever_any_point_is(padding, rows, wanted):
    inside = [point for point in GRID if all(value_of(row, point) >= 0 for row in rows + wanted)]
    found = ConeSolver().widest_point(3, rows + padding, wanted, Budget())
    assert all(value_of(row, found) >= 0 for row in rows + wanted)
    for row in wanted:
        assert (value_of(row, found) > 0) == any(value_of(row, point) > 0 for point in inside)


@PADDINGS
@settings(max_examples=30)
@given(rows=ROWS, strict=ROWS.map(lambda rows: rows[0]))
def test_a_cheap_point_is_found_if_there_is_one(padding, rows, strict):
    def fits(point):
        signs = min(point) >= 0 and value_of(strict, point) > 0
        return signs and all(value_of(row, point) >= 0 for row in rows)

    found = ConeSolver().cheap_point([1, 2, 3], rows + padding, [strict], Budget())
    assert fits(found) if found else not any(map(fits, GRID))
