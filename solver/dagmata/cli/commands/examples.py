"""``dagmata examples``."""

from pathlib import Path
from typing import Annotated

import typer

from dagmata import copy_examples
from dagmata.cli.guard import OutputShape, Writes
from dagmata.cli.output import say


def command(
    folder: Annotated[
        Path, typer.Argument(help="Where to put them."), Writes(shape=OutputShape.FOLDER)
    ] = Path("examples"),
) -> None:
    """Copy the example files that the manual uses into a folder."""
    say(f"{len(copy_examples(folder))} example files are in {folder}")
