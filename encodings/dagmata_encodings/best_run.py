"""The heaviest run as MaxSAT: a soft literal for each step down in a node's weight."""

import math
from collections.abc import Sequence
from itertools import pairwise

from dagmata_encodings.runs_cnf import RunFormula

RESOLUTION = 1e-9
"""Log weights are rounded to multiples of this, since MaxSAT needs integers."""


def soft_literals(encoding: RunFormula, logs: Sequence[Sequence[float]]) -> dict[int, int]:
    """Return the literals to keep true and the cost of each, given exact options' log weights.

    Each literal, which is defined in the formula, says that a node loses less than some amount
    against its best option. So a core needs one literal for a node, and not one for each option.
    """
    formula = encoding.formula
    costs = {}
    worthless = []
    for node, selectors in encoding.selectors.items():
        formula.tick()
        usable = [(s, log) for s, log in zip(selectors, logs[node], strict=True) if s]
        best = max((log for _, log in usable), default=0.0)
        avoiding: dict[int, list[int]] = {0: []}
        for selector, log in usable:
            if log == -math.inf:
                worthless.append(-selector)
            else:
                avoiding.setdefault(round((best - log) / RESOLUTION), []).append(-selector)
        worse: list[int] = []
        for loss, smaller in pairwise(sorted(avoiding, reverse=True)):
            worse = [formula.conjunction(avoiding[loss] + worse)]
            costs[worse[0]] = loss - smaller
    return costs | dict.fromkeys(worthless, sum(costs.values()) + 1)
