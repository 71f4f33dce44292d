"""``dagmata recognize``."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import typer

from dagmata import (
    Engine,
    Explanation,
    Graph,
    Membership,
    Recognition,
    TooCostlyError,
    all_runs,
    load_automaton,
    recognize,
    refute,
)
from dagmata.cli import graph_input, options
from dagmata.cli.guard import OutputShape, Writes, file_stem
from dagmata.cli.output import Report, json_line, note, text_of
from dagmata.cli.replies import Reply
from dagmata.cli.run_text import edge_lines
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget
from dagmata.formats.files import make_folder, write_text
from dagmata.formats.kinds import Kind
from dagmata.runs.query import Run


def command(
    automaton_file: options.AutomatonFile,
    graphs: graph_input.GraphsFile,
    engine: Annotated[Engine, typer.Option(help="How to search for a run.")] = Engine.AUTO,
    runs: Annotated[
        int,
        typer.Option(
            "--number", "-n", "--runs", min=0, max=10**9, help="List so many runs of each graph."
        ),
    ] = 0,
    explain: Annotated[
        float,
        typer.Option(min=0, metavar="SECONDS", help="Time to explain each rejection; 0 for none."),
    ] = 1,
    proofs: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Write each rejection's CNF and DRAT proof here."),
        Writes(Kind.FORMULA, shape=OutputShape.FOLDER),
    ] = None,
    timeout: options.Timeout = DEFAULT_TIMEOUT,
    *,
    workers: options.Workers,
    question: graph_input.QueryOptions,
    reading: graph_input.Graphs,
    report: Report,
) -> None:
    """Say whether the automaton accepts each graph, and if not, why not."""
    asked = {"automaton": load_automaton(automaton_file), **question.keywords}
    job = _Job(asked, engine, runs, explain, proofs is not None, timeout, report.as_json)
    if proofs is not None:
        make_folder(proofs)
    verdicts: Counter[Membership] = Counter()
    answer_all = partial(map, job.answer)
    with reading.answered(graphs, answer_all, workers.chosen, report, pins=question.pins) as facts:
        for position, (verdict, is_complete, refuted) in enumerate(facts, 1):
            verdicts[verdict] += 1
            report.unknown_items += not is_complete
            if proofs and refuted:
                graph, proof = refuted
                write_text(f"{proofs / file_stem(position, graph)}.cnf", proof.cnf)
                write_text(f"{proofs / file_stem(position, graph)}.drat", proof.drat)
    if not report.as_json:
        note(", ".join(f"{verdicts[verdict]:,} {verdict}" for verdict in Membership))


@dataclass(frozen=True)
class _Job:
    """All that is asked about each graph, to be done under one time limit."""

    question: dict[str, Any]
    engine: Engine
    runs: int
    explain: float
    wants_proofs: bool
    timeout: float | None
    as_json: bool

    def answer(self, graph: Graph) -> Reply:
        """Return the text, with the verdict, whether all was answered, and any graph refuted."""
        budget = Budget(self.timeout)
        asked: dict[str, Any] = {**self.question, "graph": graph, "timeout": budget}
        result = recognize(engine=self.engine, **asked)
        rejected, reason = result.verdict == Membership.REJECTED, result.reason
        runs: list[Any] = []
        refuted = None
        try:
            if self.runs and result.run is not None:
                for run in islice(all_runs(engine=self.engine, **asked), self.runs):
                    runs.append(run if self.as_json else edge_lines(graph, run))
            if self.wants_proofs and rejected and (proof := refute(**asked)):
                refuted = graph, proof
        except TooCostlyError as error:
            reason = f"{'no proof' if rejected else 'there may be more runs'}: {error}"
        explanation = None
        if rejected and self.explain:
            explanation = result.explain(min(self.explain, budget.seconds_left))
        if self.as_json:
            text = json_line(_record(result, runs, explanation, reason))
        else:
            text = text_of(*_lines(result, runs, explanation, reason))
        return Reply(text, (result.verdict, reason is None, refuted), refuted is not None)


def _lines(
    result: Recognition, runs: list[list[str]], explanation: Explanation | None, reason: str | None
) -> list[str]:
    lines = [f"{result.id}: {result.verdict}"]
    for number, run in enumerate(runs, 1):
        lines += f" run {number}", *run
    if explanation is not None:
        lines += (f"  {line}" for line in str(explanation).split("\n"))
    return lines if reason is None else [*lines, f"  {reason}"]


def _record(
    result: Recognition, runs: list[Run], explanation: Explanation | None, reason: str | None
) -> dict[str, object]:
    record: dict[str, object] = {"id": result.id, "verdict": result.verdict, "run": result.run}
    if runs:
        record["all_runs"] = runs
    if reason is not None:
        record["reason"] = reason
    if explanation is not None:
        graph = result.graph
        record["explanation"] = {
            "cause": explanation.cause,
            "nodes": [graph.names[node] for node in explanation.nodes],
            "lines": [graph.lines[node] for node in explanation.nodes],
            "nearest": [misfit.nearest and misfit.nearest.rule for misfit in explanation.misfits],
            "minimal": explanation.minimal,
            "text": str(explanation),
        }
    return record
