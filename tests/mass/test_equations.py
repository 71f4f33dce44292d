from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dagmata.core.limits import Budget
from dagmata.mass.equations import DivergesError, bound_sums

TERMS = st.tuples(
    st.integers(1, 12).map(lambda n: Fraction(n, 16)), st.lists(st.integers(0, 2), max_size=3)
)


def bounds_of(function, steps):
    budget = Budget()
    return bound_sums([(function, 0)], budget.part(steps), budget)[0]


def iterated(system, rounds):
    values = [0.0] * len(system)
    for _ in range(rounds):
        for index, terms in enumerate(system):
            total = 0.0
            for factor, unknowns in terms:
                for unknown in unknowns:
                    factor = factor * values[unknown]
                total += factor
            values[index] = min(total, 1e50)
    return values[0]


@given(st.lists(st.lists(TERMS, max_size=4), min_size=3, max_size=3))
def test_bounds_agree_with_plain_iteration(system):
    def unknown(index):
        return ((factor, [(unknown, i) for i in unknowns]) for factor, unknowns in system[index])

    early, late = iterated(system, 1500), iterated(system, 3000)
    try:
        bounds = bounds_of(unknown, 1000)
    except DivergesError:
        assert late > 1e20 or late > early + 1e-3
        return
    assert late <= bounds.high * (1 + 1e-12)
    assert bounds.low <= late + 2 * (late - early) + 1e-9
    assert bounds.is_within(1e-9)


def test_what_the_budget_leaves_out_has_no_upper_bound():
    def halves(n):
        return [(Fraction(1, 2), []), (Fraction(1, 2), [(halves, n + 1)])]

    bounds = bounds_of(halves, 60)
    assert 0.999 < bounds.low < 1
    assert bounds.high is None


def test_a_system_too_large_for_dense_algebra_is_still_bounded():
    size = 2600

    def trees(state):
        yield Fraction(1, 4), [(trees, (state + 1) % size), (trees, state * 7 % size)]
        yield Fraction(3, 4), []

    bounds = bounds_of(trees, 10**6)
    assert 1 in bounds
    assert bounds.is_within(1e-9)


@pytest.mark.parametrize("size", [100, 600])
def test_unknowns_whose_first_terms_are_negligible_are_still_bounded(size):
    def trees(state):
        # Each unknown is 1, but all that most of them have without the others is next to nothing.
        leaf = Fraction(1, 10**200) if state % 4 else Fraction(9, 10)
        yield leaf, []
        yield (1 - leaf) * Fraction(9, 10), [(trees, (state + 1) % size)]
        yield (1 - leaf) / 10, [(trees, (state + 1) % size), (trees, (state * 7 + 3) % size)]

    bounds = bounds_of(trees, 10**6)
    assert 1 in bounds
    assert bounds.is_within(1e-9)
