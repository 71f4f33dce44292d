"""What every command shares: safe printing, JSON Lines, progress and the exit status."""

import json
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields, is_dataclass
from enum import IntEnum
from fractions import Fraction
from typing import TypeVar

import typer

from dagmata.cli.options import AsJson
from dagmata.core.errors import InputError, OnError
from dagmata.core.numbers import exact_text
from dagmata.core.text import one_line, printable
from dagmata.formats.files import good_items

Item = TypeVar("Item")


class Status(IntEnum):
    """The exit statuses."""

    ANSWERED = 0
    DOES_NOT_HOLD = 1
    BAD_INPUT = 2
    UNKNOWN = 3


def text_of(*lines: str) -> str:
    """Return lines of the answer. Each stays one line, whatever users' text it holds."""
    return "\n".join(lines if "".join(lines).isprintable() else map(one_line, lines)) + "\n"


def say(*lines: str) -> None:
    """Print `text_of` the lines."""
    sys.stdout.write(text_of(*lines))


def say_data(text: str) -> None:
    """Print a line for a program to read: only a terminal gets its odd characters spelled out."""
    print(printable(text) if sys.stdout.isatty() else text)


def note(text: str) -> None:
    """Print one line that is not part of the answer, on standard error."""
    sys.stdout.flush()
    print(one_line(text), file=sys.stderr)


def json_line(record: Mapping[str, object]) -> str:
    """Return one JSON line. Fractions become strings; a float field that is not finite is null."""
    finite = {
        key: None if isinstance(value, float) and not math.isfinite(value) else value
        for key, value in record.items()
    }
    return _as_json(finite) + "\n"


def say_json(record: Mapping[str, object]) -> None:
    """Print a `json_line`."""
    sys.stdout.write(json_line(record))


def _json_form(value: object) -> object:
    if isinstance(value, Fraction):
        return exact_text(value)
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    raise TypeError(f"{type(value).__name__} has no JSON form")


_as_json = json.JSONEncoder(default=_json_form, allow_nan=False, check_circular=False).encode


@dataclass
class Report:
    """How a command shows its items, and the bad, failed and undecided ones among them.

    A command with a parameter of this type has ``--json``, and is finished when it returns.
    """

    as_json: AsJson = False

    def __post_init__(self) -> None:
        self.bad_items = self.failed_items = self.unknown_items = 0

    def show(self, record: Mapping[str, object], *lines: str) -> None:
        """Print an answer, as JSON or as lines."""
        say_json(record) if self.as_json else say(*lines)

    def bad_item(self, error: InputError) -> None:
        """Report a malformed item in its place."""
        self.bad_items += 1
        if self.as_json:
            say_json({"error": error.cause, "file": error.source, "line": error.line})
        note(f"error: {error}")

    def unknown(self, reason: str) -> None:
        """Report an item that a limit left without its output."""
        self.unknown_items += 1
        note(f"unknown: {reason}")

    def good_items(self, items: Iterable[Item | InputError]) -> Iterator[Item]:
        """Yield the good items, reporting each bad one as it is passed."""
        return good_items(items, self.bad_item)

    def finish(self) -> None:
        """Exit with the status that the items call for, the gravest first."""
        if self.bad_items:
            raise typer.Exit(Status.BAD_INPUT)
        if self.failed_items:
            raise typer.Exit(Status.DOES_NOT_HOLD)
        if self.unknown_items:
            raise typer.Exit(Status.UNKNOWN)


def skipping(skip_bad: bool) -> OnError:
    """Return what a command that writes a file does about an item that it cannot use."""

    def on_error(error: InputError) -> None:
        if not skip_bad:
            cause = f"{error.cause} (--skip-bad goes on without it)"
            raise InputError(cause, error.source, error.line)
        note(f"skipped: {error}")

    return on_error


@contextmanager
def progress(description: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a bar, which shows only where stderr is a terminal."""
    if not sys.stderr.isatty():
        yield lambda steps: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    with Progress(
        description,
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        # Rich would otherwise send a redirected answer to the terminal.
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        task = bar.add_task(description, total=total)
        yield lambda steps: bar.advance(task, steps)


def tracked(description: str, items: Iterable[Item], total: int | None = None) -> Iterator[Item]:
    """Yield the items under a progress bar."""
    with progress(description, total) as advance:
        for item in items:
            yield item
            advance(1)
