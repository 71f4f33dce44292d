"""How surprised a model is by a corpus."""

import math
from collections.abc import Iterable


def perplexity(log_probabilities: Iterable[float], words: float) -> float:
    """Return among how many equally likely choices each of so many words seems to be drawn.

    >>> round(perplexity([math.log(1 / 8), math.log(1 / 2)], 4), 9)
    2.0
    """
    try:
        return math.exp(-math.fsum(log_probabilities) / words) if words else math.nan
    except OverflowError:
        return math.inf
