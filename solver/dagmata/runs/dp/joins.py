"""Sparse joins, which list the pairs of rows that agree and sum the shared variables out."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, count
from typing import NamedTuple, TypeVar, cast

from dagmata.core.limits import Budget
from dagmata.runs.dp.arrays import FEW_PRODUCTS, numpy_loops, numpy_pays, packed

Item = TypeVar("Item", int, tuple[int, ...])

Column = Sequence[int]
Columns = tuple[Column, ...]
"""A table's cells. The columns of a table of up to `FEW_ROWS` are tuples."""

Operand = tuple[Columns, Columns]
"""A table's columns for the variables that a join shares, at least one, and for the others."""

FEW_ROWS = 600
_MOST_KEPT_PRODUCTS = 5000
_JOIN_TO_SWEEP = 4
"""Listing a product takes so many times as long as computing it."""


class Join(NamedTuple):
    """The products of a join, and its result: the other columns of both tables, with sorted rows.

    Product ``i`` adds row ``left[i]`` times row ``right[i]`` to row ``out[i]``. Products are in the
    order of their left rows, and then of their right ones.
    """

    left: Column
    right: Column
    out: Column
    columns: Columns
    rows: int


def join(a: Operand, b: Operand, max_products: int, budget: Budget) -> Join | None:
    """Join two tables, or return None, before it is allocated, for too large a join."""
    if len(a[0][0]) <= FEW_ROWS >= len(b[0][0]) and (found := _small_join(a, b)):
        return found if len(found.out) <= max_products else None
    return _any_join(a, b, max_products, budget)


@lru_cache(maxsize=1024)
def _small_join(a: Operand, b: Operand) -> Join | None:
    """Which rows meet does not depend on labels or weights, so a bank has few different joins."""
    return _any_join(a, b, _MOST_KEPT_PRODUCTS, Budget())


def _any_join(a: Operand, b: Operand, max_products: int, budget: Budget) -> Join | None:
    if not numpy_pays(len(a[0][0]) + len(b[0][0])):
        partners = _partners(a[0], b[0])
        products = sum(map(len, partners))
        if products > max_products:
            return None
        if not numpy_pays(_JOIN_TO_SWEEP * products if products > FEW_PRODUCTS else 0):
            return _joined(a, b, partners)
    return cast(Join | None, numpy_loops().join(a, b, max_products, budget))


def distinct_rows(rows: Sequence[tuple[int, ...]]) -> tuple[Column, Columns, int]:
    """Return each row's rank among the distinct ones, the columns of those, and their number.

    >>> distinct_rows([(5, 1), (2, 3), (5, 1)])
    ([1, 0, 1], ((2, 5), (3, 1)), 2)
    """
    ranks, distinct = _ranked(rows)
    return packed(ranks), _columns(distinct), len(distinct)


def _ranked(items: Sequence[Item]) -> tuple[list[int], list[Item]]:
    distinct = sorted(set(items))
    return list(map(dict(zip(distinct, count())).__getitem__, items)), distinct


def _columns(rows: Sequence[tuple[int, ...]]) -> Columns:
    columns: Columns = tuple(zip(*rows, strict=True))
    return columns if len(rows) <= FEW_ROWS else tuple(map(packed, columns))


def _partners(a: Columns, b: Columns) -> list[list[int]]:
    """List the rows of ``b`` that are equal to each row of ``a``."""
    rows: dict[object, list[int]] = defaultdict(list)
    for row, key in enumerate(zip(*b, strict=True)):
        rows[key].append(row)
    return list(map(rows.__getitem__, zip(*a, strict=True)))


def _joined(a: Operand, b: Operand, partners: list[list[int]]) -> Join:
    (a_ranks, a_rest), (b_ranks, b_rest) = _ranked(_other_cells(a)), _ranked(_other_cells(b))
    width = len(b_rest)
    left = [row for row, others in enumerate(partners) for _ in others]
    right = list(chain.from_iterable(partners))
    starts = [rank * width for rank in a_ranks]
    pairs = zip(starts, partners, strict=True)
    out, codes = _ranked([start + b_ranks[row] for start, others in pairs for row in others])
    columns = _columns([a_rest[code // width] + b_rest[code % width] for code in codes])
    return Join(packed(left), packed(right), packed(out), columns, len(codes))


def _other_cells(operand: Operand) -> list[tuple[int, ...]]:
    shared, others = operand
    return list(zip(*others, strict=True)) or [()] * len(shared[0])
