"""Numbers of any size, as people read them."""

import math
from decimal import MAX_EMAX, MAX_PREC, Context, Decimal
from fractions import Fraction
from functools import cache

from dagmata.deadline import Deadline
from dagmata.exact import exact_text
from dagmata.language.rounding import rounded_text

_LONGEST_EXACT = 40
_QUICK_BITS = 4096


def weight_text(log_weight: float) -> str:
    """Write a weight to six digits from its logarithm, however far outside the range of floats.

    >>> weight_text(math.log(0.25)), weight_text(-2000.0), weight_text(-math.inf)
    ('0.25', '2.57654e-869', '0')
    >>> weight_text(math.log(0.125)), weight_text(-1000)
    ('0.125', '5.07596e-435')
    """
    if abs(log_weight) < 700 or math.isinf(log_weight):
        return f"{math.exp(log_weight):.6g}"
    exponent, fraction = divmod(Decimal(log_weight) / Decimal(10).ln(), 1)
    digits, carry = f"{10 ** float(fraction):.5e}".split("e")
    return f"{digits}e{int(exponent) + int(carry)}"


def exact_text_by(number: Fraction | int, deadline: Deadline) -> str:
    """Write as `exact_text` does, by halves: millions of digits take seconds, and can be given up.

    >>> exact_text_by(Fraction(7**9000, 3), Deadline()) == exact_text(Fraction(7**9000, 3))
    True
    """
    if max(number.numerator, number.denominator).bit_length() <= _QUICK_BITS:
        return exact_text(number)
    exactly = Context(MAX_PREC, Emax=MAX_EMAX)
    power_of_two = cache(lambda bits: exactly.power(2, bits))

    def decimal(value: int, bits: int) -> Decimal:
        if bits <= _QUICK_BITS:
            return Decimal(value)
        half = bits // 2
        high, low = decimal(value >> half, bits - half), decimal(value & ((1 << half) - 1), half)
        deadline.check()
        return exactly.fma(high, power_of_two(half), low)

    top, bottom = (decimal(part, part.bit_length()) for part in number.as_integer_ratio())
    return str(top) if bottom == 1 else f"{top}/{bottom}"


def short_text(number: Fraction | int, up: bool | None = None) -> str:
    """Write a number exactly if that is short, else rounded; ``~`` marks the nearest rounding."""
    if max(number.numerator, number.denominator).bit_length() < 4 * _LONGEST_EXACT:
        text = exact_text(number)
        if len(text) <= _LONGEST_EXACT:
            return text
    return "~" * (up is None) + rounded_text(number, up)


def table_lines(rows: list[tuple[str, ...]]) -> list[str]:
    """Set rows in right-aligned columns. A very long cell sticks out instead of widening one."""
    widths = [
        max(len(cell) for cell in column if len(cell) <= _LONGEST_EXACT)
        for column in zip(*rows, strict=True)
    ]
    return ["  ".join(map(str.rjust, row, widths)) for row in rows]
