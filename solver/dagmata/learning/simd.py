"""A short SIMD vector of floats for kernels, with ``+`` and ``*``.

The kernels apply one rule to `LANES` nodes at once. LLVM vectorises loops this short poorly and
keeps their sums in memory; an explicit vector stays in registers, on any processor. The functions
here say what each operation means, and `simd_llvm` compiles it to the same roundings.
"""

from operator import add
from typing import Any, cast

import numpy as np

from dagmata.core.interpreter import meter
from dagmata.core.kernels import kernels
from dagmata.learning.arrays import Floats

LANES = 16

Lanes = Floats
"""In plain Python the vector is an array, or one number that stands for it in every lane."""

KERNEL_OPTIONS: dict[str, Any] = {
    "needs": "dagmata.learning.simd_llvm",
    "nogil": True,
    "error_model": "numpy",
}

kernel = kernels(**KERNEL_OPTIONS)
"""Marks a function that is compiled if that pays. Threads can then run it side by side."""


def load(array: Floats, index: int) -> Lanes:
    """Read ``array[index : index + LANES]``."""
    meter.left -= 1
    start = int(index)
    return array[start : start + LANES].copy()


def store(array: Floats, index: int, lanes: Lanes) -> None:
    """Write ``array[index : index + LANES]``."""
    start = int(index)
    array[start : start + LANES] = lanes


def splat(number: float) -> Lanes:
    """Put one number in every lane."""
    return cast(Lanes, float(number))


def total(lanes: Lanes) -> float:
    """Sum the lanes, by adding the second half to the first until one is left."""
    sums = lanes.tolist() if np.ndim(lanes) else [float(lanes)] * LANES
    while half := len(sums) // 2:
        sums = list(map(add, sums[:half], sums[half:]))
    return float(sums[0])


def larger(left: Lanes, right: Lanes) -> Lanes:
    """Take the maximum in each lane."""
    return np.where(left > right, left, right)


def wrapped_product(left: int, right: int) -> int:
    """Multiply as signed integers of 64 bits do."""
    return (int(left) * int(right) + (1 << 63)) % (1 << 64) - (1 << 63)


@kernel
def aligned_zeros(vectors: int) -> Floats:
    """Return room for this many vectors, none of which straddles a cache line."""
    room = np.zeros(vectors * LANES + 8)
    skip = -np.int64(room.ctypes.data) % 64 // 8
    return room[skip : skip + vectors * LANES]
