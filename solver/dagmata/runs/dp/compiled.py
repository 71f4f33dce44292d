"""The functions of `planning` and `joins`, compiled by numba."""

import hashlib
import operator
from array import array
from functools import cache
from inspect import getmembers, getsource, isfunction
from typing import Any, cast

import numpy as np
from numba.extending import overload, register_jitable

from dagmata.core import semirings
from dagmata.core.jit import jit
from dagmata.core.semirings import BEST, log_add
from dagmata.runs.dp import joins, planning
from dagmata.runs.dp.interpreted import Kernels
from dagmata.runs.dp.joins import join_all, sweep_down, sweep_up
from dagmata.runs.dp.planning import plan_joins

_SOURCES = semirings, planning, joins


def _never() -> None:
    """Stand in for a check of the clock, which compiled code is too brief to need."""


@cache
def load_kernels() -> Kernels:
    """Return the loops on NumPy arrays, ready to run. They take logarithms, and never tick."""
    plan, join, inside, outside = _jitted()
    kernels = Kernels(
        plan=lambda topology, max_products, tick: plan(topology, max_products)[:2],
        join=lambda topology, cells, values, pairs, max_products, tick: join(
            topology, np.frombuffer(cells, np.int32), values, pairs, max_products
        )[0],
        inside=lambda logs, products, plus, times: inside(logs, products, plus is BEST.plus),
        outside=lambda logs, inner, products, plus, times: outside(logs, inner, products),
        integers=lambda numbers: cast(Any, np.frombuffer(array("q", numbers), np.int64)),
        floats=cast(Any, np.frombuffer),
        listed=np.ndarray.tolist,
    )
    # numba loads or compiles a function at its first call.
    one, none, logs = np.ones(1, np.int64), np.zeros(0, np.int64), np.zeros(1)
    topology = np.zeros(1, np.int64), none, one, none
    _, products, _ = kernels.join(topology, array("i"), none, plan(topology, 1)[0], 1, _never)
    inside(logs, products, False)
    outside(logs, logs, products)
    return kernels


@cache
def _jitted() -> tuple[Any, ...]:
    for module in _SOURCES:
        for _, function in getmembers(module, isfunction):
            if function.__module__ == module.__name__ and function is not joins.zeros:
                register_jitable(function)
    register_jitable(_never)
    # An overload takes the types of the arguments, and returns the function to compile.
    overload(joins.zeros)(lambda length: lambda length: np.zeros(length, np.int32))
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
