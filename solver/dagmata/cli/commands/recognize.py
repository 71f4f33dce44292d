"""``dagmata recognize``."""

from collections import Counter
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from dagmata.cli import graph_input, options
from dagmata.cli.guard import Shape, Writes, file_stem
from dagmata.cli.output import Report, note, say, say_json
from dagmata.cli.run_text import edge_lines
from dagmata.errors import TooCostlyError
from dagmata.formats.dga import load_automaton
from dagmata.formats.files import make_folder, write_text
from dagmata.formats.kinds import Kind
from dagmata.runs.explain import Explanation
from dagmata.runs.export import refute
from dagmata.runs.query import Run
from dagmata.runs.recognize import Recognition, recognize_all
from dagmata.runs.search import Engine, all_runs
from dagmata.verdicts import Membership


def command(
    automaton_file: options.AutomatonFile,
    graphs: graph_input.GraphsFile,
    roots: options.RootMode = None,
    engine: Annotated[Engine, typer.Option(help="How to search for a run.")] = Engine.AUTO,
    pin: graph_input.PinTexts = None,
    runs: Annotated[
        int,
        typer.Option(
            min=0, max=10**9, metavar="K", help="List up to K runs of each accepted graph."
        ),
    ] = 0,
    explain: Annotated[
        float,
        typer.Option(min=0, metavar="SECONDS", help="Time to explain each rejection; 0 for none."),
    ] = 1,
    proofs: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Write each rejection's CNF and DRAT proof here."),
        Writes(Kind.FORMULA, shape=Shape.FOLDER),
    ] = None,
    timeout: options.Timeout = None,
    jobs: options.Jobs = 1,
    as_json: options.AsJson = False,
    format: graph_input.Format = None,
    label: graph_input.Label = None,
    properties: graph_input.Properties = True,
    ids: graph_input.Ids = None,
) -> None:
    """Say whether the automaton accepts each graph, and if not, why not."""
    automaton = load_automaton(automaton_file)
    pins = graph_input.parse_pins(pin)
    items = graph_input.selected_graphs(graphs, format, label, properties, ids, pins)
    answer_all = partial(
        recognize_all, automaton, roots=roots, pins=pins, engine=engine, timeout=timeout, jobs=jobs
    )
    if proofs is not None:
        make_folder(proofs)
    report = Report(as_json)
    verdicts: Counter[str] = Counter()
    for graph, result in graph_input.answered(items, answer_all, report):
        verdicts[result.verdict] += 1
        rejected = result.verdict == Membership.REJECTED
        listed: list[Run] = []
        reason = result.reason
        try:
            if runs and result.run is not None:
                found = all_runs(
                    automaton, graph, roots=roots, pins=pins, engine=engine, timeout=timeout
                )
                listed += islice(found, runs)
            if (
                proofs
                and rejected
                and (proof := refute(automaton, graph, roots=roots, pins=pins, timeout=timeout))
            ):
                stem = file_stem(verdicts.total(), graph)
                write_text(proofs / f"{stem}.cnf", proof.cnf)
                write_text(proofs / f"{stem}.drat", proof.drat)
        except TooCostlyError as error:
            reason = f"{'no proof' if rejected else 'there may be more runs'}: {error}"
        report.unknown_items += reason is not None
        explanation = result.explain(explain) if rejected and explain else None
        (_print_json if as_json else _print_text)(result, listed, explanation, reason)
    if not as_json:
        note(", ".join(f"{verdicts[verdict]:,} {verdict}" for verdict in Membership))
    report.finish()


def _print_text(
    result: Recognition, runs: list[Run], explanation: Explanation | None, reason: str | None
) -> None:
    say(f"{result.id}: {result.verdict}")
    for number, run in enumerate(runs, 1):
        say(f" run {number}", *edge_lines(result.graph, run))
    if explanation is not None:
        say(*(f"  {line}" for line in str(explanation).split("\n")))
    if reason is not None:
        say(f"  {reason}")


def _print_json(
    result: Recognition, runs: list[Run], explanation: Explanation | None, reason: str | None
) -> None:
    record: dict[str, object] = {"id": result.id, "verdict": result.verdict, "run": result.run}
    if runs:
        record["all_runs"] = runs
    if reason is not None:
        record["reason"] = reason
    if explanation is not None:
        names = result.graph.names
        record["explanation"] = {
            "cause": explanation.cause,
            "nodes": [names[node] for node in explanation.nodes],
            "nearest": [misfit.nearest and misfit.nearest.rule for misfit in explanation.misfits],
            "minimal": explanation.minimal,
            "text": str(explanation),
        }
    say_json(record)
