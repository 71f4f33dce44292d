"""z3, driven by SMT-LIB text from the encodings package."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

import z3

from dagmata.core.errors import InputError, TooCostlyError
from dagmata.core.limits import Budget
from dagmata.core.numbers import to_fraction

_NO_LIMIT = 2**32 - 1
_UNITS_PER_STEP = 100
_NONLINEAR_UNITS_PER_STEP = 5
"""z3 counts its work in units of its own, the same on every run."""


class SmtSolver:
    """An incremental z3 solver. ``logic`` picks a solver for that logic, such as ``QF_NRA``.

    Each has a context of its own, since the terms of earlier questions would change z3's search.

    >>> solver = SmtSolver("(declare-const x Real) (assert (= (* 3 x) 1))")
    >>> solver.check(Budget()), solver.values()
    (True, {'x': Fraction(1, 3)})
    """

    def __init__(self, script: str = "", logic: str | None = None) -> None:
        context, self._units_used, self._units_per_step = z3.Context(), 0, _UNITS_PER_STEP
        if logic == "QF_NRA":
            # z3's own choice for this logic gives several methods a slice of time each.
            self._solver = z3.Tactic("qfnra-nlsat", context).solver()
            self._units_per_step = _NONLINEAR_UNITS_PER_STEP
        elif logic == "QF_LIA":
            self._solver = z3.SimpleSolver(context)
            # z3's newer arithmetic can spend half a minute on these without looking at the clock.
            self._solver.set("arith.solver", 2)
        else:
            self._solver = z3.SolverFor(logic, context) if logic else z3.SimpleSolver(context)
        self.add(script)

    def add(self, script: str) -> None:
        """Add declarations and assertions. Malformed ones raise `InputError`."""
        try:
            self._solver.from_string(script)
        except z3.Z3Exception as error:
            cause = error.value.decode() if isinstance(error.value, bytes) else str(error.value)
            raise InputError(f"z3 cannot read the formula: {cause.splitlines()[0]}") from None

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
        milliseconds = math.ceil(min(budget.seconds_left * 1000 + 1, _NO_LIMIT))
        allowed = (budget.steps_left + 1) * self._units_per_step
        rlimit = int(allowed) if allowed < _NO_LIMIT else 0  # For z3, 0 stands for no limit.
        # Setting these on the solver would take longer than a small question does.
        for name, limit in ("timeout", milliseconds), ("rlimit", rlimit):
            z3.Z3_update_param_value(self._solver.ctx.ref(), name, str(limit))
        outcome = self._solver.check()
        units = int(getattr(self._solver.statistics(), "rlimit_count", 0))
        steps, self._units_used = (units - self._units_used) // self._units_per_step, units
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

    def model(self) -> Any:
        """After a successful check, return z3's own model, for other backend modules."""
        return self._solver.model()

    def values(self) -> dict[str, Fraction]:
        """After a successful check, return the constants' rational values; Booleans are 0 or 1.

        A constant that the formula leaves free may be missing.
        """
        model = self.model()
        context, values = model.ctx.ref(), {}
        # z3's Python objects would take longer to make than a small model takes to find.
        for index in range(z3.Z3_model_get_num_consts(context, model.model)):
            symbol = z3.Z3_model_get_const_decl(context, model.model, index)
            name = z3.Z3_get_symbol_string(context, z3.Z3_get_decl_name(context, symbol))
            value = z3.Z3_model_get_const_interp(context, model.model, symbol)
            if truth := z3.Z3_get_bool_value(context, value):
                values[name] = Fraction(truth == z3.Z3_L_TRUE)
            else:
                values[name] = to_fraction(z3.Z3_get_numeral_string(context, value))
        return values
