"""``dagmata enumerate``."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from dagmata.cli import language_options, options
from dagmata.cli.output import progress
from dagmata.core.errors import InputError, TooCostlyError
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget
from dagmata.dags.graph import Graph
from dagmata.formats.dga import load_automaton
from dagmata.formats.graphs import write_graphs
from dagmata.language.limits import MAX_GRAPHS
from dagmata.proofs.enumerate import enumerate_graphs


def command(
    automaton_file: options.AutomatonFile,
    roots: options.RootMode = None,
    max_nodes: language_options.MaybeMaxNodes = None,
    min_nodes: Annotated[
        int, typer.Option(min=1, metavar="N", help="Start with the graphs of N nodes.")
    ] = 1,
    limit: Annotated[
        int | None,
        typer.Option("--number", "-n", "--limit", min=0, metavar="K", help="Stop after K graphs."),
    ] = None,
    max_degree: language_options.MaxDegree = None,
    max_graphs: Annotated[
        int,
        typer.Option(min=0, metavar="N", help="Without --number, give up if there are over N."),
    ] = MAX_GRAPHS,
    timeout: options.Timeout = None,
    output: options.GraphsOutput = Path("-"),
    format: language_options.GraphsFormat = None,
    as_json: options.AsJson = False,
) -> None:
    """List each graph of the language once, up to isomorphism, smallest first.

    Without --timeout the search has 60 s, not counting the time that its output waits to be read.
    """
    if max_nodes is None and limit is None:
        raise InputError("the language may be infinite; give --max-nodes or --number")
    time_limit = DEFAULT_TIMEOUT if timeout is None else Budget(timeout)
    graphs = enumerate_graphs(
        load_automaton(automaton_file),
        roots,
        max_nodes,
        min_nodes=min_nodes,
        max_degree=max_degree,
        timeout=time_limit,
    )

    def listed() -> Iterator[Graph]:
        with progress("Graphs", limit) as advance:
            for number, graph in enumerate(islice(graphs, limit)):
                if limit is None and number == max_graphs:
                    raise TooCostlyError(
                        f"there are more than {max_graphs:,} graphs, so the list is not complete; "
                        "raise --max-graphs, or take the first ones with --number"
                    )
                yield graph
                advance(1)

    write_graphs(listed(), output, language_options.graphs_format(format, as_json))
