"""Truth values that may still depend on the hidden sorts of nodes."""

from collections.abc import Iterable
from typing import NamedTuple


class SortIn(NamedTuple):
    """A node has one of these sorts."""

    node: int
    sorts: frozenset[int]


class Between(NamedTuple):
    """From ``least`` to ``most`` of the terms hold."""

    least: int
    most: int
    terms: tuple["Term", ...]


Term = SortIn | Between
Truth = bool | Term


def between(least: int, most: int | None, truths: Iterable[Truth]) -> Truth:
    """Tell whether so many of the truths hold, leaving open only what depends on sorts.

    >>> between(1, None, [False, True, SortIn(0, frozenset({1}))])
    True
    """
    sure, terms = 0, []
    for truth in truths:
        if truth is True:
            sure += 1
        elif truth is not False:
            terms.append(truth)
    least = max(0, least - sure)
    most = len(terms) if most is None else min(len(terms), most - sure)
    if least > most:
        return False
    if least == 0 and most == len(terms):
        return True
    return terms[0] if least == len(terms) == 1 else Between(least, most, tuple(terms))


def negated(truth: Truth) -> Truth:
    """Return the opposite."""
    return not truth if isinstance(truth, bool) else Between(0, 0, (truth,))


def all_of(truths: Iterable[Truth]) -> Truth:
    """Return the conjunction, reading no further than the first falsehood."""
    terms = []
    for truth in truths:
        if truth is False:
            return False
        if truth is not True:
            terms.append(truth)
    return between(len(terms), None, terms) if terms else True


def implies(premise: Truth, conclusion: Truth) -> Truth:
    """Return the implication."""
    return conclusion if premise is True else between(1, None, (negated(premise), conclusion))
