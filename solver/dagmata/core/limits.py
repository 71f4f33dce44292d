"""What a search may spend: steps of work, which may steer it, and time, which only ends it."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import TypeVar

from dagmata.core.errors import InputError, OutOfTimeError, TooCostlyError

DEFAULT_TIMEOUT = 60.0
"""The seconds that a search has, unless its caller says otherwise."""

Progress = Callable[[int], object] | None
"""What a long job calls with the number of items done since the last call."""

_BRIEF_SECONDS = 0.25
_BITS_IN_A_SECOND = 700_000
"""The time to reduce a fraction grows with the square of its length."""

Item = TypeVar("Item")


class Budget:
    """A caller's time limit, and the steps that a part of the search may take.

    A step is work that takes about ten microseconds. Searches count their steps with `spend`, and
    choose by them alone what to try next, so a busy machine gives the same answer, only later.

    >>> budget = Budget()
    >>> with budget.attempt(steps=10) as part:
    ...     while True:
    ...         part.spend(4)
    >>> budget.spent
    12
    """

    __slots__ = ("_counter", "_end", "_first_step", "_last_step", "timeout")

    def __init__(self, timeout: float | None = None) -> None:
        if timeout is not None and not timeout >= 0:
            raise InputError(f"a time limit is a number of seconds from 0 up, not {timeout}")
        self.timeout = timeout
        self._end = math.inf if timeout is None else monotonic() + timeout
        # A budget and all its parts count on one cell.
        self._counter = [0]
        self._first_step, self._last_step = 0, math.inf

    @staticmethod
    def of(limit: "TimeLimit") -> "Budget":
        """Start a limit of so many seconds, or go on with the budget of a larger job."""
        return limit if isinstance(limit, Budget) else Budget(limit)

    @property
    def spent(self) -> int:
        """The steps taken since this budget began, those of its parts included."""
        return self._counter[0] - self._first_step

    @property
    def steps_left(self) -> float:
        """The steps that may still be taken; infinitely many outside any `part`."""
        return max(0, self._last_step - self._counter[0])

    @property
    def seconds_left(self) -> float:
        """The time left, to pass on to whatever cannot call `spend`; never to choose by."""
        return max(0.0, self._end - monotonic())

    def spend(self, steps: int = 1) -> None:
        """Count steps. Past the time raise `OutOfTimeError`; past the steps, `TooCostlyError`."""
        if monotonic() >= self._end:
            raise self.out_of_time()
        self._counter[0] += steps
        if self._counter[0] > self._last_step:
            raise TooCostlyError("the search has used up its share of the work")

    def out_of_time(self) -> OutOfTimeError:
        """Return the error that ends a job at its time limit."""
        return OutOfTimeError(f"the time limit of {self.timeout:g} s ran out")

    def part(self, steps: float) -> "Budget":
        """Return a budget for the next ``steps`` of this one, with the same time limit."""
        part = Budget()
        part.timeout, part._end, part._counter = self.timeout, self._end, self._counter
        part._first_step = self._counter[0]
        part._last_step = min(self._last_step, part._first_step + steps)
        return part

    def uncounted(self) -> "Budget":
        """Return this time limit alone, for work that a cache or compiled code may spare.

        The caller spends a fixed price for it, so that steps do not depend on earlier questions.
        """
        clock = Budget()
        clock.timeout, clock._end = self.timeout, self._end
        return clock

    @contextmanager
    def attempt(self, steps: float = math.inf) -> Iterator["Budget"]:
        """Give a block a `part`, and go on after it if it proves too costly.

        Running out of time, or of this budget's own steps, still ends the search.
        """
        try:
            yield self.part(steps)
        except OutOfTimeError:
            raise
        except TooCostlyError:
            self.spend(0)

    def each(self, items: Iterable[Item]) -> Iterator[Item]:
        """Yield the items, at a step each."""
        for item in items:
            self.spend()
            yield item

    def require(self, seconds: float, work: str) -> None:
        """End the job now if a long step that nothing can stop would outlast the time left."""
        self.spend(0)
        if seconds > _BRIEF_SECONDS and seconds > self.seconds_left:
            raise OutOfTimeError(f"the time limit of {self.timeout:g} s is too short for {work}")

    def require_bits(self, bits: int) -> None:
        """End the job now if the time left is too short to reduce a fraction of this length."""
        self.require((bits / _BITS_IN_A_SECOND) ** 2, "numbers of so many digits")

    def paused_between(self, items: Iterable[Item]) -> Iterator[Item]:
        """Yield the items, and from now on stop the clock whenever none is being asked for."""

        def resumed(left: float) -> Iterator[Item]:
            self._end = monotonic() + left
            for item in items:
                left = self.seconds_left
                yield item
                self._end = monotonic() + left

        return resumed(self.seconds_left)


TimeLimit = float | Budget | None
"""Seconds from now, the budget of a larger job, or None for no limit."""
