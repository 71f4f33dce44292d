"""The functions of `planning` and `joins`, compiled by numba."""

import hashlib
import operator
from array import array
from inspect import getmembers, getsource, isfunction
from typing import Any

import numpy as np
from numba.extending import overload, register_jitable

from dagmata.core import semirings
from dagmata.core.jit import jit
from dagmata.core.limits import Budget
from dagmata.core.semirings import BEST, Semiring, log_add
from dagmata.runs.dp import joins, planning
from dagmata.runs.dp.joins import Topology, join_all, sweep_down, sweep_up
from dagmata.runs.dp.kernels import Kernels
from dagmata.runs.dp.planning import plan_joins

_SOURCES = semirings, planning, joins


def _never() -> None:
    """Stand in for a check of the clock, which compiled code is too brief to need."""


def _zeros(length: Any) -> Any:
    def as_array(length: Any) -> Any:
        return np.zeros(length, np.int32)

    return as_array


def _compile() -> tuple[Any, Any, Any, Any]:
    for module in _SOURCES:
        for _, function in getmembers(module, isfunction):
            if function.__module__ == module.__name__ and function is not joins.zeros:
                register_jitable(function)
    register_jitable(_never)
    overload(joins.zeros)(_zeros)
    # numba's cache watches this file alone, but also keys on what a function closes over.
    version = int(hashlib.sha256("".join(map(getsource, _SOURCES)).encode()).hexdigest()[:8], 16)

    def plan(topology: Any, max_products: int) -> Any:
        pairs, price = plan_joins(topology, max_products, _never)
        return np.array(pairs), price, version

    def join(topology: Any, cells: Any, values: Any, pairs: Any, max_products: int) -> Any:
        return join_all(topology, cells, values, pairs, max_products, _never), version

    def inside(values: Any, products: Any, best: bool) -> int:
        if best:
            sweep_up(values, products, max, operator.add)
        else:
            sweep_up(values, products, log_add, operator.add)
        return version

    def outside(values: Any, inside: Any, products: Any) -> int:
        sweep_down(values, inside, products, log_add, operator.add)
        return version

    return jit()(plan), jit()(join), jit()(inside), jit()(outside)


_plan, _join, _inside, _outside = _compile()


class CompiledKernels(Kernels):
    """The same steps on NumPy arrays."""

    def integers(self, numbers: Any) -> Any:
        return np.frombuffer(array("q", numbers), np.int64)

    def floats(self, numbers: Any) -> Any:
        return np.frombuffer(numbers)

    def listed(self, numbers: Any) -> Any:
        return numbers.tolist()

    def plan(self, topology: Topology, max_products: int, budget: Budget) -> Any:
        return _plan(topology, max_products)[:2]

    def join(
        self,
        topology: Topology,
        cells: Any,
        values: Any,
        pairs: Any,
        max_products: int,
        budget: Budget,
    ) -> Any:
        return _join(topology, np.frombuffer(cells, np.int32), values, pairs, max_products)[0]

    def inside(self, logs: Any, products: Any, semiring: Semiring) -> None:
        _inside(logs, products, semiring is BEST)

    def outside(self, logs: Any, inside: Any, products: Any) -> None:
        _outside(logs, inside, products)
