"""The exceptions that dagmata raises on purpose."""

from collections.abc import Callable


class DagmataError(Exception):
    """The base of every error that is the caller's to handle."""


class InputError(DagmataError, ValueError):
    """A file or an argument is malformed.

    >>> print(InputError("the label is missing", "a.dga", 3))
    a.dga:3: the label is missing
    """

    def __init__(self, cause: str, source: str | None = None, line: int | None = None) -> None:
        super().__init__(cause, source, line)
        self.cause = cause
        self.source = source
        self.line = line

    def __str__(self) -> str:
        if self.line is None:
            return f"{self.source}: {self.cause}" if self.source else self.cause
        place = f"{self.source}:{self.line}" if self.source else f"line {self.line}"
        return f"{place}: {self.cause}"


OnError = Callable[[InputError], object] | None
"""What takes the error for each bad item of a corpus; without it, the first is raised."""


def pass_on(error: InputError, on_error: OnError) -> None:
    """Give a bad item's error to ``on_error``, or raise it if there is none."""
    if on_error is None:
        raise error
    on_error(error)


class UnsupportedError(DagmataError):
    """The operation is not defined, or not implemented, for this variant of automaton."""


class TooCostlyError(DagmataError):
    """The work would pass a stated limit on size or memory, so the answer is unknown."""


class OutOfTimeError(TooCostlyError):
    """The time limit ran out, so the answer is unknown."""
