from fractions import Fraction

import numpy
from hypothesis import given
from hypothesis import strategies as st

from dagmata.core.elimination import eliminate
from dagmata.core.limits import Budget

ENTRIES = st.sampled_from([Fraction(n, 8) for n in (0, 0, 1, 2, 3, 5)])


@given(st.lists(st.lists(ENTRIES, min_size=6, max_size=6), min_size=4, max_size=4))
def test_elimination_solves_just_the_systems_that_contract(rows):
    sign, solved = eliminate({i: dict(enumerate(row)) for i, row in enumerate(rows)}, Budget())
    radius = max(abs(numpy.linalg.eigvals(numpy.array(rows, float)[:, :4])))
    assert (sign == 1) == (radius < 1 - 1e-6)
    for unknown, solution in solved.items():
        for key in (4, 5):
            through = sum(rows[unknown][other] * solved[other][key] for other in solved)
            assert solution[key] == rows[unknown][key] + through
