"""How this package's loops are compiled.

Numba's cache does not notice edits to a callee in another file: delete ``__pycache__`` after one.
"""

from typing import cast

import numpy as np

from dagmata.core.jit import Function, jit


def typed(number: int) -> int:
    """Make a constant that numba takes for any integer. For a literal it compiles callees anew."""
    return cast(int, np.int64(number))


def loop(function: Function) -> Function:
    """Compile a function that allocates nothing, and so need not count references to arrays.

    These functions pass dozens of arrays around, and counting would take half of their time.
    """
    return jit(nogil=True, error_model="numpy", _nrt=False)(function)


def inner(function: Function) -> Function:
    """Like `loop`, for what only compiled code calls. Without wrappers it compiles sooner."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return jit(error_model="numpy", _nrt=False, **options)(function)
