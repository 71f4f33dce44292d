"""How this package's loops are compiled."""

from typing import cast

import numpy as np

from dagmata.core.kernels import kernels
from dagmata.learning.simd import KERNEL_OPTIONS

loop = kernels(**KERNEL_OPTIONS, _nrt=False)
"""Marks a kernel that allocates nothing, and so need not count references to arrays.

These functions pass dozens of arrays around, and counting would take half of their time.
"""


def typed(number: int) -> int:
    """Make a constant that numba takes for any integer. For a literal it compiles callees anew."""
    return cast(int, np.int64(number))
