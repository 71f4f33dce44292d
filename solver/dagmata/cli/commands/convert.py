"""``dagmata convert``."""

import os
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from dagmata import InputError, write_graphs
from dagmata.cli import graph_input, options
from dagmata.cli.guard import is_same_file
from dagmata.cli.output import note, skipping
from dagmata.formats.files import good_items
from dagmata.formats.kinds import (
    ONLY_READ,
    GraphFormat,
    Kind,
    graph_format,
    identify,
    output_content,
)


def command(
    graphs: graph_input.GraphsFile,
    output: options.GraphsOutput = Path("-"),
    to: Annotated[
        str | None,
        typer.Option(
            metavar="FORMAT", help="mrp or penman. By default the output's ending, or mrp."
        ),
    ] = None,
    skip_bad: options.SkipBad = False,
    *,
    reading: graph_input.Graphs,
) -> None:
    """Write graphs in another format, with all that it can hold, and name whatever it cannot."""
    if is_same_file(graphs, output):
        to = _format_in_place(output, to, skip_bad, reading)
    on_error = skipping(skip_bad)
    items = good_items(reading.graphs(graphs), on_error)
    write_graphs(items, output, to, on_loss=lambda loss: note(f"lost: {loss}"), on_error=on_error)


def _format_in_place(
    file: Path, to: str | None, skip_bad: bool, reading: graph_input.Graphs
) -> GraphFormat:
    """Return the format in which the file is rewritten, unless that would lose part of it."""

    def refuse(loss: object) -> NoReturn:
        raise InputError(f"the output would overwrite its input, and {loss}", str(file))

    if reading.ids or skip_bad or not reading.properties:
        refuse("--id, --skip-bad and --no-properties leave some of it out; name another file")
    own = identify(file, Kind.GRAPHS, format=reading.format).format
    format = graph_format(to or output_content(file, Kind.GRAPHS).format or str(own))
    if format != own or own in ONLY_READ:
        refuse(f"{own} would not stay {own}; name another file")
    write_graphs(good_items(reading.graphs(file)), os.devnull, format, on_loss=refuse)
    return format
