"""``dagmata normalize``."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from dagmata import (
    Distribution,
    Geometric,
    InputError,
    TooCostlyError,
    load_automaton,
    normalize,
    save_automaton,
)
from dagmata.cli import graph_input, language_options, options
from dagmata.cli.guard import Reads, Writes
from dagmata.cli.output import Report, note, progress, say, say_json
from dagmata.cli.tables import table_lines
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget
from dagmata.core.numbers import log_of, short_text
from dagmata.formats.files import descriptor
from dagmata.formats.kinds import Kind

_SIZES_SHOWN = 10


def command(
    automaton_file: options.AutomatonFile,
    graphs: Annotated[
        Path | None,
        typer.Argument(metavar="[GRAPHS]", help="Give these graphs' probabilities."),
        Reads(Kind.GRAPHS),
    ] = None,
    max_nodes: language_options.MaybeMaxNodes = None,
    sizes: language_options.Sizes = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Write the rescaled automaton; - for stdout."),
        Writes(Kind.AUTOMATON),
    ] = None,
    timeout: options.Timeout = DEFAULT_TIMEOUT,
    *,
    language: language_options.Language,
    reading: graph_input.Graphs,
    report: Report,
) -> None:
    """Turn the weights into a distribution: rescaled up to a bound, or conditioned on size."""
    to_stdout = output is not None and descriptor(output) == 1
    if to_stdout and (graphs or report.as_json):
        raise InputError("with -o - the automaton is the whole output; write it to a file instead")
    automaton = load_automaton(automaton_file)
    law = language_options.parse_sizes(sizes)
    limit = timeout if graphs else Budget(timeout)
    with progress("Graphs listed") as advance:
        distribution = normalize(
            automaton,
            max_nodes=max_nodes,
            sizes=law,
            timeout=limit,
            progress=advance,
            **vars(language),
        )
    if output:
        save_automaton(distribution.automaton(), output)
    if graphs:
        _print_probabilities(distribution, reading.graphs(graphs), report)
    elif not to_stdout:
        is_endless = isinstance(law, Geometric) and max_nodes is None
        _print_sizes(distribution, _SIZES_SHOWN if is_endless else None, report.as_json)


def _print_sizes(distribution: Distribution, shown: int | None, as_json: bool) -> None:
    sizes = list(islice(distribution.sizes(), shown))
    if as_json:
        for nodes, chance in sizes:
            say_json({"nodes": nodes, "probability": chance})
    else:
        cells = [(str(nodes), short_text(chance)) for nodes, chance in sizes]
        say(*table_lines([("nodes", "probability"), *cells]))
    if rest := 1 - sum(chance for _, chance in sizes):
        note(f"larger sizes share the other {short_text(rest)}")


def _print_probabilities(
    distribution: Distribution, items: Iterable[graph_input.Item], report: Report
) -> None:
    for graph in report.good_items(items):
        record: dict[str, object] = {"id": graph.id, "probability": None, "log_probability": None}
        try:
            chance = distribution.probability(graph)
        except TooCostlyError as error:
            report.unknown_items += 1
            report.show(record | {"reason": str(error)}, f"{graph.id}: unknown", f"  {error}")
        else:
            record |= {"probability": chance, "log_probability": log_of(chance)}
            report.show(record, f"{graph.id}: {short_text(chance)}")
