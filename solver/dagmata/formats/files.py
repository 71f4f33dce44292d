"""Lines of text in, whole files out: the plumbing under every reader and writer."""

import errno
import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, Any, TypeVar, cast

from dagmata.core.errors import InputError, OnError, pass_on
from dagmata.core.text import printable

Item = TypeVar("Item")
FilePath = str | os.PathLike[str]

MAX_LINE = 64_000_000
"""The most characters in one line of any file."""

_MOST_LINKS = 40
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
        raise _unreadable(error, path, number or None) from error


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


@contextmanager
def _open_text(path: FilePath) -> Iterator[IO[str]]:
    with open_bytes(path) as stream:
        data: Any = gzip.open(stream) if str(path).lower().endswith(".gz") else stream  # noqa: SIM115
        # Bad bytes are let through so that read_lines can name their line.
        with io.TextIOWrapper(data, encoding="utf-8-sig", errors="surrogateescape") as text:
            yield text


def open_bytes(path: FilePath) -> io.BufferedReader:
    """Open a file, or standard input for ``-``."""
    try:
        return io.BufferedReader(_Replay(path) if isinstance(path, _Pipe) else _open_raw(path))
    except OSError as error:
        raise _unreadable(error, path) from error


def _open_raw(path: FilePath) -> io.FileIO:
    if str(path) != "-":
        return io.FileIO(path)
    return io.FileIO(sys.stdin.fileno() if sys.stdin else 0, closefd=False)


class _Pipe(os.PathLike[str]):
    """The name of an input that can be read only once, with the bytes that previews took."""

    def __init__(self, path: FilePath) -> None:
        self.path = path
        self.raw: io.FileIO | None = None
        self.kept = bytearray()
        self.is_previewed = self.has_ended = False

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    __str__ = __fspath__

    def __del__(self) -> None:
        if self.raw:
            self.raw.close()


class _Replay(io.RawIOBase):
    """One reading of a pipe: first what earlier previews kept, then the rest."""

    def __init__(self, pipe: _Pipe) -> None:
        self._pipe, self._position, self._keeps = pipe, 0, pipe.is_previewed
        self._raw = pipe.raw = pipe.raw or _open_raw(pipe.path)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._pipe.kept[self._position : self._position + len(buffer)]
        if not (data or self._pipe.has_ended):
            data += self._raw.read(len(buffer)) or b""
            # A terminal gives its end only once.
            self._pipe.has_ended = not data
            if self._keeps:
                self._pipe.kept += data
        self._position += len(data)
        buffer[: len(data)] = data
        return len(data)


def rereadable(path: FilePath) -> FilePath:
    """Return a name for the input that loses nothing to what is read while `previewing` it."""
    is_file = str(path) != "-" and os.path.isfile(path)  # noqa: PTH113
    return path if is_file or isinstance(path, _Pipe) else _Pipe(path)


@contextmanager
def previewing(path: FilePath) -> Iterator[None]:
    """Within this, every reading of a `rereadable` input leaves it whole for the next."""
    pipe = path if isinstance(path, _Pipe) else _Pipe(path)
    pipe.is_previewed = True
    try:
        yield
    finally:
        pipe.is_previewed = False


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
            _try_folder(next(folder for folder in (target, *target.parents) if folder.exists()))
        elif (number := descriptor(path)) is not None:
            os.write(number, b"")
        elif target.is_dir():
            raise OSError(errno.EISDIR, "it is a folder")
        elif target.exists() and not os.access(target, os.W_OK):
            raise OSError(errno.EACCES, "it is read-only")
        elif not target.parent.exists():
            raise OSError(errno.ENOENT, f"there is no folder {target.parent}")
        elif target.is_file() or not target.exists():
            _try_folder(target.parent)


def _try_folder(folder: Path) -> None:
    draft = _draft(folder / "trial")
    draft.touch(exist_ok=False)
    draft.unlink()


def _draft(target: Path) -> Path:
    return target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.tmp")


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
    draft = _draft(target)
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
