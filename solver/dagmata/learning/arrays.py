"""Flat arrays that are cut into segments."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]


def offsets(lengths: Ints) -> Ints:
    """Return where each segment starts when they are laid end to end, and the end.

    >>> offsets(np.array([2, 0, 3])).tolist()
    [0, 2, 2, 5]
    """
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def segments(lengths: Ints) -> tuple[Ints, Ints]:
    """Return each element's segment, and its position there, for segments of these lengths.

    >>> [part.tolist() for part in segments(np.array([2, 0, 3]))]
    [[0, 0, 2, 2, 2], [0, 1, 0, 1, 2]]
    """
    segment = np.repeat(np.arange(len(lengths)), lengths)
    return segment, np.arange(len(segment)) - offsets(lengths)[segment]


def sums(groups: Ints, numbers: Floats, count: int = 0) -> Floats:
    """Sum numbers by group, for at least ``count`` groups."""
    return np.bincount(groups, numbers, count).astype(float, copy=False)


def matrix(rows: Ints, columns: Ints, numbers: Floats, height: int, width: int) -> Floats:
    """Sum numbers into the cells of a matrix."""
    return sums(rows * width + columns, numbers, height * width).reshape(height, width)


def row_sums(groups: Ints, rows: Floats, count: int) -> Floats:
    """Sum the rows of a matrix by group."""
    width = rows.shape[1]
    cells = (groups[:, None] * width + np.arange(width)).ravel()
    return sums(cells, rows.ravel(), count * width).reshape(count, width)


def normalized(rows: Floats) -> Floats:
    """Let each row sum to 1, unless it is all 0."""
    return np.asarray(rows / rows.sum(axis=1, keepdims=True).clip(min=1e-300))


def located(keys: Ints, wanted: Ints) -> tuple[Ints, NDArray[np.bool_]]:
    """Return a place among ascending keys for each wanted one, and whether it is there.

    >>> [part.tolist() for part in located(np.array([2, 5]), np.array([5, 3, 9]))]
    [[1, 1, 1], [True, False, False]]
    """
    places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return places, keys[places] == wanted
