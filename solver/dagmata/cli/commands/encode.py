"""``dagmata encode``."""

from itertools import chain, islice
from pathlib import Path
from typing import Annotated

import typer

from dagmata.cli import graph_input, options
from dagmata.cli.output import Report
from dagmata.cli.run_text import file_stem
from dagmata.errors import InputError
from dagmata.formats.dga import load_automaton
from dagmata.formats.files import format_suffix, make_folder, write_text
from dagmata.runs.export import FormulaFormat, encode

_SUFFIXES = {FormulaFormat.DIMACS: ".cnf", FormulaFormat.SMTLIB: ".smt2"}


def command(
    automaton_file: options.AutomatonFile,
    graphs: graph_input.GraphsFile,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A file for one graph, or a folder for many.")
    ] = Path("-"),
    to: Annotated[
        FormulaFormat | None,
        typer.Option(help="The language: dimacs, unless the output ends in .smt2."),
    ] = None,
    roots: options.RootMode = None,
    pin: graph_input.PinTexts = None,
    format: graph_input.Format = None,
    label: graph_input.Label = None,
    properties: graph_input.Properties = True,
    ids: graph_input.Ids = None,
) -> None:
    """Write a recognition query as DIMACS or SMT-LIB, with a legend, for any other solver."""
    automaton = load_automaton(automaton_file)
    pins = graph_input.parse_pins(pin)
    is_smt = format_suffix(output) in (".smt2", ".smt")
    language = to or (FormulaFormat.SMTLIB if is_smt else FormulaFormat.DIMACS)
    report = Report(as_json=False)
    stream = report.good_items(
        graph_input.selected_graphs(graphs, format, label, properties, ids, pins)
    )
    first = list(islice(stream, 2))
    if not first and not report.bad_items:
        raise InputError("there is no graph to encode", str(graphs))
    to_folder = str(output) != "-" and (output.is_dir() or not (output.suffix or output.exists()))
    if len(first) > 1 and not to_folder:
        raise InputError("a formula is for one graph: pick one with --id, or give -o a folder")
    if to_folder:
        make_folder(output)
    for position, graph in enumerate(chain(first, stream), 1):
        target = (
            output / (file_stem(position, graph) + _SUFFIXES[language]) if to_folder else output
        )
        write_text(target, encode(automaton, graph, language, roots=roots, pins=pins).text)
    report.finish()
