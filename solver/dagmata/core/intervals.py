"""Amounts that are known only between two bounds."""

import math
from dataclasses import dataclass
from fractions import Fraction

from dagmata.core.numbers import rounded, rounded_text, short_text

ZERO = Fraction(0)

_DIGITS = 12


@dataclass(frozen=True)
class Interval:
    """From ``low`` to ``high``, both included; ``high`` is None if no upper bound is known.

    >>> half = Interval(Fraction(1, 2), Fraction(1, 2))
    >>> half.is_exact, 1 in half, 1 in Interval(Fraction(0), None)
    (True, False, True)
    """

    low: Fraction
    high: Fraction | None

    @staticmethod
    def exactly(number: Fraction) -> "Interval":
        return Interval(number, number)

    def __contains__(self, number: Fraction | float) -> bool:
        return self.low <= number and (self.high is None or number <= self.high)

    def __bool__(self) -> bool:
        if not self.low and self.high != 0:
            raise TypeError("it is not known whether this amount is 0; test low or high")
        return bool(self.low)

    def __add__(self, other: "Interval") -> "Interval":
        high = None if self.high is None or other.high is None else self.high + other.high
        return Interval(self.low + other.low, high)

    def __and__(self, other: "Interval") -> "Interval":
        """Return what two intervals for the same amount say together."""
        highs = (high for high in (self.high, other.high) if high is not None)
        return Interval(max(self.low, other.low), min(highs, default=None))

    @property
    def least(self) -> Fraction | int:
        """``low``, as an integer if it is whole, as for a count."""
        return _whole(self.low)

    @property
    def most(self) -> Fraction | int | None:
        """``high``, as an integer if it is whole."""
        return None if self.high is None else _whole(self.high)

    @property
    def is_exact(self) -> bool:
        return self.low == self.high

    @property
    def middle(self) -> Fraction:
        return self.low if self.high is None else (self.low + self.high) / 2

    @property
    def width(self) -> Fraction | float:
        return math.inf if self.high is None else self.high - self.low

    def is_within(self, tolerance: Fraction | float) -> bool:
        """Return whether the width is at most this share of the upper bound."""
        return self.high is not None and self.width <= Fraction(tolerance) * self.high

    def times(self, factor: Fraction) -> "Interval":
        return Interval(self.low * factor, None if self.high is None else self.high * factor)

    def shortened(self) -> "Interval":
        """Return the interval with its ends rounded outward to 64 bits, unless it is exact."""
        if self.is_exact:
            return self
        return Interval(rounded(self.low, False), self.high and rounded(self.high, True))

    def text(self) -> str:
        """Say it in words, with the ends rounded outward.

        >>> Interval(Fraction(1, 3), Fraction(2, 3)).text()
        'between 0.333333333333 and 0.666666666667'
        """
        if self.is_exact:
            text = short_text(self.low)
            return f"about {text[1:]}" if text.startswith("~") else f"exactly {text}"
        low = rounded_text(self.low, False, _DIGITS)
        if self.high is None:
            return f"at least {low}"
        return f"between {low} and {rounded_text(self.high, True, _DIGITS)}"


def _whole(number: Fraction) -> Fraction | int:
    return number.numerator if number.denominator == 1 else number


Bounds = Interval

NOTHING = Interval(ZERO, ZERO)
ANYTHING = Interval(ZERO, None)
