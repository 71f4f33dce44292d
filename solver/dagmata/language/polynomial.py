"""Sparse polynomials with exact coefficients, which stand in for numbers as weights."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import groupby
from math import gcd, lcm, prod
from typing import Union

from dagmata.core.errors import TooCostlyError
from dagmata.core.numbers import exact_text

Monomial = tuple[int, ...]
"""The numbers of the variables in ascending order, each as often as its exponent says."""

Rational = Fraction | int
Expression = Union["Polynomial", Fraction, int]

MAX_TERMS = 500_000


class Polynomial:
    """A map from monomials to non-zero coefficients. Treat it as immutable.

    >>> x, y = Polynomial.variable(0), Polynomial.variable(1)
    >>> print(((x + 1) * y * y).text(["x", "y"]))
    y^2 + x*y^2
    >>> (x * y + 2).at([3, Fraction(1, 2)])
    Fraction(7, 2)
    """

    __slots__ = ("terms",)

    def __init__(self, terms: Mapping[Monomial, Rational]) -> None:
        if len(terms) > MAX_TERMS:
            raise TooCostlyError(f"the polynomial has more than {MAX_TERMS:,} terms")
        self.terms = terms

    @staticmethod
    def variable(number: int) -> "Polynomial":
        """Return the polynomial that is one variable."""
        return Polynomial({(number,): 1})

    @staticmethod
    def of(value: Expression) -> "Polynomial":
        """Return a number as a constant polynomial, and a polynomial as it is."""
        return value if isinstance(value, Polynomial) else Polynomial({(): value} if value else {})

    @staticmethod
    def sum(values: Iterable[Expression]) -> "Polynomial":
        """Add many values, in time linear in their terms."""
        terms: dict[Monomial, Rational] = {}
        for value in values:
            for monomial, coefficient in Polynomial.of(value).terms.items():
                terms[monomial] = terms.get(monomial, 0) + coefficient
        return Polynomial({monomial: total for monomial, total in terms.items() if total})

    @property
    def degree(self) -> int:
        """The most factors in one term."""
        return max(map(len, self.terms), default=0)

    @property
    def degrees(self) -> dict[int, int]:
        """The highest exponent of each variable that occurs."""
        return dict(sorted({power for monomial in self.terms for power in powers(monomial)}))

    @property
    def constant(self) -> Fraction:
        """The term without a variable."""
        return Fraction(self.terms.get((), 0))

    @property
    def denominator(self) -> int:
        """The least number that makes every coefficient whole."""
        return lcm(*(coefficient.denominator for coefficient in self.terms.values()))

    def at(self, values: Sequence[Expression] | Mapping[int, Expression]) -> Expression:
        """Substitute a value for each variable. Numbers alone give a number."""
        known: dict[tuple[int, int], Expression] = {}
        numbers: dict[int, int] = {}
        rest = []
        for monomial, coefficient in self.terms.items():
            # Fractions would reduce at every step, which costs far more than the products.
            top, bottom = coefficient.numerator, coefficient.denominator
            symbolic = None
            for power in powers(monomial):
                factor = known.get(power)
                if factor is None:
                    factor = known[power] = values[power[0]] ** power[1]
                if isinstance(factor, Polynomial):
                    symbolic = factor if symbolic is None else symbolic * factor
                else:
                    top *= factor.numerator
                    bottom *= factor.denominator
            if symbolic is None:
                numbers[bottom] = numbers.get(bottom, 0) + top
            else:
                rest.append(symbolic * Fraction(top, bottom))
        # In ascending order one denominator mostly divides the next, which makes each step cheap.
        total, scale = 0, 1
        for bottom in sorted(numbers):
            shared = gcd(scale, bottom)
            total = total * (bottom // shared) + numbers[bottom] * (scale // shared)
            scale *= bottom // shared
        number = Fraction(total, scale)
        return Polynomial.sum([number, *rest]) if rest else number

    def text(self, names: Sequence[str] | Mapping[int, str]) -> str:
        """Write the polynomial, lowest degree first, with a name for each variable."""
        terms = []
        for monomial in sorted(self.terms, key=lambda monomial: (len(monomial), monomial)):
            factors = [names[v] + (f"^{n}" if n > 1 else "") for v, n in powers(monomial)]
            if self.terms[monomial] != 1 or not factors:
                factors.insert(0, exact_text(self.terms[monomial]))
            terms.append("*".join(factors))
        return " + ".join(terms).replace("+ -", "- ") or "0"

    def __add__(self, other: Expression) -> "Polynomial":
        return Polynomial.sum((self, other)) if other else self

    __radd__ = __add__

    def __mul__(self, other: Expression) -> "Polynomial":
        if not isinstance(other, Polynomial):
            if other == 1:
                return self
            return Polynomial({m: c * other for m, c in self.terms.items()} if other else {})
        terms: dict[Monomial, Rational] = {}
        for right, factor in other.terms.items():
            for left, coefficient in self.terms.items():
                monomial = tuple(sorted(left + right))
                terms[monomial] = terms.get(monomial, 0) + coefficient * factor
        return Polynomial({monomial: total for monomial, total in terms.items() if total})

    __rmul__ = __mul__

    def __pow__(self, exponent: int) -> "Polynomial":
        if len(self.terms) == 1:
            [(monomial, coefficient)] = self.terms.items()
            return Polynomial({tuple(sorted(monomial * exponent)): coefficient**exponent})
        return prod([self] * exponent, start=Polynomial.of(1))

    def __floordiv__(self, divisor: int) -> "Polynomial":
        return Polynomial({m: coefficient // divisor for m, coefficient in self.terms.items()})

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Polynomial | Fraction | int):
            return NotImplemented
        return self.terms == Polynomial.of(other).terms

    def __hash__(self) -> int:
        return hash(frozenset(self.terms.items())) if self.degree else hash(self.constant)

    def __repr__(self) -> str:
        return f"Polynomial({self.terms!r})"


def constant_of(value: Expression) -> Fraction:
    """Return a value that has no variable as a fraction."""
    if type(value) is Fraction:
        return value
    return value.constant if isinstance(value, Polynomial) else Fraction(value)


def bits_of(value: Expression) -> int:
    """Return the length of the longest numerator or denominator in a value."""
    if isinstance(value, Polynomial):
        return max(map(bits_of, value.terms.values()), default=0)
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def powers(monomial: Monomial) -> Iterator[tuple[int, int]]:
    """Yield each variable of a monomial with its exponent."""
    return ((variable, len(list(copies))) for variable, copies in groupby(monomial))
