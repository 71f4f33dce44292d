"""The dynamic program's inner loops as one record, and their plain Python form."""

from array import array
from collections.abc import Callable, MutableSequence
from typing import Any, NamedTuple

from dagmata.runs.dp.joins import Integers, Operation, join_all, sweep_down, sweep_up
from dagmata.runs.dp.planning import plan_joins


class Kernels(NamedTuple):
    """The loops of `planning` and `joins`, and how to make and read the arrays that they take."""

    plan: Callable[..., tuple[Integers, float]]
    join: Callable[..., tuple[int, Integers, Integers]]
    inside: Callable[[MutableSequence[float], Integers, Operation, Operation], object]
    outside: Callable[..., object]
    integers: Callable[[Integers], Integers]
    floats: Callable[["array[float]"], MutableSequence[float]]
    listed: Callable[[Any], Integers]


INTERPRETED = Kernels(plan_joins, join_all, sweep_up, sweep_down, list, list, list)
