"""Keeping steps that cannot be stopped, and lazy searches to a time limit."""

from collections.abc import Callable, Iterator
from itertools import islice
from time import monotonic
from typing import TypeVar

from dagmata.core.errors import OutOfTimeError
from dagmata.core.limits import Budget

Item = TypeVar("Item")

_GRACE_SECONDS = 0.3


def require_time(seconds: float, budget: Budget) -> None:
    """Give up before a step that cannot be stopped, if its price would overrun the limit."""
    budget.spend()
    if seconds > _GRACE_SECONDS and seconds > budget.seconds_left + _GRACE_SECONDS:
        raise OutOfTimeError(f"the time limit of {budget.timeout:g} s is too short")


class _Stopwatch(Budget):
    """A time limit that is used up only between `resume` and `pause`."""

    def __init__(self, seconds: float | None) -> None:
        super().__init__(seconds)
        self.pause()

    def pause(self) -> None:
        self._paused = monotonic()

    def resume(self) -> None:
        self._end += monotonic() - self._paused


class LazySearch(Iterator[Item]):
    """What a search finds, under a limit on its own time and not on the caller's between items.

    In a condition it is true if an item is left. A search that gave up raises each time it is
    asked, so it never passes for one that is complete.
    """

    def __init__(self, search: Callable[[Budget], Iterator[Item]], timeout: float | None) -> None:
        self._clock = _Stopwatch(timeout)
        self._items = search(self._clock)
        self._ahead: list[Item] = []
        self._failure: BaseException | None = None

    def __next__(self) -> Item:
        if not self:
            raise StopIteration
        return self._ahead.pop()

    def __bool__(self) -> bool:
        if self._failure is not None:
            raise self._failure
        if not self._ahead:
            self._clock.resume()
            try:
                self._ahead += islice(self._items, 1)
            except BaseException as failure:
                self._failure = failure
                raise
            finally:
                self._clock.pause()
        return bool(self._ahead)
