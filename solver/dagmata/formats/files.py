"""Lines of text in, whole files out: the plumbing under every reader and writer."""

import gzip
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, TypeVar

from dagmata.errors import InputError, OnError, pass_on

Item = TypeVar("Item")
FilePath = str | os.PathLike[str]

MAX_LINE = 64_000_000
"""The most characters in one line of any file."""

_NOT_TEXT = re.compile("[\0\udc80-\udcff]")


def source_name(path: FilePath) -> str:
    """Return what messages call the file."""
    return "<stdin>" if str(path) == "-" else str(path)


def format_suffix(path: FilePath) -> str:
    """Return the ending that tells the format.

    >>> format_suffix("bank.AMR.gz")
    '.amr'
    """
    return Path(str(path).lower().removesuffix(".gz")).suffix


def read_lines(
    path: FilePath, on_bad_bytes: Callable[[InputError], str] | None = None
) -> Iterator[tuple[int, str]]:
    """Yield the numbered lines, without their ends, of a UTF-8 file, a ``.gz`` or ``-``.

    A line that is not UTF-8 is an error, unless ``on_bad_bytes`` gives a text to take its place.
    """
    source = source_name(path)
    number, has_text = 0, False
    try:
        with _open_text(path) as stream:
            for number, line in enumerate(iter(partial(stream.readline, MAX_LINE + 1), ""), 1):
                if len(line) > MAX_LINE:
                    raise InputError(f"the line has over {MAX_LINE:,} characters", source, number)
                if ("\0" in line or not line.isascii()) and _NOT_TEXT.search(line):
                    fault = InputError("this is not UTF-8 text; save it as UTF-8", source, number)
                    # A file that starts like this is UTF-16 or binary, and one message is enough.
                    if on_bad_bytes is None or ("\0" in line and not has_text):
                        raise fault
                    line = on_bad_bytes(fault)
                else:
                    has_text = True
                # Files that were joined can each bring a byte order mark.
                yield number, line.removeprefix("\ufeff").removesuffix("\n")
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise InputError(f"cannot read the file: {cause}", source, number or None) from error


class StandIn:
    """An ``on_bad_bytes`` that gives a text on which the reader fails, and keeps the real cause."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._causes: dict[int | None, InputError] = {}

    def __call__(self, error: InputError) -> str:
        self._causes[error.line] = error
        return self._text

    def cause_of(self, error: InputError) -> InputError:
        """Return the real cause if the error is on a line that was replaced, else the error."""
        return self._causes.pop(error.line, error)


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield the lines of a string as `read_lines` does those of a file."""
    return enumerate(re.split(r"\r\n?|\n", text.removeprefix("\ufeff")), 1)


def _open_text(path: FilePath) -> IO[str]:
    # Bad bytes are let through so that read_lines can name their line.
    if str(path).lower().endswith(".gz"):
        return gzip.open(path, "rt", encoding="utf-8-sig", errors="surrogateescape")
    piped = str(path) == "-"
    file = sys.stdin.fileno() if piped else path
    return open(file, encoding="utf-8-sig", errors="surrogateescape", closefd=not piped)


def good_items(items: Iterable[Item | InputError], on_error: OnError = None) -> Iterator[Item]:
    """Yield a corpus's good items. A bad one goes to ``on_error``, or is raised without it."""
    for item in items:
        if isinstance(item, InputError):
            pass_on(item, on_error)
        else:
            yield item


@contextmanager
def atomic_output(path: FilePath) -> Iterator[IO[bytes]]:
    """Yield a stream whose bytes replace ``path`` all at once or not at all; ``-`` is stdout."""
    if str(path) == "-":
        sys.stdout.flush()
        yield sys.stdout.buffer
        return
    try:
        if Path(path).exists() and not Path(path).is_file():
            # A device or a pipe must be written to, never replaced.
            with Path(path).open("wb") as stream:
                yield stream
        else:
            with _replacement(Path(path).resolve()) as stream:
                yield stream
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot write the file: {error.strerror}", str(path)) from error


@contextmanager
def _replacement(target: Path) -> Iterator[IO[bytes]]:
    draft = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.tmp")
    try:
        with draft.open("xb") as stream:
            yield stream
            # Waiting for the disk takes milliseconds, and matters only with an old file at stake.
            if target.exists():
                stream.flush()
                os.fsync(stream.fileno())
                draft.chmod(target.stat().st_mode)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def make_folder(path: FilePath) -> None:
    """Make a folder for outputs, unless it is there."""
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder: {error.strerror}", str(path)) from error


def write_text(path: FilePath, text: str | Iterable[str]) -> None:
    """Write a string, or pieces of one, atomically as UTF-8; gzipped if the name ends in .gz."""
    pieces = (piece.encode() for piece in ([text] if isinstance(text, str) else text))
    with atomic_output(path) as stream:
        if str(path).lower().endswith(".gz"):
            with gzip.GzipFile("", "wb", fileobj=stream, mtime=0) as packed:
                packed.writelines(pieces)
        else:
            stream.writelines(pieces)
