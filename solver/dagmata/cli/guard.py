"""The check, before any work, that a command can write its outputs and will lose nothing by it."""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from dagmata.core.errors import InputError
from dagmata.formats.files import descriptor, require_writable, source_name
from dagmata.formats.kinds import Kind, endings, evident_kind, output_content

_STANDARD = Path("-")
_HARD_TO_MAKE_AGAIN = (Kind.GRAPHS, Kind.TREES, Kind.MODEL)


class OutputShape(Enum):
    """What an output names."""

    FILE = auto()
    FOLDER = auto()
    FILE_OR_FOLDER = auto()


class Reads:
    """Marks a parameter as an input that holds one of these kinds."""

    def __init__(self, *kinds: Kind) -> None:
        self.kinds = kinds


class Writes:
    """Marks a parameter as an output that will hold one of these kinds, by default the first."""

    def __init__(self, *kinds: Kind, shape: OutputShape = OutputShape.FILE) -> None:
        self.kinds, self.shape = kinds, shape


class _Folder(type(Path())):  # type: ignore[misc]
    """An output that was written with a slash at its end, which a `Path` forgets."""


def output_path(text: str) -> Path:
    """Read the name of an output."""
    return _Folder(text) if text.endswith(("/", os.sep)) else Path(text)


class _Output(NamedTuple):
    path: Path
    kinds: tuple[Kind, ...]
    identity: object
    is_stream: bool


def guard(inputs: Sequence[tuple[Path, Reads]], outputs: Sequence[tuple[Path, Writes]]) -> None:
    """Refuse an output that cannot be written, or that would spoil an input or another output.

    An input may be rewritten as its own kind. Standard output always counts as an output.
    """
    if sum(path == _STANDARD for path, _ in inputs) > 1:
        raise InputError("only one of the files can be standard input")
    read = [(_identity(path, 0), path, mark) for path, mark in inputs]
    written: dict[object, _Output] = {}
    for path, kinds in [(_STANDARD, ()), *(file for out in outputs for file in _files(*out))]:
        output = _Output(path, kinds, _identity(path, 1), descriptor(path) is not None)
        if output.identity is not None:
            for identity, source, mark in read:
                if identity == output.identity:
                    _require_own_kind(source, mark, output)
            earlier = written.setdefault(output.identity, output)
            if earlier is not output and not (earlier.is_stream and output.is_stream):
                cause = f"another output ({_name(earlier.path)}) is the same file; name another"
                raise InputError(cause, _name(path))
        if kinds:
            require_writable(path)
            _require_fitting(output)


def is_same_file(source: Path, output: Path) -> bool:
    """Whether an output is an input, under whatever name."""
    identity = _identity(source, 0)
    return identity is not None and identity == _identity(output, 1)


def names_folder(output: Path) -> bool:
    """Whether an output that may be either is a folder: it is one, or is new and has no ending."""
    if isinstance(output, _Folder):
        return True
    if descriptor(output) is not None:
        return False
    return os.path.isdir(output) or not (output.suffix or os.path.exists(output))  # noqa: PTH110, PTH112


def file_stem(position: int, item: object) -> str:
    """Name an item's file in a folder safely; the position keeps equal ids apart."""
    name = re.sub("[^A-Za-z0-9_.-]", "_", getattr(item, "id", ""))[:80]
    return f"{position}-{name}" if name else str(position)


def _files(path: Path, mark: Writes) -> Iterator[tuple[Path, tuple[Kind, ...]]]:
    """Yield the output or, for a folder, the files in it that an item's file could replace."""
    is_folder = mark.shape is OutputShape.FILE_OR_FOLDER and names_folder(path)
    if not (is_folder or mark.shape is OutputShape.FOLDER):
        if isinstance(path, _Folder):
            raise InputError("this names a folder; name a file to write", f"{path}{os.sep}")
        yield path, mark.kinds
        return
    require_writable(path, as_folder=True)
    for member in sorted(path.glob("[1-9]*")):
        if member.suffix in endings(*mark.kinds) and re.fullmatch(r"\d+(-.+)?", member.stem):
            yield member, mark.kinds


def _identity(path: Path, standard: int) -> object:
    """Return what is equal for all names of one file, or None where writing replaces nothing."""
    try:
        status = os.stat(standard if path == _STANDARD else path)  # noqa: PTH116
    except OSError:
        return None if path == _STANDARD else os.path.realpath(path)
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def _require_own_kind(source: Path, mark: Reads, output: _Output) -> None:
    if not output.is_stream:
        held = evident_kind(output.path) or mark.kinds[0]
        if held in output.kinds and held is output_content(output.path, *output.kinds).kind:
            return
    alias = "" if source == output.path != _STANDARD else f" ({source_name(source)})"
    cause = f"the output would overwrite an input{alias}; name another file"
    raise InputError(cause, _name(output.path))


def _require_fitting(output: _Output) -> None:
    kind = output_content(output.path, *output.kinds).kind
    held = None if output.is_stream else evident_kind(output.path)
    if held in _HARD_TO_MAKE_AGAIN and held not in output.kinds:
        cause = f"this file holds {held}, which {kind} would replace; remove it, or name another"
        raise InputError(cause, str(output.path))


def _name(output: Path) -> str:
    return "<stdout>" if output == _STANDARD else str(output)
