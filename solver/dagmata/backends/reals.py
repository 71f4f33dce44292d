"""z3 on polynomials over the reals, whose solutions may be algebraic numbers."""

import os
import pickle
import subprocess
import sys
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import z3

from dagmata.backends.smt import SmtSolver
from dagmata.core.errors import OutOfTimeError, TooCostlyError
from dagmata.core.limits import Budget
from dagmata.core.workers import end_with_parent
from dagmata_encodings.weights_smt import highest_power

_HIGH_POWER = 128
"""From this degree on, z3 can factor for seconds without looking at the clock or at Ctrl-C."""

_LONG_SCRIPT = 50_000
"""It can also do so at any degree, on a nonlinear script of this many characters."""

_LONGEST_WAIT = 10**6
"""Waiting for a process overflows at a few times as many seconds."""


class Root(NamedTuple):
    """The only root, between ``low`` and ``high``, of a polynomial given from its constant up."""

    coefficients: tuple[Fraction, ...]
    low: Fraction
    high: Fraction


def solve_reals(script: str, names: Iterable[str], budget: Budget) -> list[Fraction | Root] | None:
    """Return the named constants' values, or None if the script is unsatisfiable.

    >>> [root] = solve_reals("(declare-const x Real) (assert (= (* x x) 2))", ["x"], Budget())
    >>> [int(coefficient) for coefficient in root.coefficients]
    [-2, 0, 1]
    """
    budget.spend()
    is_long = len(script) >= _LONG_SCRIPT and not _is_linear(script)
    solve = _solve_in_child if is_long or highest_power(script) >= _HIGH_POWER else _solve
    return solve(script, list(names), budget)


def _is_linear(script: str) -> bool:
    return "\n(set-logic QF_LRA)" in "\n" + script


def _solve_in_child(script: str, names: list[str], budget: Budget) -> list[Fraction | Root] | None:
    """Solve in a process of its own, which can be ended at any moment."""
    seconds = budget.seconds_left if budget.seconds_left < _LONGEST_WAIT else None
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-c", f"from {__name__} import _serve; _serve()"],
            input=pickle.dumps((script, names, seconds, budget.steps_left, os.getpid())),
            capture_output=True,
            timeout=seconds,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise budget.out_of_time() from None
    if child.returncode:
        cause = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise TooCostlyError(f"z3 stopped with status {child.returncode}: {cause}")
    reply: tuple[list[Fraction | Root] | TooCostlyError | None, int] = pickle.loads(child.stdout)
    outcome, steps = reply
    budget.spend(steps)
    if isinstance(outcome, TooCostlyError):
        raise budget.out_of_time() if isinstance(outcome, OutOfTimeError) else outcome
    return outcome


def _serve() -> None:
    script, names, seconds, steps, parent = pickle.load(sys.stdin.buffer)
    end_with_parent(parent)
    budget = Budget(seconds).part(steps)
    try:
        outcome: object = _solve(script, names, budget)
    except TooCostlyError as error:
        outcome = error
    pickle.dump((outcome, budget.spent), sys.stdout.buffer)


def _solve(script: str, names: list[str], budget: Budget) -> list[Fraction | Root] | None:
    solver = SmtSolver(script, "QF_LRA" if _is_linear(script) else "QF_NRA")
    if not solver.check(budget):
        return None
    model = solver.model()
    return [_number(model.eval(z3.Real(name, model.ctx), model_completion=True)) for name in names]


def _number(term: Any) -> Fraction | Root:
    # z3 leaves arithmetic on roots of a degree above 64 undone unless it is told otherwise.
    value = z3.simplify(term, max_degree=1_000_000)
    if z3.is_algebraic_value(value):
        low, high = (
            _rational(z3.RatNumRef(end(value.ctx_ref(), value.as_ast(), 20), value.ctx))
            for end in (z3.Z3_get_algebraic_number_lower, z3.Z3_get_algebraic_number_upper)
        )
        return Root(tuple(map(_rational, value.poly())), low, high)
    if not z3.is_rational_value(value):
        raise TooCostlyError("z3 found a solution but did not reduce it to numbers")
    return _rational(value)


def _rational(value: Any) -> Fraction:
    # Decimal has no cap on digits, unlike int().
    top, _, bottom = value.as_string().partition("/")
    return Fraction(int(Decimal(top)), int(Decimal(bottom or 1)))
