"""``dagmata draw``."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from dagmata import (
    Graph,
    Membership,
    TooCostlyError,
    load_automaton,
    picture,
    recognize,
    save_picture,
)
from dagmata.cli import graph_input, options
from dagmata.cli.guard import Reads
from dagmata.cli.output import Report
from dagmata.cli.targets import Pictures, with_targets
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget
from dagmata.formats.kinds import Kind, identify
from dagmata.formats.pictures import picture_format
from dagmata.runs.recognize import EXPLAINING_TIMEOUT

_SECONDS_FOR_GRAPHVIZ = 0.5
"""What a search that used up the limit leaves for showing how far it came."""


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
    allow_cycles: graph_input.AllowCycles = False,
    timeout: options.Timeout = DEFAULT_TIMEOUT,
    *,
    reading: graph_input.GraphsOrTrees,
) -> None:
    """Draw graphs, trees, runs and rejections, or what makes a language infeasible.

    An automaton and graphs give each graph with its run, or with its failing nodes marked. An
    automaton alone gives the first graphs of its blow-up. A tree's id is its position, from 1.
    """
    report = Report(as_json=False)
    items: Iterator[Any]
    automaton = None
    if graphs is not None:
        automaton, items = load_automaton(file), reading.graphs(graphs)
    else:
        found = identify(file, Kind.GRAPHS, Kind.TREES, Kind.AUTOMATON, format=reading.format)
        if found.kind is Kind.AUTOMATON:
            items = iter([load_automaton(found.path)])
        else:
            items = (reading.trees if found.kind is Kind.TREES else reading.graphs)(found.path)
    for item, target in with_targets(report.good_items(items), output, f".{to or 'dot'}"):
        format = picture_format(target, to)
        budget = Budget(timeout)
        if automaton is not None and isinstance(item, Graph):
            item = recognize(
                automaton, item, roots=roots, allow_cycles=allow_cycles, timeout=budget
            )
            report.unknown_items += item.verdict == Membership.UNKNOWN
            if item.verdict == Membership.REJECTED:
                item = item.explain(min(EXPLAINING_TIMEOUT, budget.seconds_left))
        try:
            drawing = picture(item, roots=roots, timeout=budget)
            left = max(budget.seconds_left, _SECONDS_FOR_GRAPHVIZ)
            save_picture(drawing, target, format, timeout=left)
        except TooCostlyError as error:
            report.unknown(f"{target} is not drawn: {error}")
    report.finish()
