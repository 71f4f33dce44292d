"""``dagmata encode``."""

from pathlib import Path
from typing import Annotated

import typer

from dagmata import FormulaFormat, TooCostlyError, encode, load_automaton
from dagmata.cli import graph_input, options
from dagmata.cli.output import Report
from dagmata.cli.targets import Formulas, with_targets
from dagmata.core.limits import DEFAULT_TIMEOUT
from dagmata.formats.files import write_text
from dagmata.formats.kinds import Kind, output_content

_SUFFIXES = {FormulaFormat.DIMACS: ".cnf", FormulaFormat.SMTLIB: ".smt2"}


def command(
    automaton_file: options.AutomatonFile,
    graphs: graph_input.GraphsFile,
    output: Formulas = Path("-"),
    to: Annotated[
        FormulaFormat | None,
        typer.Option(help="The language: dimacs, unless the output ends in .smt2."),
    ] = None,
    timeout: options.Timeout = DEFAULT_TIMEOUT,
    *,
    question: graph_input.QueryOptions,
    reading: graph_input.Graphs,
) -> None:
    """Write a recognition query as DIMACS or SMT-LIB, with a legend, for any other solver."""
    automaton = load_automaton(automaton_file)
    language = to or FormulaFormat(output_content(output, Kind.FORMULA).format or "dimacs")
    report = Report(as_json=False)
    stream = report.good_items(reading.graphs(graphs, question.pins))
    for graph, target in with_targets(stream, output, _SUFFIXES[language]):
        try:
            encoded = encode(automaton, graph, language, timeout=timeout, **question.keywords)
        except TooCostlyError as error:
            report.unknown(f"graph {graph.id} is not encoded: {error}")
        else:
            write_text(target, encoded.text)
    report.finish()
