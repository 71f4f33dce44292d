"""Exact irrational weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import gcd, lcm

from dagmata.core.numbers import rounded_text
from dagmata.language.polynomial import Polynomial, constant_of


@dataclass(frozen=True)
class Algebraic:
    """The only root between ``low`` and ``high`` of a polynomial, given from its constant up.

    >>> print(Algebraic.root([-2, 0, 1], Fraction(1), Fraction(2)) * Fraction(1, 2))
    0.707106781187 (a root of -1 + 2*x^2)
    """

    coefficients: tuple[int, ...]
    low: Fraction
    high: Fraction

    @staticmethod
    def root(coefficients: Sequence[Fraction | int], low: Fraction, high: Fraction) -> "Algebraic":
        """Return a positive simple root, with its interval narrowed to 30 digits."""
        scale = lcm(*(coefficient.denominator for coefficient in coefficients))
        whole = [int(coefficient * scale) for coefficient in coefficients]
        common = gcd(*whole) * (1 if whole[-1] > 0 else -1)
        whole = [coefficient // common for coefficient in whole]
        rises = _is_positive(whole, high)
        while (high - low) * 10**30 > low:
            middle = (low + high) / 2
            low, high = (low, middle) if _is_positive(whole, middle) == rises else (middle, high)
        return Algebraic(tuple(whole), low, high)

    def polynomial(self, variable: int = 0) -> Polynomial:
        """Return the polynomial, in the variable of that number."""
        return Polynomial({(variable,) * n: c for n, c in enumerate(self.coefficients) if c})

    def __mul__(self, factor: Fraction) -> "Algebraic":
        scaled = [coefficient / factor**n for n, coefficient in enumerate(self.coefficients)]
        return Algebraic.root(scaled, self.low * factor, self.high * factor)

    def __float__(self) -> float:
        return float(self.low)

    def __str__(self) -> str:
        text = self.polynomial().text(["x"])
        if len(text) > 80:
            text = f"a polynomial of degree {len(self.coefficients) - 1}"
        return f"{rounded_text(self.low, digits=12)} (a root of {text})"


Real = Fraction | Algebraic


def rising_root(polynomial: Polynomial, low: Fraction, high: Fraction | None) -> Real | None:
    """Return the positive root from ``low`` to ``high``, if any, without factoring.

    The polynomial has one variable, and no negative coefficient but its constant.

    >>> x = Polynomial.variable(0)
    >>> rising_root(x**2 * 9 + -4, Fraction(0), None), rising_root(x + -2, Fraction(0), Fraction(1))
    (Fraction(2, 3), None)
    """
    coefficients: list[Fraction | int] = [0] * (polynomial.degree + 1)
    for monomial, coefficient in polynomial.terms.items():
        coefficients[len(monomial)] = coefficient
    [variable] = polynomial.degrees

    def value(point: Fraction) -> Fraction:
        return constant_of(polynomial.at({variable: point}))

    if high is None:
        high = low + 1
        while value(high) < 0:
            high *= 2
    if value(low) >= 0 or value(high) <= 0:
        return next((end for end in (low, high) if end and not value(end)), None)
    root = Algebraic.root(coefficients, low, high)
    fractions = root.low, root.low.limit_denominator(10**12)
    return next((x for x in fractions if root.low <= x < root.high and not value(x)), root)


def _is_positive(coefficients: Sequence[int], point: Fraction) -> bool:
    value, scale = 0, 1
    for coefficient in reversed(coefficients):
        value = value * point.numerator + coefficient * scale
        scale *= point.denominator
    return value > 0
