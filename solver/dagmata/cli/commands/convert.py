"""``dagmata convert``."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from dagmata import InputError, Tree, write_graphs
from dagmata.cli import graph_input, options
from dagmata.cli.graph_models import refuse_options
from dagmata.cli.guard import Reads, Writes, guard, is_same_file
from dagmata.cli.output import note, skipping
from dagmata.cli.tree_options import TREEBANK, TreebankWords
from dagmata.core.text import either
from dagmata.formats.files import good_items, write_text
from dagmata.formats.graphs.options import FORMATS_WITH
from dagmata.formats.kinds import (
    ONLY_READ,
    GraphFormat,
    Kind,
    TreeFormat,
    graph_format,
    identify,
    output_content,
)

_SENTENCES = ("sentences", "tagged")
_OF_TREES = (*TreeFormat, *_SENTENCES)


def command(
    context: typer.Context,
    file: Annotated[
        Path,
        typer.Argument(metavar="GRAPHS|TREES", help="A file of either, or - for standard input."),
        Reads(Kind.GRAPHS, Kind.TREES),
    ],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", help="The file to write; - for stdout."),
        Writes(Kind.GRAPHS, Kind.TREES),
    ] = Path("-"),
    to: Annotated[
        str | None,
        typer.Option(
            metavar="FORMAT",
            help=f"mrp or penman; for trees {either(_OF_TREES)}. "
            "By default the output's ending, or the first.",
        ),
    ] = None,
    skip_bad: options.SkipBad = False,
    *,
    reading: graph_input.GraphsOrTrees,
    treebank: TreebankWords,
) -> None:
    """Write graphs in another format, or a treebank's clean trees or words; name what is lost."""
    source, kind, _ = identify(file, Kind.GRAPHS, Kind.TREES, format=reading.format)
    written = Kind.SENTENCES if kind is Kind.TREES and to in _SENTENCES else kind
    guard([(file, Reads(kind))], [(output, Writes(written))])
    on_error = skipping(skip_bad)
    if kind is Kind.TREES:
        from dagmata.trees.cleaning import Cleaner

        refuse_options(context, FORMATS_WITH, "for graphs, and these are trees")
        if is_same_file(file, output):
            cause = "the output would overwrite its input, and cleaning loses part of it"
            raise InputError(f"{cause}; name another file", str(file))
        cleaner = Cleaner(treebank.conventions)
        _write_trees(good_items(reading.trees(source, cleaner), on_error), output, to)
        cleaner.report(note)
        return
    refuse_options(context, TREEBANK, "for trees, and these are graphs")
    if is_same_file(file, output):
        to = _format_in_place(output, to, skip_bad, reading)
    items = good_items(reading.graphs(source), on_error)
    write_graphs(items, output, to, on_loss=lambda loss: note(f"lost: {loss}"), on_error=on_error)


def _write_trees(trees: Iterable[Tree], output: Path, to: str | None) -> None:
    from dagmata.formats.trees import format_sentence, write_trees
    from dagmata.trees.cleaning import is_clean
    from dagmata.trees.labels import with_plain_labels

    if to not in (None, *_OF_TREES):
        raise InputError(f"trees are written as {either(_OF_TREES)}, not {to}")
    # What held only an id or a note is no sentence, but a failed parse keeps its line.
    plain = (with_plain_labels(tree) for tree in trees if tree.tokens or not is_clean(tree))
    if to in _SENTENCES:
        write_text(output, (format_sentence(tree, tagged=to == "tagged") + "\n" for tree in plain))
    else:
        write_trees(plain, output, format=to)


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
