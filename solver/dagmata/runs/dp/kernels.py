"""The dynamic program's inner loops, as plain Python or compiled.

Loading the compiled code takes most of a second, so a process starts without it, and switches once
its work, done and foreseen, would have paid for that. Both kinds give the same numbers and spend
the same steps, so the choice shows only in the time taken.
"""

import math
from contextlib import nullcontext

from dagmata.core.errors import UnsupportedError
from dagmata.core.limits import Budget
from dagmata.runs.dp.interpreted import INTERPRETED, Kernels

_STEPS_WORTH_LOADING = 50_000
_SECONDS_PER_COMPILED_STEP = 7e-7
_LONGEST_LOADING = 1.5
_LONGEST_COMPILATION = 40.0


def compiled() -> Kernels:
    """Load the compiled loops. The first time after an install, this compiles them."""
    from dagmata.runs.dp.compiled import load_kernels

    return load_kernels()


class _Switch:
    """The loops that this process uses, and what it knows of the price of leaving plain Python."""

    def __init__(self) -> None:
        self.kernels = INTERPRETED
        self._interpreted_steps = 0
        self._seconds_to_switch = _LONGEST_LOADING

    def kernels_for(self, steps: int, budget: Budget) -> Kernels:
        """Choose the loops for work that takes so many steps as plain Python."""
        if self.kernels is INTERPRETED:
            self._interpreted_steps += steps
            if self._interpreted_steps >= _STEPS_WORTH_LOADING:
                self._load_within(budget.seconds_left)
        if steps >= _STEPS_WORTH_LOADING and self.kernels is not INTERPRETED:
            budget.require(steps * _SECONDS_PER_COMPILED_STEP, "the dynamic program")
        return self.kernels

    def _load_within(self, seconds: float) -> None:
        """Neither loading nor compiling can be stopped, so neither starts without time to end."""
        if seconds <= self._seconds_to_switch:
            return
        from dagmata.core.jit import NotCompiledError, from_cache_only

        try:
            with nullcontext() if seconds > _LONGEST_COMPILATION else from_cache_only():
                self.kernels = compiled()
        except NotCompiledError:
            self._seconds_to_switch = _LONGEST_COMPILATION
        except UnsupportedError:
            self._seconds_to_switch = math.inf


_switch = _Switch()
kernels_for = _switch.kernels_for


def warm_up() -> None:
    """Switch to the compiled loops now, so that a service or a benchmark pays for that up front."""
    _switch.kernels = compiled()
