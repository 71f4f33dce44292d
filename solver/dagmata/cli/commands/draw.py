"""``dagmata draw``."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from dagmata.cli import graph_input, options
from dagmata.cli.guard import Reads
from dagmata.cli.output import Report
from dagmata.cli.targets import Pictures, with_targets
from dagmata.dags.automaton import Roots
from dagmata.draw.pictures import picture
from dagmata.formats.dga import load_automaton
from dagmata.formats.files import format_suffix
from dagmata.formats.kinds import Kind
from dagmata.formats.pictures import save_picture
from dagmata.formats.trees import scan_trees
from dagmata.runs.recognize import recognize_all
from dagmata.verdicts import Feasibility, Membership


def command(
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="Graphs, trees, or an automaton."),
        Reads(Kind.GRAPHS, Kind.TREES, Kind.AUTOMATON),
    ],
    graphs: Annotated[
        Path | None,
        typer.Argument(metavar="[GRAPHS]", help="Graphs for that automaton to run on."),
        Reads(Kind.GRAPHS),
    ] = None,
    output: Pictures = Path("-"),
    to: Annotated[
        str | None,
        typer.Option(metavar="FORMAT", help="dot, svg, png or pdf. By default the ending, or dot."),
    ] = None,
    roots: options.RootMode = None,
    timeout: options.Timeout = 60,
    format: graph_input.GraphOrTreeFormat = None,
    label: graph_input.Label = None,
    properties: graph_input.Properties = True,
    ids: graph_input.Ids = None,
) -> None:
    """Draw graphs, trees, runs and rejections, or what makes a language infeasible.

    An automaton and graphs give each graph with its run, or with its failing nodes marked. An
    automaton alone gives the first graphs of its blow-up. A tree's id is its position, from 1.
    """
    report = Report(as_json=False)
    subjects: Iterator[Any]
    if graphs is None and format_suffix(file) == ".dga":
        from dagmata.proofs.whole import prove_whole

        automaton = load_automaton(file)
        mode = automaton.root_mode(roots)
        proof = prove_whole(automaton, mode or Roots.SINGLE, timeout=timeout)
        if mode is None and proof.verdict != Feasibility.INFEASIBLE:
            proof = prove_whole(automaton, Roots.MULTI, timeout=timeout)
        subjects = iter([proof])
    elif graphs is None and graph_input.holds_trees(file, format):
        trees = enumerate(scan_trees(file, format=format), 1)
        subjects = report.good_items(tree for n, tree in trees if not ids or str(n) in ids)
    else:
        subjects = report.good_items(
            graph_input.selected_graphs(graphs or file, format, label, properties, ids)
        )
        if graphs is not None:
            subjects = recognize_all(load_automaton(file), subjects, roots=roots, timeout=timeout)
    for subject, target in with_targets(subjects, output, f".{to or 'dot'}"):
        report.unknown_items += getattr(subject, "verdict", None) == Membership.UNKNOWN
        save_picture(picture(subject), target, to)
    report.finish()
