"""Long exact numbers in a few digits, rounded so that a bound stays a bound."""

from decimal import (
    MAX_EMAX,
    MIN_EMIN,
    ROUND_CEILING,
    ROUND_FLOOR,
    ROUND_HALF_EVEN,
    Context,
    Decimal,
)
from fractions import Fraction

from dagmata.exact import exact_text

_MODES = {True: ROUND_CEILING, False: ROUND_FLOOR, None: ROUND_HALF_EVEN}


def rounded_text(number: Fraction | int, up: bool | None = None, digits: int = 6) -> str:
    """Write a few digits of a number of any size: the nearest, or rounded up or down.

    >>> rounded_text(Fraction(2, 3)), rounded_text(Fraction(2, 3), up=False), rounded_text(7**999)
    ('0.666667', '0.666666', '1.79037e+844')
    """
    context = Context(digits, _MODES[up], MIN_EMIN, MAX_EMAX)
    # Decimal reads digits far faster than it converts a long integer.
    top, bottom = (Decimal(exact_text(part)) for part in number.as_integer_ratio())
    return f"{context.divide(top, bottom):g}"
