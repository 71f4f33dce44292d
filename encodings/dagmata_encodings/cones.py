"""Homogeneous linear inequalities over the rationals."""

from collections.abc import Iterable, Mapping
from fractions import Fraction

from dagmata_encodings.smtlib import number, total

Row = Mapping[int, int]
"""A linear form: a coefficient for each variable that it mentions."""


def linear_form(row: Row, prefix: str = "x") -> str:
    """Return the term of a row.

    >>> linear_form({0: 1, 2: -3})
    '(+ x0 (* (- 3) x2))'
    """
    terms = ((f"{prefix}{variable}", factor) for variable, factor in row.items() if factor)
    return total(name if factor == 1 else f"(* {number(factor)} {name})" for name, factor in terms)


def declarations(variables: Iterable[int]) -> str:
    """Return the declarations of the variables with these numbers."""
    return "".join(f"(declare-const x{variable} Real)\n" for variable in variables)


def cone(rows: Iterable[Row]) -> str:
    """Return the assertions that no row is negative.

    Opposite rows become one equation, which solvers eliminate far more quickly.

    >>> print(cone([{0: 2}, {0: -2}]))
    (assert (= (* 2 x0) 0))
    """
    relations: dict[str, str] = {}
    for row in rows:
        opposite = linear_form({variable: -factor for variable, factor in row.items()})
        if opposite in relations:
            relations[opposite] = "="
        else:
            relations.setdefault(linear_form(row), ">=")
    return "\n".join(f"(assert ({relation} {form} 0))" for form, relation in relations.items())


def positive(rows: Iterable[Row]) -> str:
    """Return the assertion that the sum of the rows is positive: in a cone, 1 or more."""
    return f"(assert (>= {total(map(linear_form, rows))} 1))"


def decode_point(variables: int, values: Mapping[str, Fraction]) -> list[Fraction]:
    """Return the value of each variable in a model."""
    return [values.get(f"x{variable}", Fraction(0)) for variable in range(variables)]
