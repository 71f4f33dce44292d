"""Numbers of any size: reading them within limits, rounding them, and writing them."""

import math
import re
from decimal import (
    MAX_EMAX,
    MAX_PREC,
    MIN_EMIN,
    ROUND_CEILING,
    ROUND_FLOOR,
    ROUND_HALF_EVEN,
    Context,
    Decimal,
)
from fractions import Fraction
from functools import cache

from dagmata.core.errors import InputError

Number = Fraction | int | float | str

MAX_DIGITS = 100_000
"""The most characters in a number, and the largest size of its exponent."""

SECONDS_PER_WRITTEN_BIT = 1e-7
"""About what `exact_text` takes on a number of millions of digits."""

LONGEST_EXACT = 40
"""The most characters in a number that people are shown in full."""

_RATIONAL = int, Fraction
_SHORT_BITS = 4096
_UNROUNDED = Context(prec=MAX_PREC, Emax=MAX_EMAX)

_DECIMAL = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE]([-+]?[0-9]+))?"
_RATIO = re.compile(rf"([-+]?{_DECIMAL})(?:\s*/\s*({_DECIMAL}))?")


def to_fraction(number: Number) -> Fraction:
    """Read ``1/3``, ``0.1`` or ``1e-9`` exactly. A float counts as the decimal that it prints as.

    >>> to_fraction("1e-2"), to_fraction(0.1)
    (Fraction(1, 100), Fraction(1, 10))
    """
    if isinstance(number, _RATIONAL):
        return Fraction(number)
    text = str(number).strip()
    if len(text) > MAX_DIGITS:
        raise InputError(f"a number has more than {MAX_DIGITS:,} characters")
    match = _RATIO.fullmatch(text)
    if match is None:
        raise InputError(f"{text[:40]!r} is not a number; write it like 1/3, 0.25 or 1e-9")
    top, top_exponent, bottom, bottom_exponent = match.groups()
    for power in top_exponent, bottom_exponent:
        if power and abs(float(power)) > MAX_DIGITS:
            raise InputError(f"the exponent of {text[:40]} is past the limit of {MAX_DIGITS:,}")
    # Decimal has no cap on digits, unlike int().
    a, b = Decimal(top).as_integer_ratio()
    c, d = Decimal(bottom).as_integer_ratio() if bottom else (1, 1)
    if not c:
        raise InputError(f"{text[:40]} divides by zero")
    return Fraction(a * d, b * c)


def exact_text(number: Fraction | int) -> str:
    """Write ``24`` or ``1/8``, also past the 4,300 digits at which ``str`` refuses."""
    top, bottom = number.as_integer_ratio()
    return str(_decimal(top)) if bottom == 1 else f"{_decimal(top)!s}/{_decimal(bottom)!s}"


def _decimal(whole: int) -> Decimal:
    """Convert by halves: `Decimal` converts in quadratic time, but multiplies in nearly linear."""
    if whole.bit_length() <= _SHORT_BITS:
        return Decimal(whole)
    half = 1 << (whole.bit_length() - 1).bit_length() - 1
    high, low = _decimal(whole >> half), _decimal(whole & (1 << half) - 1)
    return _UNROUNDED.fma(high, _two_to_the(half), low)


@cache
def _two_to_the(exponent: int) -> Decimal:
    return _UNROUNDED.power(2, exponent)


def log_of(number: Fraction | int) -> float:
    """Return the natural logarithm of a number that may lie outside the range of floats."""
    top, bottom = number.as_integer_ratio()
    return math.log(top) - math.log(bottom) if top else -math.inf


_MODES = {True: ROUND_CEILING, False: ROUND_FLOOR, None: ROUND_HALF_EVEN}


def rounded_text(number: Fraction | int, up: bool | None = None, digits: int = 6) -> str:
    """Write a few digits of a number of any size: the nearest, or rounded up or down.

    >>> rounded_text(Fraction(2, 3)), rounded_text(Fraction(2, 3), up=False), rounded_text(7**999)
    ('0.666667', '0.666666', '1.79037e+844')
    """
    return f"{_significant(number, up, digits):g}"


def _significant(number: Fraction | int, up: bool | None, digits: int) -> Decimal:
    top, bottom = map(_decimal, number.as_integer_ratio())
    return Context(digits, _MODES[up], MIN_EMIN, MAX_EMAX).divide(top, bottom)


def nearest_decimal(number: Fraction, digits: int) -> Fraction:
    """Round to so many significant decimal digits.

    >>> nearest_decimal(Fraction(2, 3), 2)
    Fraction(67, 100)
    """
    return Fraction(_significant(number, None, digits))


def nearest_ratio(number: Fraction | float, digits: int) -> Fraction:
    """Round a positive number to a ratio whose smaller part has about so many digits.

    >>> nearest_ratio(3.1416, 1), nearest_ratio(0.0010001, 1)
    (Fraction(22, 7), Fraction(10, 9999))
    """
    if number < 1:
        return 1 / nearest_ratio(1 / number, digits)
    return Fraction(number).limit_denominator(10**digits)


def rounded(number: Fraction, up: bool, bits: int = 64) -> Fraction:
    """Round to so many significant bits, unless the number is short already."""
    top, bottom = number.numerator.bit_length(), number.denominator.bit_length()
    if top + bottom <= 2 * bits:
        return number
    unit = Fraction(2) ** (top - bottom - bits)
    return (-(-number // unit) if up else number // unit) * unit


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
    if max(number.numerator, number.denominator).bit_length() < 4 * LONGEST_EXACT:
        text = exact_text(number)
        if len(text) <= LONGEST_EXACT:
            return text
    return "~" * (up is None) + rounded_text(number, up)


def ratio_or_decimal_text(number: Fraction) -> str:
    """Write as `short_text` does, but a decimal of many places as a decimal.

    >>> ratio_or_decimal_text(Fraction(1, 4)), ratio_or_decimal_text(Fraction("0.12345"))
    ('1/4', '0.12345')
    """
    decimal = _significant(number, None, 15)
    return f"{decimal:g}" if number.denominator > 1000 and decimal == number else short_text(number)
