"""The heaviest run as MaxSAT: a soft clause against each option, weighted by what it loses."""

import math
from collections.abc import Mapping, Sequence

from dagmata_encodings.runs_cnf import RunFormula

RESOLUTION = 1e-9
"""Log weights are rounded to multiples of this, since MaxSAT needs integers."""


def soft_literals(encoding: RunFormula, logs: Mapping[int, Sequence[float]]) -> dict[int, int]:
    """Return the literals to keep true and the cost of each, given exact options' log weights."""
    costs = {}
    worthless = []
    for node, selectors in encoding.selectors.items():
        usable = [(s, log) for s, log in zip(selectors, logs[node], strict=True) if s]
        best = max((log for _, log in usable), default=0.0)
        for selector, log in usable:
            if log == -math.inf:
                worthless.append(-selector)
            elif cost := round((best - log) / RESOLUTION):
                costs[-selector] = cost
    return costs | dict.fromkeys(worthless, sum(costs.values()) + 1)
