"""Exact arithmetic that keeps to a time limit, however long its numbers grow.

Python cannot be stopped inside one product, quotient or gcd, and on millions of digits each takes
seconds or minutes. So they are made here of pieces that each take a moment.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from math import gcd, log10, prod
from numbers import Rational
from typing import NamedTuple, cast

from dagmata.core.errors import TooCostlyError
from dagmata.core.limits import Budget
from dagmata.core.numbers import SECONDS_PER_WRITTEN_BIT

MAX_EXACT_DIGITS = 20_000_000

_SHORT_BITS = 1 << 15
_BIT_PAIRS_AT_ONCE = 1 << 35
_BIT_PAIRS_PER_STEP = 1 << 24

Powers = Mapping[int, int]
"""A product, as each base and its exponent."""


def require_holdable(bits: float) -> None:
    """Refuse numbers that are too long, before they are computed."""
    if (digits := bits * log10(2)) > MAX_EXACT_DIGITS:
        raise TooCostlyError(
            f"the exact answer needs numbers of up to {digits:,.0f} digits, and the limit is "
            f"{MAX_EXACT_DIGITS:,}; the log weight does not need them"
        )


def require_writable(numbers: Iterable[Fraction | int], budget: Budget) -> None:
    """Give up on results that there is no time left to write out."""
    budget.require(sum(map(length, numbers)) * SECONDS_PER_WRITTEN_BIT, "numbers of so many digits")


def length(number: Fraction | int) -> int:
    """Return the bits in a number's two terms."""
    return number.numerator.bit_length() + number.denominator.bit_length()


def bits_in(powers: Powers) -> int:
    """Bound the length of a product."""
    return sum((base - 1).bit_length() * exponent for base, exponent in powers.items())


def times(budget: Budget, a: int, b: int) -> int:
    """Multiply numbers from 0 up, by Karatsuba's method where one piece would be too long."""
    if (pairs := a.bit_length() * b.bit_length()) <= _BIT_PAIRS_AT_ONCE:
        budget.spend(1 + pairs // _BIT_PAIRS_PER_STEP)
        return a * b
    half = max(a.bit_length(), b.bit_length()) // 2
    mask = (1 << half) - 1
    a_high, a_low = a >> half, a & mask
    # One object on both sides lets Python square, which is twice as fast.
    b_high, b_low = (a_high, a_low) if a is b else (b >> half, b & mask)
    high, low = times(budget, a_high, b_high), times(budget, a_low, b_low)
    a_sum = a_high + a_low
    middle = times(budget, a_sum, a_sum if a is b else b_high + b_low) - high - low
    return (high << 2 * half) + (middle << half) + low


def product(powers: Powers, budget: Budget) -> int:
    """Multiply powers out as a balanced tree, with the factors of two as one shift."""
    bits = bits_in(powers)
    if bits <= _SHORT_BITS:
        return prod(base**exponent for base, exponent in powers.items())
    if powers.get(0):
        return 0
    require_holdable(bits)
    level, shift = [], 0
    for base, exponent in powers.items():
        twos = max(0, (base & -base).bit_length() - 1)
        shift += twos * exponent
        level.append(_power(base >> twos, exponent, budget))
    while len(level) > 1:
        pairs = zip(level[::2], level[1::2], strict=False)
        level = [times(budget, a, b) for a, b in pairs] + level[len(level) & ~1 :]
    return level[0] << shift


def _power(base: int, exponent: int, budget: Budget) -> int:
    result = 1
    for bit in f"{exponent:b}":
        result = times(budget, times(budget, result, result), base if bit == "1" else 1)
    return result


def quotient(numerator: int, denominator: Powers, budget: Budget) -> Fraction:
    """Return a fraction in lowest terms. A base that shares no factor costs only one division.

    >>> quotient(12, {2: 3, 5: 1}, Budget())
    Fraction(3, 10)
    """
    if not numerator or bits_in(denominator) <= _SHORT_BITS:
        return Fraction(numerator, product(denominator, budget) if numerator else 1)
    left: Counter[int] = Counter()
    for base, exponent in denominator.items():
        step = 1
        while exponent:
            factor = base**step
            common = gcd(_divided(numerator, factor, budget)[1], factor)
            if common == 1:
                break
            numerator = _divided(numerator, common, budget)[0]
            left[factor // common] += 1
            exponent -= step
            step = min(exponent, 2 * step, 1 + _SHORT_BITS // base.bit_length())
        left[base] += exponent
    return Fraction(cast(Rational, _LowestTerms(numerator, product(left, budget))))


@Rational.register
class _LowestTerms(NamedTuple):
    """`Fraction` copies any rational as it is, where two integers would cost it a gcd."""

    numerator: int
    denominator: int


def _divided(number: int, divisor: int, budget: Budget) -> tuple[int, int]:
    excess = max(0, number.bit_length() - divisor.bit_length())
    if (pairs := excess * divisor.bit_length()) <= _BIT_PAIRS_AT_ONCE or excess < 4:
        budget.spend(1 + pairs // _BIT_PAIRS_PER_STEP)
        return divmod(number, divisor)
    half = excess // 2
    high, rest = _divided(number >> half, divisor, budget)
    low, rest = _divided(rest << half | number & (1 << half) - 1, divisor, budget)
    return high << half | low, rest


def fraction_product(factors: Sequence[Fraction], budget: Budget) -> Fraction:
    """Multiply fractions."""
    above = Counter([factor.numerator for factor in factors])
    below = Counter([factor.denominator for factor in factors])
    require_holdable(bits_in(below))
    return quotient(product(above, budget), below, budget)


def compare(budget: Budget, a: Fraction, b: Fraction) -> int:
    """Return a number with the sign of ``a - b``, for fractions from 0 up."""
    if a.denominator == b.denominator:
        return a.numerator - b.numerator
    return times(budget, a.numerator, b.denominator) - times(budget, b.numerator, a.denominator)
