"""Where a command that makes one file per item writes them."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from dagmata.cli.guard import OutputShape, Writes, file_stem, names_folder
from dagmata.core.errors import InputError
from dagmata.formats.files import make_folder
from dagmata.formats.kinds import Kind

Item = TypeVar("Item")

_OUTPUT = typer.Option("--output", "-o", help="A file for one item, or a folder for many.")
Formulas = Annotated[Path, _OUTPUT, Writes(Kind.FORMULA, shape=OutputShape.FILE_OR_FOLDER)]
Pictures = Annotated[Path, _OUTPUT, Writes(Kind.PICTURE, shape=OutputShape.FILE_OR_FOLDER)]


def with_targets(items: Iterator[Item], output: Path, suffix: str) -> Iterator[tuple[Item, Path]]:
    """Pair each item with ``output`` itself, or with a file in it if it names a folder."""
    first = list(islice(items, 2))
    if not first:
        raise InputError("there is nothing to write")
    to_folder = names_folder(output)
    if len(first) > 1 and not to_folder:
        raise InputError("each item needs its own file: pick one with --id, or give -o a folder")
    if to_folder:
        make_folder(output)
    for position, item in enumerate(chain(first, items), 1):
        yield item, output / (file_stem(position, item) + suffix) if to_folder else output
