"""The sums and products that a dynamic program can be run with."""

import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple


class Semiring(NamedTuple):
    """A zero, a sum and a product."""

    zero: Any
    plus: Callable[[Any, Any], Any]
    times: Callable[[Any, Any], Any]
    ufuncs: tuple[str, ...] = ()
    """NumPy's names for the sum and the product, if the values are floats."""


def log_add(a: float, b: float) -> float:
    """Return ``log(exp(a) + exp(b))`` without leaving the range of floats."""
    if a < b:
        a, b = b, a
    return a if b == -math.inf else a + math.log1p(math.exp(b - a))


EXACT = Semiring(0, operator.add, operator.mul)
"""Integers of any size: run counts, and weights over a common denominator."""

REAL = Semiring(0.0, operator.add, operator.mul, ("add", "multiply"))
"""Weights as floats."""

LOG = Semiring(-math.inf, log_add, operator.add, ("logaddexp", "add"))
"""Logarithms of weights."""

BEST = Semiring(-math.inf, max, operator.add, ("maximum", "add"))
"""The logarithm of the heaviest run's weight."""
