"""When the dynamic program's long loops move from plain Python to NumPy.

Importing NumPy takes a tenth of a second, so a process starts without it, and switches once the
work that it would have saved, done and foreseen, comes to as much. Both ways add the same numbers
in the same order and spend the same steps, so the choice shows only in the time taken.
"""

import sys
from array import array
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from types import ModuleType

FEW_PRODUCTS = 400
"""Up to here a loop is over before NumPy's calls would be."""

MOST_WIDE_INDICES = 10_000
"""NumPy indexes fastest by 64 bits, which only a short array has the room for."""

_PRODUCTS_WORTH_IMPORTING = 1_500_000

_products_so_far = 0


def numpy_pays(products: int) -> bool:
    """Tell whether to do so many products with NumPy, and count them."""
    global _products_so_far
    if products <= FEW_PRODUCTS:
        return False
    _products_so_far += products - FEW_PRODUCTS
    return _products_so_far >= _PRODUCTS_WORTH_IMPORTING or "numpy" in sys.modules


def packed(numbers: Sequence[int]) -> Sequence[int]:
    """Store many numbers so that NumPy can read them in place, and leave a few as they are."""
    if len(numbers) <= FEW_PRODUCTS:
        return numbers
    return array("q" if len(numbers) <= MOST_WIDE_INDICES else "i", numbers)


@cache
def numpy_loops() -> ModuleType:
    """Import and return `vectorized`."""
    return import_module("dagmata.runs.dp.vectorized")


def warm_up() -> None:
    """Load what large weighings need now, so that a service or a benchmark pays for it up front."""
    numpy_loops()
