"""Numbers of any size, as people read them."""

import math
from decimal import Decimal
from fractions import Fraction

from dagmata.core.numbers import exact_text, rounded_text

_LONGEST_EXACT = 40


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
