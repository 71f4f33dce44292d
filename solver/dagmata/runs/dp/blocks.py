"""Dense blocks of floats, whose joins need no list of their products."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache, reduce
from math import prod
from operator import add, itemgetter, mul
from typing import Any

from dagmata.runs.dp.arrays import numpy_loops, numpy_pays
from dagmata.runs.dp.joins import FEW_ROWS, Columns
from dagmata.runs.dp.steps import Values

Axes = tuple[int, ...]

Block = tuple[Values, Sequence[int], Axes, int]
"""A value for each choice of some variables' values; the variables, their sizes and choices."""

Dots = Callable[[Iterable[Values], Iterable[Values]], list[float]]

_LONGEST_UNROLLED = 32


@cache
def dots(length: int) -> Dots:
    """Return a function that multiplies each row by each column, adding from left to right.

    A sum that is written out takes a third of the time of a loop.

    >>> dots(2)([(1, 2)], [(3, 4), (5, 6)])
    [11, 17]
    """
    if length > _LONGEST_UNROLLED:
        return lambda rows, columns: [reduce(add, map(mul, x, y)) for x in rows for y in columns]
    x, y = ("".join(f"{name}{i}, " for i in range(length)) for name in "xy")
    total = " + ".join(f"x{i} * y{i}" for i in range(length))
    written: Dots = eval(f"lambda rows, columns: [{total} for {x} in rows for {y} in columns]")
    return written


def lines(values: Values, length: int) -> Iterator[Any]:
    """Cut a block along its last axis."""
    return zip(*[iter(values)] * length)  # noqa: B905


def places_in_block(columns: Columns, shape: Axes) -> Sequence[int]:
    """Return the place of each row of a table among all choices of values."""
    places = columns[0]
    for column, size in zip(columns[1:], shape[1:], strict=True):
        places = [place * size + cell for place, cell in zip(places, column, strict=True)]
    return places


def spread(values: Values, columns: Columns, shape: Axes) -> Values:
    """Add a sparse table's values to their places in a block.

    >>> spread([0.5], ((1,), (0,)), (2, 2))
    [0.0, 0.0, 0.5, 0.0]
    """
    if numpy_pays(size := prod(shape)):
        found: Values = numpy_loops().spread(values, columns, shape)
        return found
    cells = [0.0] * size
    for place, value in zip(places_in_block(columns, shape), values):  # noqa: B905
        cells[place] += value
    return cells


def block_join(pay: Callable[[int], None], a: Block, b: Block) -> Block:
    """Sum the shared variables out, after telling ``pay`` the number of products."""
    if a[3] > b[3]:
        a, b = b, a  # NumPy is fastest if the last axis is long.
    (of_a, a_scope, a_shape, _), (of_b, b_scope, b_shape, _) = a, b
    partners, scope, b_rest = [], [], list(b_scope)
    for variable in a_scope:
        if variable in b_scope:
            partners.append(b_scope.index(variable))
            b_rest.remove(variable)
        else:
            partners.append(-1)
            scope.append(variable)
    a_axes, b_axes, shape, shared, cells = _layout(a_shape, b_shape, tuple(partners))
    pay(shared * cells)
    if shared * cells > FEW_ROWS and numpy_pays(2 * shared * cells):
        values = numpy_loops().block_join(of_a, a_shape, a_axes, of_b, b_shape, b_axes, shared)
    else:
        rows = lines(_picker(a_shape, a_axes)(of_a), shared)
        values = dots(shared)(rows, list(lines(_picker(b_shape, b_axes)(of_b), shared)))
    return values, scope + b_rest, shape, cells


@lru_cache(maxsize=10_000)
def _layout(a_shape: Axes, b_shape: Axes, partners: Axes) -> tuple[Axes, Axes, Axes, int, int]:
    """Return each block's axes, shared ones last; the result's shape; and its terms and cells."""
    a_shared = [axis for axis, partner in enumerate(partners) if partner >= 0]
    a_rest = [axis for axis, partner in enumerate(partners) if partner < 0]
    b_rest = [axis for axis in range(len(b_shape)) if axis not in partners]
    shape = (*[a_shape[axis] for axis in a_rest], *[b_shape[axis] for axis in b_rest])
    b_axes = (*b_rest, *[partners[axis] for axis in a_shared])
    shared = prod([a_shape[axis] for axis in a_shared])
    return (*a_rest, *a_shared), b_axes, shape, shared, prod(shape)


@lru_cache(maxsize=2000)
def _picker(shape: Axes, axes: Axes) -> Callable[[Values], Any]:
    """Return a function that lists a block's values with its axes in another order."""
    if list(axes) == sorted(axes):
        return iter
    places = [0]
    for axis in axes:
        stride = prod(shape[axis + 1 :])
        places = [p + step for p in places for step in range(0, stride * shape[axis], stride)]
    return itemgetter(*places)
