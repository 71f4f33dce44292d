"""z3 on polynomials over the reals, whose solutions may be algebraic numbers."""

from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import z3

from dagmata.backends.smt import SmtSolver
from dagmata.deadline import Deadline
from dagmata.errors import TooCostlyError


class Root(NamedTuple):
    """The only root, between ``low`` and ``high``, of a polynomial given from its constant up."""

    coefficients: tuple[Fraction, ...]
    low: Fraction
    high: Fraction


def solve_reals(
    script: str, names: Iterable[str], deadline: Deadline
) -> list[Fraction | Root] | None:
    """Return the named constants' values, or None if the script is unsatisfiable.

    >>> [root] = solve_reals("(declare-const x Real) (assert (= (* x x) 2))", ["x"], Deadline())
    >>> [int(coefficient) for coefficient in root.coefficients]
    [-2, 0, 1]
    """
    solver = SmtSolver(script, "QF_LRA" if "\n(set-logic QF_LRA)" in "\n" + script else "QF_NRA")
    if not solver.check(deadline):
        return None
    model = solver.model()
    return [_number(model.eval(z3.Real(name, model.ctx), model_completion=True)) for name in names]


def _number(term: Any) -> Fraction | Root:
    # z3 leaves arithmetic on roots of a degree above 64 undone unless it is told otherwise.
    value = z3.simplify(term, max_degree=1_000_000)
    if z3.is_algebraic_value(value):
        return _root(value)
    if not z3.is_rational_value(value):
        raise TooCostlyError("z3 found a solution but did not reduce it to numbers")
    return _rational(value)


def _rational(value: Any) -> Fraction:
    # Decimal has no cap on digits, unlike int().
    top, _, bottom = value.as_string().partition("/")
    return Fraction(int(Decimal(top)), int(Decimal(bottom or 1)))


def _root(value: Any) -> Root:
    low, high = (
        _rational(z3.RatNumRef(end(value.ctx_ref(), value.as_ast(), 20), value.ctx))
        for end in (z3.Z3_get_algebraic_number_lower, z3.Z3_get_algebraic_number_upper)
    )
    return Root(tuple(map(_rational, value.poly())), low, high)
