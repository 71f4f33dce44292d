"""z3, driven by SMT-LIB text from the encodings package."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

import z3

from dagmata.core.errors import TooCostlyError
from dagmata.core.limits import Budget
from dagmata.core.numbers import to_fraction

_NO_LIMIT = 2**32 - 1
_UNITS_PER_STEP = 100
_NONLINEAR_UNITS_PER_STEP = 5
"""z3 counts its work in units of its own, the same on every run."""


def new_context() -> Any:
    """Return a z3 context, which takes about a millisecond and must stay on one thread."""
    return z3.Context()


class SmtSolver:
    """An incremental z3 solver. ``logic`` picks z3's solver for that logic, such as ``QF_NRA``.

    The terms that a context has seen change the order of z3's search. So each solver has a new
    one, unless the solvers of one question share a ``context``.

    >>> solver = SmtSolver("(declare-const x Real) (assert (= (* 3 x) 1))")
    >>> solver.check(Budget()), solver.values()
    (True, {'x': Fraction(1, 3)})
    """

    def __init__(self, script: str = "", logic: str | None = None, context: Any = None) -> None:
        context = context or new_context()
        self._units_per_step = _UNITS_PER_STEP
        if logic == "QF_NRA":
            # z3's own choice for this logic gives several methods a slice of time each.
            self._solver = z3.Tactic("qfnra-nlsat", context).solver()
            self._units_per_step = _NONLINEAR_UNITS_PER_STEP
        else:
            self._solver = z3.SolverFor(logic, context) if logic else z3.SimpleSolver(context)
        self.add(script)

    @classmethod
    def for_integers(cls, script: str) -> "SmtSolver":
        """Return a solver for hard linear problems over the integers."""
        solver = cls(script)
        # z3's newer arithmetic can spend half a minute on these without looking at the clock.
        solver._solver.set("arith.solver", 2)
        return solver

    def add(self, script: str) -> None:
        """Add declarations and assertions."""
        self._solver.from_string(script)

    @contextmanager
    def scope(self) -> Iterator[None]:
        """Take back, at the end of the block, the assertions added inside it."""
        self._solver.push()
        try:
            yield
        finally:
            self._solver.pop()

    def check(self, budget: Budget) -> bool:
        """Return whether there is a model, and spend on the budget the work that z3 did.

        Where z3 gives up this raises `OutOfTimeError` or `TooCostlyError`, so False is a proof.
        """
        budget.spend()
        self._solver.set(
            timeout=math.ceil(min(budget.seconds_left * 1000 + 1, _NO_LIMIT)),
            rlimit=self._unit_limit(budget),
        )
        before = self._units_used()
        outcome = self._solver.check()
        steps = (self._units_used() - before) // self._units_per_step
        if outcome != z3.unknown:
            # An answer is kept even if the last stretch of work went past the limit.
            budget.spend(int(min(steps, budget.steps_left)))
            return bool(outcome == z3.sat)
        if budget.seconds_left < 0.01:
            raise budget.out_of_time()
        budget.spend(int(min(steps, budget.steps_left + 1)))
        reason = self._solver.reason_unknown()
        if "keyboard" in reason or "cancel" in reason or "interrupt" in reason:
            # z3 swallows Ctrl-C and reports it as a reason.
            raise KeyboardInterrupt
        raise TooCostlyError(f"z3 gave up: {reason}")

    def _units_used(self) -> int:
        return int(getattr(self._solver.statistics(), "rlimit_count", 0))

    def _unit_limit(self, budget: Budget) -> int:
        """Return z3's limit for the steps left and one more; 0 stands for none."""
        units = (budget.steps_left + 1) * self._units_per_step
        return int(units) if units < _NO_LIMIT else 0

    def model(self) -> Any:
        """After a successful check, return z3's own model, for other backend modules."""
        return self._solver.model()

    def values(self) -> dict[str, Fraction]:
        """After a successful check, return the constants' rational values; Booleans are 0 or 1.

        A constant that the formula leaves free may be missing.
        """
        model = self.model()
        values = {}
        for symbol in model.decls():
            if symbol.arity() == 0:
                value = model[symbol]
                text = int(z3.is_true(value)) if z3.is_bool(value) else value.as_string()
                values[symbol.name()] = to_fraction(text)
        return values
