"""The dynamic program's inner loops, as plain Python or compiled.

Loading the compiled code takes most of a second, so a process starts without it, and switches once
its work, done and foreseen, would have paid for that. Both kinds give the same numbers and spend
the same steps, so the choice shows only in the time taken.
"""

import math
from array import array
from collections.abc import Iterable, MutableSequence, Sequence
from contextlib import nullcontext
from functools import cache

from dagmata.core.errors import UnsupportedError
from dagmata.core.limits import Budget
from dagmata.core.semirings import LOG, Semiring
from dagmata.runs.dp.joins import Integers, Topology, join_all, sweep_down, sweep_up
from dagmata.runs.dp.planning import plan_joins

_STEPS_WORTH_LOADING = 50_000
_SECONDS_PER_COMPILED_STEP = 7e-7
_LONGEST_LOADING = 1.5
_LONGEST_COMPILATION = 40.0


class Kernels:
    """The loops of `planning` and `joins` as plain Python, with the arrays that they work on."""

    def integers(self, numbers: Iterable[int]) -> Integers:
        return list(numbers)

    def floats(self, numbers: "array[float]") -> MutableSequence[float]:
        return list(numbers)

    def listed(self, numbers: Integers) -> Integers:
        return numbers

    def plan(self, topology: Topology, max_products: int, budget: Budget) -> tuple[Integers, float]:
        return plan_joins(topology, max_products, budget.uncounted().spend)

    def join(
        self,
        topology: Topology,
        cells: "array[int]",
        values: Integers,
        pairs: Integers,
        max_products: int,
        budget: Budget,
    ) -> tuple[int, Integers, Integers]:
        return join_all(topology, cells, values, pairs, max_products, budget.uncounted().spend)

    def inside(self, logs: MutableSequence[float], products: Integers, semiring: Semiring) -> None:
        sweep_up(logs, products, semiring.plus, semiring.times)

    def outside(
        self, logs: MutableSequence[float], inside: Sequence[float], products: Integers
    ) -> None:
        sweep_down(logs, inside, products, LOG.plus, LOG.times)


INTERPRETED = Kernels()


@cache
def compiled() -> Kernels:
    """Load the compiled loops. The first time after an install, this compiles them."""
    from dagmata.runs.dp.compiled import CompiledKernels

    # numba loads or compiles a function at its first call.
    kernels = CompiledKernels()
    one, none = kernels.integers([1]), kernels.integers([])
    topology, logs = (kernels.integers([0]), none, one, none), kernels.floats(array("d", [0.0]))
    pairs, _ = kernels.plan(topology, 1, Budget())
    _, products, _ = kernels.join(topology, array("i"), none, pairs, 1, Budget())
    kernels.inside(logs, products, LOG)
    kernels.outside(logs, logs, products)
    return kernels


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
