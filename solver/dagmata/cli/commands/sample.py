"""``dagmata sample``."""

from pathlib import Path
from typing import Annotated

import typer

from dagmata import load_automaton, normalize, write_graphs
from dagmata.cli import language_options, options
from dagmata.cli.output import tracked
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget


def command(
    automaton_file: options.AutomatonFile,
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
) -> None:
    """Draw graphs from the distribution that `normalize` gives with the same options.

    Without --timeout the preparation has 60 s, and so has each draw.
    """
    time_limit = DEFAULT_TIMEOUT if timeout is None else Budget(timeout)
    format = language_options.graphs_format(format, as_json)
    automaton, law = load_automaton(automaton_file), language_options.parse_sizes(sizes)
    distribution = normalize(
        automaton, max_nodes=max_nodes, sizes=law, timeout=time_limit, **vars(language)
    )
    write_graphs(tracked("Graphs drawn", distribution.sample(number, seed), number), output, format)
