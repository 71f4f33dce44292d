"""Flat arrays that are cut into runs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]


def offsets(lengths: Ints) -> Ints:
    """Return where each run starts when runs of these lengths are laid end to end, and the end.

    >>> offsets(np.array([2, 0, 3])).tolist()
    [0, 2, 2, 5]
    """
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def runs(lengths: Ints) -> tuple[Ints, Ints]:
    """Return the run of each element, and its position there, for runs of these lengths.

    >>> [part.tolist() for part in runs(np.array([2, 0, 3]))]
    [[0, 0, 2, 2, 2], [0, 1, 0, 1, 2]]
    """
    run = np.repeat(np.arange(len(lengths)), lengths)
    return run, np.arange(len(run)) - offsets(lengths)[run]


def sums(groups: Ints, numbers: Floats, count: int = 0) -> Floats:
    """Sum numbers by group, for at least ``count`` groups."""
    return np.bincount(groups, numbers, count).astype(float, copy=False)
