"""``dagmata slips``."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from dagmata.cli.graph_input import Graphs
from dagmata.cli.graph_models import Surprises, Total, score_text
from dagmata.cli.guard import Reads
from dagmata.cli.options import AsJson, Seed
from dagmata.cli.output import Report, note, progress
from dagmata.formats.kinds import Kind


def command(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="GRAPHS...", help="The files of one bank; - for stdin."),
        Reads(Kind.GRAPHS),
    ],
    reading: Graphs,
    best: Annotated[
        int, typer.Option("--best", "-k", min=0, metavar="K", help="List K graphs; 0 for all.")
    ] = 20,
    surprises: Surprises = 1,
    folds: Annotated[int, typer.Option(min=2, help="How many models to train.")] = 5,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Rank a bank's likeliest slips. Each graph is scored by a model that has not seen it."""
    from dagmata.graph_models.slips import find_slips

    report, total = Report(as_json), Total()
    graphs = list(report.good_items(reading.graphs(files)))
    with progress("Graphs", len(graphs)) as advance:
        scores = find_slips(graphs, folds=folds, surprises=surprises, seed=seed, progress=advance)
    for result in scores:
        total.add(result.nodes, result.bits)
    for result in scores[: best or None]:
        sys.stdout.write(score_text(result, as_json))
    note(str(total))
    report.finish()
