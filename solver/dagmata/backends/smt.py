"""z3, driven by SMT-LIB text from the encodings package."""

import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

import z3

from dagmata.core.errors import TooCostlyError
from dagmata.core.limits import NEVER, Budget
from dagmata.core.numbers import to_fraction

_NO_TIMEOUT = 2**32 - 1
_threads = threading.local()


def _context() -> Any:
    # A z3 context must stay on one thread, and costs milliseconds to make.
    if not hasattr(_threads, "context"):
        _threads.context = z3.Context()
    return _threads.context


class SmtSolver:
    """An incremental z3 solver. ``logic`` picks z3's solver for that logic, such as ``QF_NRA``.

    >>> solver = SmtSolver("(declare-const x Real) (assert (= (* 3 x) 1))")
    >>> solver.check(), solver.values()
    (True, {'x': Fraction(1, 3)})
    """

    def __init__(self, script: str = "", logic: str | None = None) -> None:
        self._context = _context()
        self._solver = (
            z3.SolverFor(logic, ctx=self._context) if logic else z3.SimpleSolver(ctx=self._context)
        )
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

    def check(self, budget: Budget = NEVER, assuming: Sequence[str] = ()) -> bool:
        """Return whether there is a model in which the named Booleans hold.

        Where z3 gives up this raises `OutOfTimeError` or `TooCostlyError`, so False is a proof.
        """
        budget.spend()
        self._solver.set(timeout=math.ceil(min(budget.seconds_left * 1000 + 1, _NO_TIMEOUT)))
        outcome = self._solver.check(*(z3.Bool(name, self._context) for name in assuming))
        if outcome != z3.unknown:
            return bool(outcome == z3.sat)
        reason = self._solver.reason_unknown()
        if budget.seconds_left < 0.01:
            raise budget.out_of_time()
        if "keyboard" in reason or "cancel" in reason or "interrupt" in reason:
            # z3 swallows Ctrl-C and reports it as a reason.
            raise KeyboardInterrupt
        raise TooCostlyError(f"z3 gave up: {reason}")

    def core(self) -> list[str]:
        """After a failed check, return assumed names that suffice for the conflict."""
        return [term.decl().name() for term in self._solver.unsat_core()]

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
