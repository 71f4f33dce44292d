"""Running a kernel's source as plain Python, within an allowance of work, or not at all.

Work is counted in turns, of about a microsecond each: one for each item of a ``range``, and what
slower operations take off `meter`.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

_TURNS_TO_START_A_LOOP = 2
_BYTES_COPIED_IN_A_TURN = 4096
_LONG_LOOP = 256
_SAMPLED_PART = 16


class Attempt(NamedTuple):
    """The turns that a call took, and its result if it finished."""

    turns: int
    finished: bool
    result: Any = None


class _TooLongError(Exception):
    pass


class _Meter(threading.local):
    is_running = False
    left = 0


meter = _Meter()


def copy_of(function: Callable[..., Any], **overrides: object) -> Callable[..., Any]:
    """Return the same code, with other values for some global names."""
    names = function.__globals__ | overrides
    return FunctionType(function.__code__, names, None, function.__defaults__, function.__closure__)


def counting(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return a function that does the same, and counts its turns in an `attempt`."""
    return copy_of(function, range=_counted_range)


def attempt(function: Callable[..., Any], arguments: tuple[Any, ...], turns: int) -> Attempt:
    """Call a `counting` function. If it cannot finish, leave its arguments as they were.

    It cannot if it needs more turns, or where Python's arithmetic parts from the machine's: that
    raises, as on overflow or at the logarithm of 0.
    """
    arrays = list(_writable_arrays(arguments))
    meter.left = turns - sum(array.nbytes for array in arrays) // _BYTES_COPIED_IN_A_TURN
    if meter.left <= 0:
        return Attempt(0, False)
    saved = [array.copy() for array in arrays]
    meter.is_running = True
    try:
        with np.errstate(all="ignore", over="raise"):
            result = function(*arguments)
    except (_TooLongError, ArithmeticError, ValueError):
        for array, before in zip(arrays, saved, strict=True):
            # Other threads may be reading what the kernel only reads.
            if array.tobytes() != before.tobytes():
                array[...] = before
        return Attempt(turns - max(meter.left, 0), False)
    finally:
        meter.is_running = False
    return Attempt(turns - meter.left, True, result)


def _writable_arrays(values: tuple[Any, ...]) -> Iterator[np.typing.NDArray[Any]]:
    for value in values:
        if isinstance(value, tuple):
            yield from _writable_arrays(value)
        elif isinstance(value, np.ndarray) and value.flags.writeable:
            yield value


def _counted_range(*bounds: int) -> Iterable[int]:
    turns = range(*bounds)
    left = meter.left - len(turns) - _TURNS_TO_START_A_LOOP
    if left < 0:
        raise _TooLongError
    meter.left = left
    return turns if len(turns) < _LONG_LOOP else _foreseeing(turns)


def _foreseeing(turns: range) -> Iterator[int]:
    """Give up early on a loop whose start shows that it will not end in time."""
    before, sample = meter.left, len(turns) // _SAMPLED_PART
    yield from turns[:sample]
    if (before - meter.left) * (_SAMPLED_PART - 1) > meter.left:
        raise _TooLongError
    yield from turns[sample:]
