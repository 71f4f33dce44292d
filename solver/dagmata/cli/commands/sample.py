"""``dagmata sample``."""

from pathlib import Path
from typing import Annotated

import typer

from dagmata import load_automaton, normalize, write_graphs
from dagmata.cli import graph_models, language_options, options
from dagmata.cli.guard import Reads
from dagmata.cli.output import tracked
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget
from dagmata.formats.kinds import Kind, identify


def command(
    context: typer.Context,
    source: Annotated[
        Path,
        typer.Argument(metavar="A.dga|MODEL", help="An automaton, or a model of graphs."),
        Reads(Kind.AUTOMATON, Kind.MODEL),
    ],
    max_nodes: language_options.MaybeMaxNodes = None,
    sizes: language_options.Sizes = None,
    number: Annotated[
        int, typer.Option("--number", "-n", min=0, metavar="K", help="Draw K graphs.")
    ] = 1,
    seed: options.Seed = 0,
    timeout: options.Timeout = None,
    output: options.GraphsOutput = Path("-"),
    format: language_options.GraphsFormat = None,
    as_json: options.AsJson = False,
    *,
    language: language_options.Language,
    conditions: graph_models.Conditions,
) -> None:
    """Draw graphs from a model, or from what `normalize` gives with the same options.

    Without --timeout the preparation has 60 s, and so has each draw.
    """
    time_limit = DEFAULT_TIMEOUT if timeout is None else Budget(timeout)
    format = language_options.graphs_format(format, as_json)
    path, kind, _ = identify(source, Kind.AUTOMATON, Kind.MODEL)
    if kind is Kind.MODEL:
        unused = "sizes", *vars(language)
        graph_models.refuse_options(context, unused, "for automata, and this is a model")
        graph_models.sample(path, number, seed, conditions, max_nodes, time_limit, output, format)
        return
    graph_models.refuse_options(context, vars(conditions), "for models, and this is an automaton")
    automaton, law = load_automaton(path), language_options.parse_sizes(sizes)
    distribution = normalize(
        automaton, max_nodes=max_nodes, sizes=law, timeout=time_limit, **vars(language)
    )
    write_graphs(tracked("Graphs drawn", distribution.sample(number, seed), number), output, format)
