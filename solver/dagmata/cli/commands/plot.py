"""``dagmata plot``."""

from pathlib import Path
from typing import Annotated

import typer

from dagmata import InputError, count, load_automaton, plot_counts, plot_training, save_plot
from dagmata.cli import language_options, options
from dagmata.cli.commands.count import note_bounds
from dagmata.cli.guard import Reads, Writes
from dagmata.cli.output import Report
from dagmata.core.limits import DEFAULT_TIMEOUT
from dagmata.formats.kinds import Kind, identify
from dagmata.formats.pictures import plot_format

_SECONDS_TO_DRAW = 1.5


def command(
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="A .dga file, or a trained model."),
        Reads(Kind.MODEL, Kind.AUTOMATON),
    ],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", help="A .png, .svg or .pdf to write."),
        Writes(Kind.PICTURE),
    ],
    max_nodes: language_options.MaybeMaxNodes = None,
    roots: options.RootMode = None,
    max_degree: language_options.MaxDegree = None,
    timeout: options.Timeout = DEFAULT_TIMEOUT,
) -> None:
    """Plot an automaton's graphs and mass by size, or a model's likelihood during training."""
    plot_format(output)
    report = Report(as_json=False)
    source, kind, _ = identify(file, Kind.MODEL, Kind.AUTOMATON)
    if kind is Kind.MODEL:
        from dagmata import load_model

        if (max_nodes, roots, max_degree) != (None, None, None):
            raise InputError("--max-nodes, --roots and --max-degree are for a .dga file", str(file))
        figure = plot_training(load_model(source).reports)
    elif max_nodes is None:
        raise InputError("give the largest size to plot with --max-nodes")
    else:
        budget = language_options.search_budget(timeout, _SECONDS_TO_DRAW)
        rows = count(
            load_automaton(source), roots, max_nodes, max_degree=max_degree, timeout=budget
        )
        figure = plot_counts(rows)
        note_bounds(rows, report)
    save_plot(figure, output)
    report.finish()
