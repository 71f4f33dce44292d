"""``dagmata check``."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from dagmata.cli import graph_input, options
from dagmata.cli.check_report import CheckReport, note_skipped
from dagmata.cli.guard import Reads, Writes
from dagmata.cli.output import note
from dagmata.core.errors import InputError
from dagmata.core.limits import DEFAULT_TIMEOUT
from dagmata.core.parallel import ordered_map
from dagmata.core.text import counted
from dagmata.dags.graph import Graph
from dagmata.formats import baseline as baselines
from dagmata.formats.graphs.options import Edges
from dagmata.formats.kinds import GraphFormat, Kind, identify
from dagmata.formats.rules import SHIPPED, load_rules
from dagmata.rules.capitals import Capitals
from dagmata.rules.check import DEFAULT_REPAIRS, check, is_for, require_fitting
from dagmata.rules.results import CheckResult, GraphScorer
from dagmata.rules.rule_set import RuleSet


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
    jobs: options.Jobs = 1,
    as_json: options.AsJson = False,
    *,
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
    answer = partial(
        _checked,
        rules,
        model=None if model is None else _graph_model(model),
        repairs=0 if accept else repairs,
        roots=roots,
        allow_cycles=allow_cycles,
        timeout=timeout,
    )
    entries: list[baselines.BaselineEntry] = []
    capitals = None if rules_file in SHIPPED else Capitals(rules)
    answer_all = partial(ordered_map, answer, jobs=jobs)
    graphs = _graphs(rules, files, reading, report)
    for graph, result in graph_input.answered(graphs, answer_all, report):
        if isinstance(result, InputError):
            report.bad_item(result)
            continue
        if capitals:
            capitals.add(graph)
        if accept is not None:
            entries += (found := baselines.baseline_entries(graph, result))
            accepted.update(found)
        new = baselines.without_accepted(graph, result, accepted) if accepted else result
        report.accepted += len(result.violations) - len(new.violations)
        report.add(new)
    if accept is None:
        report.summarize()
    elif report.bad_items or report.unknown_items:
        note(f"{accept} is not written, since not everything was checked")
    else:
        baselines.write_baseline(entries, accept)
        note(f"accepted {counted(len(entries), 'violation')}; now check with --baseline {accept}")
    note_skipped(rules.skipped)
    for rule, named, written in dict.fromkeys(capitals.near_misses() if capitals else ()):
        note(f"note: the rule {rule} names {named}, but these graphs write {written}")
    report.finish()


def _checked(rules: RuleSet, graph: Graph, **options: Any) -> CheckResult | InputError:
    try:
        return check(rules, graph, **options)
    except InputError as error:
        return error


def _graphs(
    rules: RuleSet, files: list[Path], reading: graph_input.Graphs, report: CheckReport
) -> Iterator[Graph | InputError]:
    """Read the files in turn. After a file's first graph of a wrong framework, count the rest."""
    wanted, unseen = set(reading.ids or ()), dict.fromkeys(reading.ids or ())
    for file in dict.fromkeys(files):
        try:
            path, _, format = identify(file, Kind.GRAPHS, format=reading.format)
            edges = Edges.BASIC if rules.basic and format == GraphFormat.CONLLU else reading.edges
            refused = set()
            for item in replace(reading, format=format, edges=edges, ids=None).graphs(path):
                if isinstance(item, InputError):
                    yield item
                elif item.id in wanted or not wanted:
                    unseen.pop(item.id, None)
                    if item.framework in refused:
                        report.bad_items += 1
                        continue
                    if not is_for(rules, item):
                        refused.add(item.framework)
                    yield item
        except InputError as error:
            yield error
    yield from (InputError(f"no graph has the id {name}") for name in unseen)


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
