"""``dagmata stats``."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from dagmata import stats
from dagmata.cli import graph_input
from dagmata.cli.graph_models import refuse_options
from dagmata.cli.guard import Reads
from dagmata.cli.output import Report, note, say, say_json
from dagmata.cli.tree_options import TREEBANK, TreebankWords
from dagmata.formats.graphs.options import FORMATS_WITH
from dagmata.formats.kinds import Kind, identify
from dagmata.trees.cleaning import Cleaner


def command(
    context: typer.Context,
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="Graphs or trees, or - for standard input."),
        Reads(Kind.GRAPHS, Kind.TREES),
    ],
    *,
    reading: graph_input.GraphsOrTrees,
    treebank: TreebankWords,
    report: Report,
) -> None:
    """Count what a file of graphs or trees holds; with --json, item by item."""
    totals: Counter[str] = Counter()
    source, kind, _ = identify(file, Kind.GRAPHS, Kind.TREES, format=reading.format)
    if kind is Kind.TREES:
        refuse_options(context, FORMATS_WITH, "for graphs, and these are trees")
        totals["trees"] = 0
        cleaner = Cleaner(treebank.conventions)
        for tree in report.good_items(reading.trees(source, cleaner)):
            tokens = len(tree.tokens)
            totals["trees"] += 1
            totals["tokens"] += tokens
            totals["longest sentence"] = max(totals["longest sentence"], tokens)
            if report.as_json:
                say_json({"line": tree.line, "tokens": tokens})
        cleaner.report(note)
    else:
        refuse_options(context, TREEBANK, "for trees, and these are graphs")
        totals["graphs"] = 0
        for graph in report.good_items(reading.graphs(source)):
            found = stats(graph)
            totals.update(graphs=1, nodes=found.nodes, edges=found.edges)
            totals["cyclic"] += not found.acyclic
            totals["more than one root"] += found.roots > 1
            totals["disconnected"] += not found.connected
            totals["non-planar"] += not found.planar
            totals["most nodes"] = max(totals["most nodes"], found.nodes)
            if report.as_json:
                say_json(asdict(found))
    for name, total in () if report.as_json else totals.items():
        say(f"{name:<18} {total:>9,}")
