"""``dagmata convert``."""

from pathlib import Path
from typing import Annotated

import typer

from dagmata.cli import graph_input, options
from dagmata.cli.output import skipping
from dagmata.formats.files import good_items
from dagmata.formats.graphs import write_graphs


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
    format: graph_input.Format = None,
    label: graph_input.Label = None,
    properties: graph_input.Properties = True,
    ids: graph_input.Ids = None,
) -> None:
    """Write graphs in another format.

    The output holds each graph as automata see it: its id, labels and edges. Sentences, anchors,
    tops and comments are not part of that.
    """
    items = graph_input.selected_graphs(graphs, format, label, properties, ids)
    write_graphs(good_items(items, skipping(skip_bad)), output, to)
