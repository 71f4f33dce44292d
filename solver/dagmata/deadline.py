"""One time limit, shared by every step of a query."""

import math
from time import monotonic

from dagmata.errors import InputError, OutOfTimeError

DEFAULT_TIMEOUT = 60.0
"""The seconds that a search has, unless its caller says otherwise."""


class Deadline:
    """The moment at which a search gives up; ``Deadline(None)`` never comes."""

    __slots__ = ("_end", "seconds")

    def __init__(self, seconds: float | None = None) -> None:
        if seconds is not None and not seconds >= 0:
            raise InputError(f"a time limit is a number of seconds from 0 up, not {seconds}")
        self.seconds = seconds
        self._end = math.inf if seconds is None else monotonic() + seconds

    def remaining(self) -> float:
        """Return the seconds left, which are infinite without a limit."""
        return max(0.0, self._end - monotonic())

    def check(self) -> None:
        """Raise `OutOfTimeError` if the time is up."""
        if monotonic() >= self._end:
            raise OutOfTimeError(f"the time limit of {self.seconds:g} s ran out")


NEVER = Deadline()
