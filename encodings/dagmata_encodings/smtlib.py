"""Terms of standard SMT-LIB 2, as text."""

from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction


def _fold(operator: str, terms: Iterable[str], neutral: str) -> str:
    # The standard requires at least two arguments.
    listed = list(terms)
    if len(listed) > 1:
        return f"({operator} {' '.join(listed)})"
    return listed[0] if listed else neutral


def all_of(terms: Iterable[str]) -> str:
    """Return the conjunction.

    >>> all_of([]), all_of(["a"]), all_of(["a", "b"])
    ('true', 'a', '(and a b)')
    """
    return _fold("and", terms, "true")


def any_of(terms: Iterable[str]) -> str:
    """Return the disjunction."""
    return _fold("or", terms, "false")


def total(terms: Iterable[str], zero: str = "0") -> str:
    """Return the sum."""
    return _fold("+", terms, zero)


def product(terms: Iterable[str], one: str = "1") -> str:
    """Return the product."""
    return _fold("*", terms, one)


def number(value: Fraction | int) -> str:
    """Return an exact constant of any length.

    >>> number(3), number(Fraction(-1, 3))
    ('3', '(- (/ 1 3))')
    """
    top = Decimal(abs(value.numerator))
    size = str(top) if value.denominator == 1 else f"(/ {top} {Decimal(value.denominator)})"
    return f"(- {size})" if value < 0 else size


def comment(text: str) -> str:
    """Return one comment line, whatever line breaks the text holds."""
    return "; " + text.encode("unicode_escape").decode() if not text.isprintable() else "; " + text
