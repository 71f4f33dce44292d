"""One time limit, shared by every step of a query."""

import math
from collections.abc import Iterable, Iterator
from time import monotonic
from typing import TypeVar

from dagmata.core.errors import InputError, OutOfTimeError

DEFAULT_TIMEOUT = 60.0
"""The seconds that a search has, unless its caller says otherwise."""

_BRIEF = 0.25
_BITS_IN_A_SECOND = 700_000
"""The time to reduce a fraction grows with the square of its length."""

Item = TypeVar("Item")


class Deadline:
    """The moment at which a search gives up; ``Deadline(None)`` never comes.

    ``seconds`` is the limit that was asked for, which its parts name too when they run out.
    """

    __slots__ = ("_end", "seconds")

    def __init__(self, seconds: float | None = None) -> None:
        if seconds is not None and not seconds >= 0:
            raise InputError(f"a time limit is a number of seconds from 0 up, not {seconds}")
        self.seconds = seconds
        self._end = math.inf if seconds is None else monotonic() + seconds

    @staticmethod
    def of(limit: "TimeLimit") -> "Deadline":
        """Start a limit of so many seconds, or go on with one that runs already."""
        return limit if isinstance(limit, Deadline) else Deadline(limit)

    def share(self, fraction: float) -> "Deadline":
        """Return the moment at which this part of the time left will have passed."""
        part = Deadline(self.remaining() * fraction)
        part.seconds = self.seconds
        return part

    def sparing(self, seconds: float) -> "Deadline":
        """Return an earlier moment, which leaves so many seconds but at most half of the time."""
        return self.share(1 - seconds / max(self.remaining(), 2 * seconds))

    def within(self, seconds: float) -> "Deadline":
        """Return the moment so many seconds from now, or this one if it comes sooner."""
        return Deadline(seconds) if seconds < self.remaining() else self

    def remaining(self) -> float:
        """Return the seconds left, which are infinite without a limit."""
        return max(0.0, self._end - monotonic())

    def check(self) -> None:
        """Raise `OutOfTimeError` if the time is up."""
        if monotonic() >= self._end:
            raise OutOfTimeError(f"the time limit of {self.seconds:g} s ran out")

    def require(self, seconds: float, work: str) -> None:
        """Also raise if a long step that nothing can stop would outlast the time left."""
        self.check()
        if seconds > _BRIEF and seconds > self.remaining():
            raise OutOfTimeError(f"the time limit of {self.seconds:g} s is too short for {work}")

    def check_bits(self, bits: int) -> None:
        """Also raise if the time left is too short to reduce a fraction of this length."""
        self.require((bits / _BITS_IN_A_SECOND) ** 2, "numbers of so many digits")

    def each(self, items: Iterable[Item]) -> Iterator[Item]:
        """Yield the items for as long as there is time."""
        for item in items:
            self.check()
            yield item

    def paused_between(self, items: Iterable[Item]) -> Iterator[Item]:
        """Yield the items, and from now on stop the clock whenever none is being asked for."""

        def resumed(left: float) -> Iterator[Item]:
            self._end = monotonic() + left
            for item in items:
                left = self.remaining()
                yield item
                self._end = monotonic() + left

        return resumed(self.remaining())


TimeLimit = float | Deadline | None
"""Seconds from now, the deadline of a larger job, or None for no limit."""

NEVER = Deadline()
