from collections import Counter
from decimal import Decimal
from fractions import Fraction
from math import prod

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dagmata import TooCostlyError
from dagmata.core.limits import Budget
from dagmata.core.numbers import exact_text
from dagmata.runs import long_numbers

fractions = st.builds(Fraction, st.integers(0, 60) | st.integers(0, 2**200), st.integers(1, 60))


@given(st.dictionaries(fractions, st.integers(1, 30), max_size=5), fractions)
def test_small_steps_give_what_fractions_do(factors, other):
    expected = prod((factor**exponent for factor, exponent in factors.items()), start=Fraction(1))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(long_numbers, "_SHORT_BITS", 8)
        patch.setattr(long_numbers, "_BIT_PAIRS_AT_ONCE", 4000)
        found = long_numbers.fraction_product(list(Counter(factors).elements()), Budget())
        sign = long_numbers.compare(Budget(), found, other)
    assert type(found) is Fraction
    assert found.as_integer_ratio() == expected.as_integer_ratio()
    assert (sign > 0, sign < 0) == (expected > other, expected < other)


@given(st.integers(-9, 9), st.integers(0, 12_000), st.integers(-5, 5))
def test_long_numbers_are_written_in_full(base, exponent, offset):
    number = base**exponent + offset
    assert exact_text(number) == str(Decimal(number))


def test_a_product_too_long_to_hold_is_refused_before_it_is_made():
    for factor in Fraction(10**400), Fraction(1, 10**400):
        with pytest.raises(TooCostlyError, match="digits"):
            long_numbers.fraction_product([factor] * 100_000, Budget())
