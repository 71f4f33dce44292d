"""``dagmata check``."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from dagmata.cli import graph_input, options
from dagmata.cli.check_report import CheckReport, Findings, note_skipped, written
from dagmata.cli.guard import Reads, Writes
from dagmata.cli.output import note
from dagmata.cli.replies import Reply, bad_item
from dagmata.core.errors import InputError
from dagmata.core.limits import DEFAULT_TIMEOUT
from dagmata.core.text import counted
from dagmata.dags.graph import Graph
from dagmata.formats import baseline as baselines
from dagmata.formats.graphs.options import Edges
from dagmata.formats.kinds import Kind
from dagmata.formats.rules import SHIPPED, load_rules
from dagmata.rules.capitals import Capitals
from dagmata.rules.check import DEFAULT_REPAIRS, check, is_for, require_fitting
from dagmata.rules.results import CheckResult, GraphScorer
from dagmata.rules.rule_set import RuleSet

_MOST_LABELS_KEPT = 100_000


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


def command(
    rules_file: Annotated[
        str, typer.Argument(metavar="RULES", help="amr, ud, a .toml file of rules, or a .dga file.")
    ],
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="Files of graphs, or - for standard input."),
        Reads(Kind.GRAPHS),
    ],
    frames: Annotated[
        Path | None, _option("FOLDER", "A copy of PropBank's frames."), Reads(Kind.FRAMES)
    ] = None,
    select: Annotated[
        list[str] | None,
        _option("RULE", "Check only this rule, or those that a wildcard matches. Repeatable."),
    ] = None,
    ignore: Annotated[list[str] | None, _option("RULE", "Leave this rule out. Repeatable.")] = None,
    model: Annotated[
        Path | None,
        typer.Option("--model", metavar="MODEL", help="A model of graphs, to rank the repairs."),
        Reads(Kind.MODEL),
    ] = None,
    repairs: Annotated[
        int, typer.Option(min=0, max=1000, metavar="N", help="Suggest up to N repairs of each.")
    ] = DEFAULT_REPAIRS,
    accept: Annotated[
        Path | None,
        _option("FILE", "Write today's violations to this file, and do not fail."),
        Writes(Kind.BASELINE),
    ] = None,
    baseline: Annotated[
        Path | None,
        _option("FILE", "Report only what is not in this file from --accept."),
        Reads(Kind.BASELINE),
    ] = None,
    github: Annotated[bool, typer.Option("--github", help="Print GitHub annotations.")] = False,
    roots: options.RootMode = None,
    allow_cycles: graph_input.AllowCycles = False,
    timeout: options.Timeout = DEFAULT_TIMEOUT,
    as_json: options.AsJson = False,
    *,
    workers: options.Workers,
    reading: graph_input.Graphs,
) -> None:
    """Report every violation of the rules in banks of graphs, with repairs.

    The status is 1 if there is any. `ud` has the level 3 tests of UD's validator on the basic tree,
    except those of spacing, gaps and projectivity, and those of the enhanced graph.
    """
    report = CheckReport(as_json, github)
    rules = load_rules(rules_file, frames=frames, select=select or (), ignore=ignore or ())
    require_fitting(rules, roots=roots)
    if rules.basic and reading.edges is Edges.ENHANCED:
        raise InputError(f"the rules of {rules.source} are for the basic tree; leave out --edges")
    if accept is not None:
        _require_replaceable(accept, baseline)
    accepted = Counter() if baseline is None else baselines.read_baseline(baseline)
    ask = partial(
        check,
        rules,
        model=None if model is None else _graph_model(model),
        repairs=0 if accept else repairs,
        roots=roots,
        allow_cycles=allow_cycles,
        timeout=timeout,
    )
    entries: list[baselines.BaselineEntry] = []
    capitals = None if rules_file in SHIPPED else Capitals(rules)
    write = partial(written, as_json=as_json, for_github=github)
    job = _Job(rules, ask, write, accept is not None or bool(accepted), capitals is not None)
    refused = set()
    with reading.answered(
        list(dict.fromkeys(files)),
        job.answer_all,
        workers.chosen,
        report,
        basic=rules.basic,
        goes_on=True,
    ) as all_facts:
        for facts, new_labels in all_facts:
            if capitals and new_labels:
                capitals.add(Graph(new_labels))
            if isinstance(facts, Findings):
                report.add(facts)
            elif isinstance(facts, _Violated):
                if accept is not None:
                    entries += (found := baselines.baseline_entries(*facts))
                    accepted.update(found)
                new = baselines.without_accepted(*facts, accepted)
                report.accepted += len(facts.result.violations) - len(new.violations)
                text, findings = write(new)
                sys.stdout.write(text)
                report.add(findings)
            elif (kind := (facts.error.source, facts.framework)) in refused:
                report.bad_items += 1
            else:
                refused.add(kind)
                report.bad_item(facts.error)
    if accept is None:
        report.summarize()
    elif report.bad_items or report.unknown_items:
        note(f"{accept} is not written, since not everything was checked")
    else:
        baselines.write_baseline(entries, accept)
        note(f"accepted {counted(len(entries), 'violation')}; now check with --baseline {accept}")
    note_skipped(rules.skipped)
    for rule, named, spelled in dict.fromkeys(capitals.near_misses() if capitals else ()):
        note(f"note: the rule {rule} names {named}, but these graphs write {spelled}")
    report.finish()


class _Violated(NamedTuple):
    """A result that is written only after the baseline, which is used up in order, is applied."""

    graph: Graph
    result: CheckResult


class _Foreign(NamedTuple):
    """A graph of another framework than the rules are for. Only a file's first is reported."""

    framework: str | None
    error: InputError


@dataclass(frozen=True)
class _Job:
    rules: RuleSet
    ask: Callable[[Graph], CheckResult]
    write: Callable[[CheckResult], tuple[str, Findings]]
    has_baseline: bool
    wants_labels: bool

    def answer_all(self, graphs: Iterator[Graph]) -> Iterator[Reply]:
        """Yield each graph's text, with what was found and the labels that were not seen lately."""
        seen: set[str] = set()
        for graph in graphs:
            try:
                result = self.ask(graph)
            except InputError as error:
                foreign = Reply("", (_Foreign(graph.framework, error), ()), in_place=True)
                yield bad_item(error) if is_for(self.rules, graph) else foreign
                continue
            new_labels = tuple(set(graph.labels) - seen) if self.wants_labels else ()
            if len(seen) > _MOST_LABELS_KEPT:
                seen.clear()
            seen.update(new_labels)
            if self.has_baseline and result.violations:
                yield Reply("", (_Violated(graph, result), new_labels), in_place=True)
            else:
                text, findings = self.write(result)
                yield Reply(text, (findings, new_labels), findings.doubt is not None)


def _require_replaceable(path: Path, baseline: Path | None) -> None:
    if baseline is not None:
        raise InputError("give --accept to write the file, or --baseline to read it, not both")
    try:
        if path.is_file():
            baselines.read_baseline(path)
    except InputError:
        cause = "this file holds something other than accepted violations; name another"
        raise InputError(cause, str(path)) from None


def _graph_model(path: Path) -> GraphScorer:
    from dagmata.formats.model import load_graph_model

    return load_graph_model(path)
