from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st

from dagmata.core.limits import Budget
from dagmata.runs.matching import assign

ranges = st.tuples(st.integers(0, 2), st.integers(0, 2)).map(lambda pair: (pair[0], sum(pair)))


@settings(max_examples=400)
@given(st.dictionaries(st.integers(0, 3), ranges), st.lists(st.integers(1, 15), max_size=5))
def test_a_matching_is_found_exactly_when_one_exists(bounds, domains):
    side = tuple((state, least, most) for state, (least, most) in bounds.items())
    choices = ([1 << state for state in bounds if domain >> state & 1] for domain in domains)
    valid = [
        list(chosen)
        for chosen in product(*choices)
        if all(least <= chosen.count(1 << state) <= most for state, least, most in side)
    ]
    assert assign(side, domains, Budget()) in (valid or [None])
