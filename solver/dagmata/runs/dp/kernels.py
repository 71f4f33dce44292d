"""Whether the dynamic program's inner loops run as Python or compiled.

Loading the compiled code takes most of a second, so a process starts without it, and switches once
its work, done and foreseen, would have paid for that.
"""

import math
from array import array
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from functools import cache

from dagmata.core.errors import UnsupportedError
from dagmata.core.limits import NEVER, Budget
from dagmata.core.semirings import LOG, Semiring
from dagmata.runs.dp.joins import Integers, join_all, sweep_down, sweep_up
from dagmata.runs.dp.planning import plan_joins

SECONDS_PER_TABLE = 4e-5
SECONDS_PER_PRODUCT = 5e-7

_WORTH_COMPILING = 0.5
_LONGEST_LOADING = 1.5
_LONGEST_COMPILATION = 40.0


class Kernels:
    """The inner loops as plain Python. A layout is the first four arguments of `plan_joins`."""

    def integers(self, numbers: Iterable[int]) -> Integers:
        return list(numbers)

    def listed(self, numbers: Integers) -> Integers:
        return numbers

    def plan(
        self, layout: Sequence[Integers], max_products: int, budget: Budget
    ) -> tuple[Integers, float]:
        widths, variables, rows, sizes = layout
        return plan_joins(widths, variables, rows, sizes, max_products, budget.spend)

    def join(
        self,
        layout: Sequence[Integers],
        cells: "array[int]",
        values: Integers,
        pairs: Integers,
        max_products: int,
        budget: Budget,
    ) -> tuple[int, Integers, Integers]:
        widths, variables, rows, sizes = layout
        return join_all(
            widths, variables, rows, sizes, cells, values, pairs, max_products, budget.spend
        )

    def inside(
        self, logs: "array[float]", slots: int, products: Integers, semiring: Semiring
    ) -> Sequence[float]:
        values = [*logs, *[semiring.zero] * (slots - len(logs))]
        sweep_up(values, products, semiring.plus, semiring.times)
        return values

    def outside(self, inside: Sequence[float], final: int, products: Integers) -> Sequence[float]:
        values = [LOG.zero] * len(inside)
        values[final] = 0.0
        sweep_down(values, inside, products, LOG.plus, LOG.times)
        return values


INTERPRETED = Kernels()


@cache
def compiled() -> Kernels:
    """Load the compiled loops. The first time after an install, this compiles them."""
    from dagmata.runs.dp.compiled import CompiledKernels

    # numba loads or compiles a function at its first call.
    kernels = CompiledKernels()
    one, none = kernels.integers([1]), kernels.integers([])
    layout = kernels.integers([0]), none, one, none
    pairs, _ = kernels.plan(layout, 1, NEVER)
    _, products, _ = kernels.join(layout, array("i"), none, pairs, 1, NEVER)
    kernels.outside(kernels.inside(array("d", [0.0]), 1, products, LOG), 0, products)
    return kernels


def warm_up() -> None:
    """Switch to the compiled loops now, so that a service or a benchmark pays for that up front."""
    compiled()


class _Switch:
    """The work that this process did as plain Python, and the time that leaving it would take."""

    def __init__(self) -> None:
        self._interpreted_seconds = 0.0
        self._seconds_to_switch = _LONGEST_LOADING

    def kernels_for(self, seconds: float, budget: Budget = NEVER) -> Kernels:
        """Choose the loops for a step that would take about ``seconds`` as plain Python."""
        if compiled.cache_info().currsize:
            return compiled()
        self._interpreted_seconds += seconds
        # Neither loading nor compiling can be stopped, so a time limit must leave room for it.
        # Both kinds of loops give the same numbers.
        room = budget.seconds_left
        if self._interpreted_seconds < _WORTH_COMPILING or room <= self._seconds_to_switch:
            return INTERPRETED
        from dagmata.core.jit import NotCompiledError, from_cache_only

        try:
            with nullcontext() if room > _LONGEST_COMPILATION else from_cache_only():
                return compiled()
        except NotCompiledError:
            self._seconds_to_switch = _LONGEST_COMPILATION
        except UnsupportedError:
            self._seconds_to_switch = math.inf
        return INTERPRETED


kernels_for = _Switch().kernels_for
