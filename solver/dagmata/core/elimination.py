"""Gaussian elimination in exact numbers, for x = Mx + c where no entry is negative."""

from collections.abc import Hashable, Mapping
from fractions import Fraction
from typing import TypeVar

from dagmata.core.limits import Budget

Key = TypeVar("Key", bound=Hashable)


def eliminate(
    equations: Mapping[Key, Mapping[Key, Fraction]], budget: Budget
) -> tuple[int, dict[Key, dict[Key, Fraction]]]:
    """Write each unknown, given as a weighted sum of keys, in the keys that have no equation.

    First comes the sign of 1 less the spectral radius of M. Unless it is 1 the series diverges,
    and there is no solution. The sign 0 is told from -1 only if M is irreducible.

    >>> eliminate({"x": {"x": Fraction(1, 2), "c": Fraction(3)}}, Budget())
    (1, {'x': {'c': Fraction(6, 1)}})
    """
    rows = {unknown: dict(row) for unknown, row in equations.items()}
    unknowns = list(rows)

    def substitute(unknown: Key, targets: list[Key]) -> None:
        for row in map(rows.__getitem__, targets):
            if factor := row.pop(unknown, None):
                budget.spend(len(rows[unknown]))
                for key, entry in rows[unknown].items():
                    row[key] = row.get(key, 0) + factor * entry

    for place, unknown in enumerate(unknowns):
        pivot = 1 - rows[unknown].pop(unknown, 0)
        if pivot <= 0:
            return (0 if pivot == 0 and place == len(rows) - 1 else -1), {}
        rows[unknown] = {key: entry / pivot for key, entry in rows[unknown].items()}
        substitute(unknown, unknowns[place + 1 :])
    for place in reversed(range(len(rows))):
        substitute(unknowns[place], unknowns[:place])
    return 1, rows
