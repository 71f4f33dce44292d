"""Where a command that makes one file per item writes them."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from dagmata.errors import InputError
from dagmata.formats.files import make_folder

Item = TypeVar("Item")

FileOrFolder = Annotated[
    Path, typer.Option("--output", "-o", help="A file for one item, or a folder for many.")
]


def file_stem(position: int, item: object) -> str:
    """Name an item's file safely; the position keeps equal ids apart."""
    name = re.sub("[^A-Za-z0-9_.-]", "_", getattr(item, "id", ""))[:80]
    return f"{position}-{name}" if name else str(position)


def with_targets(items: Iterator[Item], output: Path, suffix: str) -> Iterator[tuple[Item, Path]]:
    """Pair each item with ``output`` itself, or with a file in it if it names a folder."""
    first = list(islice(items, 2))
    if not first:
        raise InputError("there is nothing to write")
    to_folder = str(output) != "-" and (output.is_dir() or not (output.suffix or output.exists()))
    if len(first) > 1 and not to_folder:
        raise InputError("each item needs its own file: pick one with --id, or give -o a folder")
    if to_folder:
        make_folder(output)
    for position, item in enumerate(chain(first, items), 1):
        yield item, output / (file_stem(position, item) + suffix) if to_folder else output
