"""``dagmata enumerate``."""

from collections.abc import Iterator
from dataclasses import astuple
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from dagmata import (
    Graph,
    InputError,
    TooCostlyError,
    enumerate_graphs,
    load_automaton,
    write_graphs,
)
from dagmata.cli import language_options, options
from dagmata.cli.output import tracked
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget


def command(
    automaton_file: options.AutomatonFile,
    max_nodes: language_options.MaybeMaxNodes = None,
    min_nodes: Annotated[
        int, typer.Option(min=1, metavar="N", help="Start with the graphs of N nodes.")
    ] = 1,
    limit: Annotated[
        int | None,
        typer.Option("--number", "-n", "--limit", min=0, metavar="K", help="Stop after K graphs."),
    ] = None,
    timeout: options.Timeout = None,
    output: options.GraphsOutput = Path("-"),
    format: language_options.GraphsFormat = None,
    as_json: options.AsJson = False,
    *,
    language: language_options.Language,
) -> None:
    """List each graph of the language once, up to isomorphism, smallest first.

    Without --timeout the search has 60 s, not counting the time that its output waits to be read.
    """
    if max_nodes is None and limit is None:
        raise InputError("the language may be infinite; give --max-nodes or --number")
    time_limit = DEFAULT_TIMEOUT if timeout is None else Budget(timeout)
    automaton, (roots, degree, most) = load_automaton(automaton_file), astuple(language)
    graphs = enumerate_graphs(
        automaton, roots, max_nodes, min_nodes=min_nodes, max_degree=degree, timeout=time_limit
    )

    def listed() -> Iterator[Graph]:
        yield from islice(graphs, most if limit is None else limit)
        if limit is None and next(graphs, None):
            raise TooCostlyError(
                f"there are more than {most:,} graphs, so the list is not complete; "
                "raise --max-graphs, or take the first ones with --number"
            )

    format = language_options.graphs_format(format, as_json)
    write_graphs(tracked("Graphs", listed(), limit), output, format)
