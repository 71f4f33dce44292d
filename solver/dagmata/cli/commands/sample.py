"""``dagmata sample``."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from dagmata.cli import language_options, options
from dagmata.cli.output import progress
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget
from dagmata.dags.graph import Graph
from dagmata.formats.dga import load_automaton
from dagmata.formats.graphs import write_graphs
from dagmata.language.distribution import normalize
from dagmata.language.limits import MAX_GRAPHS


def command(
    automaton_file: options.AutomatonFile,
    roots: options.RootMode = None,
    max_nodes: language_options.MaybeMaxNodes = None,
    sizes: language_options.Sizes = None,
    number: Annotated[
        int, typer.Option("--number", "-n", min=0, metavar="K", help="Draw K graphs.")
    ] = 1,
    seed: options.Seed = 0,
    max_degree: language_options.MaxDegree = None,
    max_graphs: language_options.MaxGraphs = MAX_GRAPHS,
    timeout: options.Timeout = None,
    output: options.GraphsOutput = Path("-"),
    format: language_options.GraphsFormat = None,
    as_json: options.AsJson = False,
) -> None:
    """Draw graphs from the distribution that `normalize` gives with the same options.

    Without --timeout the preparation has 60 s, and so has each draw.
    """
    time_limit = DEFAULT_TIMEOUT if timeout is None else Budget(timeout)
    automaton = load_automaton(automaton_file)

    def drawn() -> Iterator[Graph]:
        with progress("Graphs drawn", number) as advance:
            distribution = normalize(
                automaton,
                roots,
                max_nodes,
                sizes=language_options.parse_sizes(sizes),
                max_degree=max_degree,
                max_graphs=max_graphs,
                timeout=time_limit,
            )
            for graph in distribution.sample(number, seed):
                yield graph
                advance(1)

    write_graphs(drawn(), output, language_options.graphs_format(format, as_json))
