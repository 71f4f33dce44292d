"""Lines of text in, whole files out: the plumbing under every reader and writer."""

import codecs
import errno
import gzip
import io
import os
import re
import signal
import sys
import weakref
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import chain, tee
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, TypeVar, cast

from dagmata.core.errors import InputError, OnError, pass_on
from dagmata.core.text import printable

Item = TypeVar("Item")
FilePath = str | os.PathLike[str]
OnBadBytes = Callable[[InputError], str] | None

Passage = tuple[int, str]
"""The number of a line, and the text of it and of any lines after it, without the last end."""

MAX_LINE = 64_000_000
"""The most characters in one line of any file."""

TERMINATIONS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]

_MOST_LINKS = 40
_BUFFER_SIZE = 1 << 16


def source_name(path: FilePath) -> str:
    """Return what messages call the file."""
    return "<stdin>" if str(path) == "-" else str(path)


def format_suffix(path: FilePath) -> str:
    """Return the ending that tells the format.

    >>> format_suffix("bank.AMR.gz")
    '.amr'
    """
    return Path(str(path).lower().removesuffix(".gz")).suffix


def read_lines(path: FilePath, on_bad_bytes: OnBadBytes = None) -> Iterator[tuple[int, str]]:
    """Yield the numbered lines, without their ends, of a UTF-8 file, a ``.gz`` or ``-``.

    A line that is not UTF-8 is an error, unless ``on_bad_bytes`` gives a text to take its place.
    """
    return lines_of(read_passages(path, on_bad_bytes))


def lines_of(passages: Iterable[Passage]) -> Iterator[tuple[int, str]]:
    """Cut passages into numbered lines."""
    return chain.from_iterable(enumerate(text.split("\n"), number) for number, text in passages)


def read_passages(path: FilePath, on_bad_bytes: OnBadBytes = None) -> Iterator[Passage]:
    """Like `read_lines`, but yield as many lines at once as have arrived and fit a buffer."""
    source = source_name(path)
    number, has_text = 1, False
    try:
        with open_bytes(path) as data:
            for text in _whole_lines(data, path):
                # Only a passage with a fault is taken line by line.
                is_sound = len(text) <= MAX_LINE and _is_text(text)
                for part in [text] if is_sound else re.findall(".+\n?|\n", text):
                    if len(part) > MAX_LINE:
                        cause = f"the line has over {MAX_LINE:,} characters"
                        raise InputError(cause, source, number)
                    if is_sound or _is_text(part):
                        has_text = True
                    else:
                        cause = "this is not UTF-8 text; save it as UTF-8"
                        # A file that starts like this is UTF-16 or binary: one message is enough.
                        if on_bad_bytes is None or ("\0" in part and not has_text):
                            raise InputError(cause, source, number)
                        part = on_bad_bytes(InputError(cause, source, number))
                    # Files that were joined can each bring a byte order mark.
                    part = part.removeprefix("\ufeff").removesuffix("\n").replace("\n\ufeff", "\n")
                    yield number, part
                    number += part.count("\n") + 1
    except (OSError, EOFError, zlib.error) as error:
        raise _unreadable(error, path, number - 1 or None) from error


def _whole_lines(data: Any, path: FilePath) -> Iterator[str]:
    """Yield the text in pieces that end with a line, unless that is past the limit."""
    stream = gzip.GzipFile(fileobj=data) if str(path).lower().endswith(".gz") else data
    # Bad bytes are let through so that their line can be named.
    utf8 = codecs.getincrementaldecoder("utf-8-sig")("surrogateescape")
    decoder = io.IncrementalNewlineDecoder(utf8, translate=True)
    begun: list[str] = []
    size = 0
    while size <= MAX_LINE and (chunk := stream.read1()):
        lines, end, rest = decoder.decode(chunk).rpartition("\n")
        if end:
            yield "".join((*begun, lines, end))
            begun, size = [], 0
        begun.append(rest)
        size += len(rest)
    if last := "".join((*begun, decoder.decode(b"", final=True))):
        yield last


def _is_text(text: str) -> bool:
    try:
        return "\0" not in text and (text.isascii() or bool(text.encode()))
    except UnicodeEncodeError:
        return False


def _unreadable(error: Exception, path: FilePath, line: int | None = None) -> InputError:
    cause = getattr(error, "strerror", None) or str(error)
    return InputError(f"cannot read the file: {cause}", source_name(path), line)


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


def open_bytes(path: FilePath) -> io.BufferedReader:
    """Open a file, or standard input for ``-``."""
    return io.BufferedReader(path if isinstance(path, _Pipe) else _open_raw(path), _BUFFER_SIZE)


def _open_raw(path: FilePath) -> io.FileIO:
    try:
        if str(path) == "-":
            return io.FileIO(sys.stdin.fileno() if sys.stdin else 0, closefd=False)
        return io.FileIO(path)
    except OSError as error:
        raise _unreadable(error, path) from error


class _Pipe(io.RawIOBase):
    """An open input that can be read only once. It passes for its own name."""

    def __init__(self, path: FilePath, chunks: Iterator[bytes]) -> None:
        self.path, self.chunks, self._rest = path, chunks, b""

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    __str__ = __fspath__

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._rest or next(self.chunks, b"")
        size = min(len(data), len(buffer))
        buffer[:size], self._rest = data[:size], data[size:]
        return size


def is_regular(path: FilePath) -> bool:
    """Whether an input is a file that can be read again and again."""
    return str(path) != "-" and os.path.isfile(path)  # noqa: PTH113


def with_preview(path: FilePath) -> tuple[FilePath, FilePath]:
    """Return two names for an input. Each reads it from its start, even if it is a pipe."""
    if isinstance(path, _Pipe):
        chunks = path.chunks
    elif is_regular(path):
        return path, path
    else:
        raw = _open_raw(path)
        read = partial(os.read, raw.fileno(), _BUFFER_SIZE)
        weakref.finalize(read, raw.close)
        chunks = iter(read, b"")
    whole, preview = tee(chunks)
    return _Pipe(path, whole), _Pipe(path, preview)


def good_items(items: Iterable[Item | InputError], on_error: OnError = None) -> Iterator[Item]:
    """Yield a corpus's good items. A bad one goes to ``on_error``, or is raised without it."""
    for item in items:
        if isinstance(item, InputError):
            pass_on(item, on_error)
        else:
            yield item


def descriptor(path: FilePath) -> int | None:
    """Return the open descriptor that an output names, as ``-`` and ``/dev/stdout`` do 1."""
    if str(path) == "-":
        return 1
    link = Path(path)
    with suppress(OSError):
        for _ in range(_MOST_LINKS):
            if link.name.isdecimal() and link.parent.samefile("/dev/fd"):
                return int(link.name)
            link = link.parent / link.readlink()
    return None


def require_writable(path: FilePath, as_folder: bool = False) -> None:
    """Raise now the error that writing the file, or files in the folder, would meet."""
    if str(path) == "-" and not as_folder:
        return
    target = Path(os.path.realpath(path))
    with _writing(path):
        if as_folder:
            TemporaryFile(dir=next(filter(Path.exists, (target, *target.parents)))).close()
        elif (number := descriptor(path)) is not None:
            os.write(number, b"")
        elif target.is_dir():
            raise OSError(errno.EISDIR, "it is a folder")
        elif target.exists() and not os.access(target, os.W_OK):
            raise OSError(errno.EACCES, "it is read-only")
        elif not target.parent.exists():
            raise OSError(errno.ENOENT, f"there is no folder {target.parent}")
        elif target.is_file() or not target.exists():
            TemporaryFile(dir=target.parent).close()


@contextmanager
def _writing(path: FilePath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.EPIPE, errno.ENOMEM):
            raise
        raise InputError(f"cannot write the file: {error.strerror}", str(path)) from error


@contextmanager
def atomic_output(path: FilePath) -> Iterator[IO[bytes]]:
    """Yield a stream whose bytes replace ``path`` all at once or not at all; ``-`` is stdout.

    A device, a pipe or an open descriptor is written to, never replaced. Only a terminal gets
    control characters spelled out.
    """
    number = descriptor(path)
    if number is not None:
        sys.stdout.flush()
    with _writing(path), ExitStack() as opened:
        stream: IO[bytes]
        if str(path) == "-":
            stream = sys.stdout.buffer
        elif number is not None:
            stream = opened.enter_context(os.fdopen(number, "wb", closefd=False))
        elif Path(path).exists() and not Path(path).is_file():
            stream = opened.enter_context(Path(path).open("wb"))
        else:
            opened.enter_context(_exiting_on_termination())
            stream = opened.enter_context(_replacement(Path(os.path.realpath(path))))
        yield cast(IO[bytes], _Terminal(stream)) if stream.isatty() else stream


class _Terminal(io.RawIOBase):
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        try:
            self._stream.write(printable(bytes(data).decode()).encode())
        except UnicodeDecodeError:
            raise InputError("this output is not text; send it to a file or a pipe") from None
        return len(data)


@contextmanager
def _replacement(target: Path) -> Iterator[IO[bytes]]:
    draft = target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.tmp")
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


@contextmanager
def _exiting_on_termination() -> Iterator[None]:
    """Make `SystemExit` of the signals that would end the process before it removes a draft."""
    with ExitStack() as restore:
        for number in TERMINATIONS:
            if signal.getsignal(number) is signal.SIG_DFL:
                with suppress(ValueError):  # Only the main thread may set handlers.
                    signal.signal(number, lambda number, _: sys.exit(128 + number))
                    restore.callback(signal.signal, number, signal.SIG_DFL)
        yield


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
