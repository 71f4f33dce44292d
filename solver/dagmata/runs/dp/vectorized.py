"""The long loops of `joins`, `blocks` and `sweeps` in NumPy, with the very same results.

Arrays leave as memory views, whose items are Python's own numbers.
"""

from collections.abc import Sequence
from math import prod
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from dagmata.core.limits import Budget
from dagmata.core.semirings import REAL, Semiring
from dagmata.runs.dp.arrays import FEW_PRODUCTS, MOST_WIDE_INDICES
from dagmata.runs.dp.blocks import Axes
from dagmata.runs.dp.joins import FEW_ROWS, Column, Columns, Join, Operand
from dagmata.runs.dp.steps import Step, Values

Array = NDArray[Any]

_LARGEST_KEY = 1 << 62
_SECONDS_PER_PRODUCT = 5e-8


def join(a: Operand, b: Operand, max_products: int, budget: Budget) -> Join | None:
    """Do what `joins.join` does."""
    a_rows, b_rows = len(a[0][0]), len(b[0][0])
    both = [np.concatenate(pair) for pair in zip(a[0], b[0], strict=True)]
    keys, bound = _keys(both, a_rows + b_rows)
    a_keys, b_keys = keys[:a_rows], keys[a_rows:]
    sizes = np.bincount(b_keys, minlength=bound)
    partners = sizes[a_keys]
    ends = partners.cumsum()
    products = int(ends[-1])
    if products > max_products:
        return None
    budget.require(products * _SECONDS_PER_PRODUCT, "the dynamic program")
    left = np.arange(a_rows, dtype=np.int32).repeat(partners)
    by_key = (np.sort(b_keys * b_rows + np.arange(b_rows)) % b_rows).astype(np.int32)
    right = by_key[(sizes.cumsum()[a_keys] - ends).repeat(partners) + np.arange(products)]
    budget.spend(0)
    a_others, b_others = list(map(np.asarray, a[1])), list(map(np.asarray, b[1]))
    (a_rest, a_bound), (b_rest, b_bound) = _keys(a_others, a_rows), _keys(b_others, b_rows)
    budget.spend(0)
    out, distinct = _ranks((a_rest * b_bound).repeat(partners) + b_rest[right], a_bound * b_bound)
    budget.spend(0)
    from_a, from_b = np.divmod(distinct, b_bound)
    cells = _picked(a_others, a_rest, a_bound, from_a) + _picked(b_others, b_rest, b_bound, from_b)
    columns = [_view(c) if len(distinct) > FEW_ROWS else tuple(c.tolist()) for c in cells]
    return Join(_indices(left), _indices(right), _indices(out), tuple(columns), len(distinct))


def _keys(columns: list[Array], rows: int) -> tuple[Array, int]:
    """Number rows in their sorted order, equal ones alike, below a bound that can be allocated."""
    keys, bound = np.zeros(rows, np.int64), 1
    for column in columns:
        size = int(column.max()) + 1
        if bound * size > _LARGEST_KEY:
            keys, bound = _compact(keys, bound)
        keys *= size
        keys += column
        bound *= size
    return (keys, bound) if bound <= 2 * rows else _compact(keys, bound)


def _compact(keys: Array, bound: int) -> tuple[Array, int]:
    ranks, distinct = _ranks(keys, bound)
    return ranks.astype(np.int64), len(distinct)


def _ranks(keys: Array, bound: int) -> tuple[Array, Array]:
    """Return each key's rank among the distinct ones, and those."""
    if bound <= 8 * len(keys) + 4096:
        is_present = np.zeros(bound, bool)
        is_present[keys] = True
        distinct = is_present.nonzero()[0]
        ranks = np.empty(bound, np.int32)
        ranks[distinct] = np.arange(len(distinct), dtype=np.int32)
        return ranks[keys], distinct
    distinct, inverse = np.unique(keys, return_inverse=True)
    return inverse.astype(np.int32), distinct


def _picked(columns: list[Array], keys: Array, bound: int, wanted: Array) -> list[Array]:
    """Return the cells of a row with each wanted key."""
    row_with = np.empty(bound, np.intp)
    row_with[keys] = np.arange(len(keys))
    rows = row_with[wanted]
    return [column.astype(np.int32, copy=False)[rows] for column in columns]


def _indices(array: Array) -> Any:
    return _view(array.astype(np.int64) if len(array) <= MOST_WIDE_INDICES else array)


def _view(array: Array) -> Any:
    return array.data


def spread(values: Values, columns: Columns, shape: Axes) -> Values:
    """Do what `blocks.spread` does."""
    places: Any = columns[0] if len(columns) == 1 else np.ravel_multi_index(columns, shape)
    return _summed(np.asarray(values), places, prod(shape), REAL)


@np.errstate(all="ignore")
def absorbed(
    values: Values, factors: Sequence[tuple[Values, Column]], columns: Columns, shape: Axes
) -> Values:
    """Multiply each row by a value from each factor, and `spread` the rows if there is a shape."""
    terms: Any = _gathered(values, None)
    for message, column in factors:
        terms = terms * _gathered(message, column)
    return spread(terms, columns, shape) if shape else _view(terms)


@np.errstate(all="ignore")
def block_join(
    a: Values, a_shape: Axes, a_axes: Axes, b: Values, b_shape: Axes, b_axes: Axes, shared: int
) -> Any:
    """Return the values of `blocks.block_join`. A matrix product would round differently."""
    rows = np.asarray(a, float).reshape(a_shape).transpose(a_axes).reshape(-1, shared).T
    columns = np.asarray(b, float).reshape(b_shape).transpose(b_axes).reshape(-1, shared).T
    terms = np.multiply(rows[:, :, None], columns.copy()[:, None], order="C").reshape(shared, -1)
    # NumPy adds in order along any axis but the fastest.
    return _view(np.add.reduce(terms) if terms.size > shared else terms.cumsum()[-1:])


@np.errstate(all="ignore")
def evaluate(step: Step, values: Sequence[Values], semiring: Semiring) -> Values:
    """Return the values of a step's result, in a semiring of floats."""
    return _summed(_terms(step, values, semiring), step[3], step[4], semiring)


def hand_down(
    step: Step, values: Sequence[Values], own: Values, chances: Values, semiring: Semiring
) -> list[Values]:
    """Share the chances of a step's rows out among those of its operands."""
    first, rows, factors, out, _ = step
    with np.errstate(all="ignore"):
        terms, sums = _terms(step, values, semiring), _gathered(own, out)
        parts = terms / sums if semiring is REAL else np.exp(terms - sums)
        shares = np.where(terms == semiring.zero, 0.0, parts * _gathered(chances, out))
    operands = [(first, rows), *factors]
    return [_summed(shares, column, len(values[table]), REAL) for table, column in operands]


def places(column: Column, value: int) -> list[int]:
    """List where a column has a value."""
    return cast(list[int], (np.asarray(column) == value).nonzero()[0].tolist())


def _terms(step: Step, values: Sequence[Values], semiring: Semiring) -> Array:
    first, rows, factors, _, _ = step
    times, terms = getattr(np, semiring.ufuncs[1]), _gathered(values[first], rows)
    for table, column in factors:
        terms = times(terms, _gathered(values[table], column))
    return terms


def _gathered(values: Values, column: Column | None) -> Array:
    floats = np.asarray(values, float)
    return floats if column is None else floats.take(column)


def _summed(terms: Array, out: Column | None, size: int, semiring: Semiring) -> Values:
    if out is None:
        sums = terms
    elif semiring is REAL:
        sums = np.bincount(out, terms, size)
    else:
        sums = np.full(size, semiring.zero)
        getattr(np, semiring.ufuncs[0]).at(sums, np.asarray(out), terms)
    return cast(Values, _view(sums) if size > FEW_PRODUCTS // 8 else sums.tolist())
