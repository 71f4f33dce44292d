"""``dagmata encode``."""

from pathlib import Path
from typing import Annotated

import typer

from dagmata import FormulaFormat, InputError, TooCostlyError, encode, load_automaton
from dagmata.cli import graph_input, options
from dagmata.cli.guard import Reads
from dagmata.cli.output import Report
from dagmata.cli.targets import Formulas, with_targets
from dagmata.core.limits import DEFAULT_TIMEOUT
from dagmata.formats.files import write_text
from dagmata.formats.formulas import SUFFIXES
from dagmata.formats.kinds import Kind, output_content


def command(
    automaton_file: options.AutomatonFile,
    graphs: graph_input.GraphsFile,
    output: Formulas = Path("-"),
    to: Annotated[
        FormulaFormat | None,
        typer.Option(help="The language: dimacs, unless the output ends in .smt2."),
    ] = None,
    check: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            help="Write nothing, but compare with the formulas there. Status 1 if they differ.",
        ),
        Reads(Kind.FORMULA),
    ] = None,
    timeout: options.Timeout = DEFAULT_TIMEOUT,
    *,
    question: graph_input.QueryOptions,
    reading: graph_input.Graphs,
    report: Report,
) -> None:
    """Write a recognition query as DIMACS or SMT-LIB, with a legend, for any other solver."""
    if check and output != Path("-"):
        raise InputError("--check writes nothing, so it cannot go with --output")
    if report.as_json and not check:
        raise InputError("--json is for --check; a formula is written as DIMACS or SMT-LIB")
    automaton = load_automaton(automaton_file)
    stream = report.good_items(reading.graphs(graphs, question.pins))
    if check:
        from dagmata.cli.stored_formulas import StoredFormulas

        stored = StoredFormulas(check, to, report)
        stored.check(automaton, list(stream), question.keywords, timeout)
        if not reading.ids and not report.bad_items:
            stored.report_extras()
        stored.sum_up()
        return
    language = to or FormulaFormat(output_content(output, Kind.FORMULA).format or "dimacs")
    for graph, target in with_targets(stream, output, SUFFIXES[language]):
        try:
            encoded = encode(automaton, graph, language, timeout=timeout, **question.keywords)
        except TooCostlyError as error:
            report.unknown(f"graph {graph.id} is not encoded: {error}")
        else:
            write_text(target, encoded.text)
