"""How often each outcome followed each context, sorted so that a range of outcomes is one sum."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dagmata.graph_models.compiled import loop
from dagmata.learning.arrays import Floats, Ints, offsets

KEY_BITS = 62


class Counts(NamedTuple):
    """``keys`` are contexts plus outcomes, ascending. ``before`` sums the counts of earlier keys.

    The keys whose high bits are ``b`` start at ``directory[b]``, which saves most of a search.
    """

    keys: Ints
    before: Floats
    directory: Ints
    shift: int

    @staticmethod
    def of(keys: Ints, counts: Ints) -> "Counts":
        """Index distinct, ascending keys."""
        bits = max(len(keys) // 4, 1).bit_length()
        directory = offsets(np.bincount(keys >> KEY_BITS - bits, minlength=1 << bits))
        return Counts(keys, np.append(0.0, np.cumsum(counts)), directory, KEY_BITS - bits)

    @staticmethod
    def summing(tallies: Sequence[tuple[Ints, Ints]]) -> "Counts":
        """Add up several lists of ascending keys with their counts."""
        keys, counts = map(np.concatenate, zip(*tallies, strict=True))
        # A stable sort merges runs that are sorted already.
        order = np.argsort(keys, kind="stable")
        firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        return Counts.of(keys[order[firsts]], np.add.reduceat(counts[order], firsts))


@loop
def first_from(keys: Ints, key: int, low: int, high: int) -> int:
    """Return the first place from ``low`` up to ``high`` that holds this key or a larger one."""
    while low < high:
        middle = (low + high) >> 1
        if keys[middle] < key:
            low = middle + 1
        else:
            high = middle
    return low
