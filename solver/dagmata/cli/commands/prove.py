"""``dagmata prove``."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dagmata import (
    BothModes,
    Feasibility,
    Graph,
    InputError,
    OutOfTimeError,
    UnsupportedError,
    load_automaton,
    prove,
    save_automaton,
)
from dagmata.cli import language_options, options
from dagmata.cli.guard import Reads, Writes
from dagmata.cli.language_options import parse_assignments, parse_size_chances, search_budget
from dagmata.cli.output import Report, note, progress, say, say_json
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget
from dagmata.formats.files import source_name, write_text
from dagmata.formats.kinds import Kind, output_content
from dagmata.proofs.bounded.constraints import Constraints

if TYPE_CHECKING:
    from dagmata import BoundedProof, WholeProof


def _side(flag: str, metavar: str | None, help: str, *aliases: str) -> Any:
    panel = "Side constraints (with --max-nodes or --smallest)"
    return typer.Option(flag, *aliases, metavar=metavar, help=help, rich_help_panel=panel)


def _file(*flags: str, help: str) -> Any:
    return typer.Option(*flags, metavar="FILE", help=help, rich_help_panel="Files to write")


Texts = list[str] | None

_LEAST_SECONDS_FOR_WEIGHTS = 0.3
"""An easy root mode gets its weights even where the other has used up the time."""


def command(
    automaton_files: Annotated[
        list[Path], typer.Argument(metavar="A.dga...", help="The automata."), Reads(Kind.AUTOMATON)
    ],
    max_nodes: language_options.MaybeMaxNodes = None,
    smallest: Annotated[
        bool,
        typer.Option(
            "--smallest", help="Find the first infeasible bound, up to --max-nodes or 1000."
        ),
    ] = False,
    min_weight: Annotated[str | None, _side("--min-weight", "W", "A floor on all weights.")] = None,
    max_weight: Annotated[str | None, _side("--max-weight", "W", "A ceiling on them all.")] = None,
    floor: Annotated[Texts, _side("--floor", "NAME=W", "A floor on one. Repeatable.")] = None,
    ceiling: Annotated[Texts, _side("--ceiling", "NAME=W", "A ceiling. Repeatable.")] = None,
    pin: Annotated[Texts, _side("--fix", "NAME=W", "A fixed weight. Repeatable.", "--pin")] = None,
    tie: Annotated[Texts, _side("--tie", "NAME,NAME", "Equal weights. Repeatable.")] = None,
    local: Annotated[bool, _side("--local", None, "Each left side's weights sum to 1.")] = False,
    min_probability: Annotated[
        str | None, _side("--min-probability", "P", "A floor on each graph's probability.")
    ] = None,
    target_size: Annotated[
        Texts, _side("--target-size", "N=P", "The probability of N nodes. Repeatable.")
    ] = None,
    target: Annotated[
        Texts, _side("--target", "ID=P", "The probability of a graph in --graphs. Repeatable.")
    ] = None,
    graphs: Annotated[
        Path | None, _side("--graphs", "FILE", "The targets' graphs."), Reads(Kind.GRAPHS)
    ] = None,
    partial: Annotated[
        bool, _side("--partial", None, "Let the mass be below 1, leaving some to larger graphs.")
    ] = False,
    certificate: Annotated[
        Path | None,
        _file("--certificate", help="The evidence for `verify`: JSON or, with a bound, SMT-LIB."),
        Writes(Kind.CERTIFICATE, Kind.FORMULA),
    ] = None,
    formula: Annotated[
        Path | None,
        _file("--formula", help="The bounded question in SMT-LIB, unreduced."),
        Writes(Kind.FORMULA),
    ] = None,
    output: Annotated[
        Path | None,
        _file("--output", "-o", help="The automaton with the weights found."),
        Writes(Kind.AUTOMATON),
    ] = None,
    expect: Annotated[
        Feasibility | None, typer.Option(help="Exit with status 1 on any other decided verdict.")
    ] = None,
    timeout: options.Timeout = DEFAULT_TIMEOUT,
    *,
    language: language_options.Language,
    report: Report,
) -> None:
    """Decide whether some weights make the language a distribution with full support.

    With --max-nodes the question is about the graphs up to that size alone, and takes side
    constraints. Without a root mode, both are answered. Each automaton has the time limit.
    """
    constraints = Constraints(
        min_weight=min_weight,
        max_weight=max_weight,
        floors=parse_assignments(floor, "--floor", "t2=1/3"),
        ceilings=parse_assignments(ceiling, "--ceiling", "t2=1/3"),
        pins=parse_assignments(pin, "--fix", "t2=1/3"),
        ties=[[name.strip() for name in text.split(",")] for text in tie or ()],
        local=local,
        min_probability=min_probability,
        graph_targets=_graph_targets(graphs, target),
        size_targets=parse_size_chances(target_size, "--target-size"),
        partial=partial,
    )
    is_bounded = smallest or max_nodes is not None
    if not is_bounded and (
        any(value or value == "" for value in constraints.values())
        or language.max_degree is not None
        or formula
    ):
        raise InputError(
            "side constraints, --max-degree and --formula are about a bounded language; "
            "give --max-nodes or --smallest too"
        )
    if len(automaton_files) > 1 and (certificate or formula or output):
        raise InputError("--certificate, --formula and --output take one automaton at a time")
    if Path("-") in (certificate, formula, output):
        raise InputError("the verdict goes to standard output, so name a file instead of -")
    if certificate:
        output_content(certificate, Kind.FORMULA if is_bounded else Kind.CERTIFICATE)

    for path in automaton_files:
        try:
            budget = Budget(timeout)
            # The formula is wanted most where the search has run out of time.
            search = search_budget(timeout, (timeout or 0) / 4) if formula else budget
            automaton = load_automaton(path)
            if output and not automaton.root_mode(language.roots):
                raise InputError("--output writes the weights for one root mode; give --roots")
            if len(automaton_files) > 1 and not report.as_json:
                say(f"== {source_name(path)}")
            with progress("Graphs listed") if is_bounded else nullcontext() as advance:
                result = prove(
                    automaton,
                    max_nodes=max_nodes,
                    smallest=smallest,
                    timeout=search,
                    progress=advance,
                    **constraints,
                    **vars(language),
                )
            proofs: list[Any] = list(result) if isinstance(result, BothModes) else [result]
            if is_bounded:
                for proof in proofs:
                    _show_bounded(proof, path, report.as_json, partial, smallest)
                _write_bounded(proofs, certificate, formula, output, budget)
            else:
                shown = [_show_whole(proof, path, report.as_json, budget) for proof in proofs]
                report.unknown_items += bool(output) and _lacks_weights(shown[0])
                _write_whole(proofs, shown[0], certificate, output)
        except (InputError, UnsupportedError) as error:
            located = error if isinstance(error, InputError) and error.source else None
            report.bad_item(located or InputError(str(error), source_name(path)))
            continue
        for proof in proofs:
            if proof.verdict == expect:
                continue
            if proof.verdict == Feasibility.UNKNOWN:
                report.unknown_items += 1
            elif expect is not None:
                report.failed_items += 1
                note(f"{source_name(path)}: {proof.roots} is {proof.verdict}, not {expect}")


def _show_bounded(
    proof: "BoundedProof", path: Path, as_json: bool, partial: bool, smallest: bool
) -> None:
    from dagmata.cli.bounded_report import bounded_lines, bounded_record

    if as_json:
        say_json({"file": source_name(path), **bounded_record(proof)})
    else:
        say(*bounded_lines(proof, partial, smallest))


def _show_whole(
    proof: "WholeProof", path: Path, as_json: bool, budget: Budget
) -> "WholeProof | None":
    """Print a verdict. Return the proof with its weights found, or None if time ran out first."""
    from dagmata.cli.whole_report import whole_lines, whole_record

    timeout = (
        None if budget.timeout is None else max(budget.seconds_left, _LEAST_SECONDS_FOR_WEIGHTS)
    )
    proof = replace(proof, timeout=timeout)
    try:
        if as_json:
            say_json({"file": source_name(path), **whole_record(proof)})
        else:
            for line in whole_lines(proof):
                say(line)
    except OutOfTimeError:
        if as_json:
            verdict = {"file": source_name(path), "roots": proof.roots, "verdict": proof.verdict}
            missing = dict.fromkeys(("max_nodes", "weights", "mass"))
            say_json({**verdict, **missing, "reason": proof.reason})
        note(f"{source_name(path)}: the time limit ran out before weights were found")
        return None
    return proof


def _lacks_weights(proof: "WholeProof | None") -> bool:
    """Return whether weights exist, but none were found."""
    return proof is None or (proof.verdict in ("feasible", "summable") and not proof.weights)


def _graph_targets(path: Path | None, texts: Texts) -> list[tuple[Graph, Fraction]]:
    chances = parse_assignments(texts, "--target", "g1=1/4")
    if path is None or not chances:
        if path or chances:
            raise InputError("--target gives probabilities to graphs in --graphs; give both")
        return []
    from dagmata import read_graphs

    found: dict[str, Graph] = {}
    for graph in read_graphs(path):
        if graph.id in chances and found.setdefault(graph.id, graph) != graph:
            raise InputError(f"two graphs have the id {graph.id}", source_name(path))
    for missing in chances.keys() - found.keys():
        raise InputError(f"no graph has the id {missing}", source_name(path))
    return [(found[name], chance) for name, chance in chances.items()]


def _write_bounded(
    proofs: Sequence["BoundedProof"],
    certificate: Path | None,
    formula: Path | None,
    output: Path | None,
    budget: Budget,
) -> None:
    from dagmata.formats.certificates import with_claims

    if output and _has_weights(proofs[0], output):
        save_automaton(proofs[0].weighted_automaton(), output)
    if certificate:
        decided = [proof for proof in proofs if proof.smtlib or proof.weights]
        if decided:
            scripts = (proof.smtlib or proof.formula(True, budget) for proof in decided)
            claims = [proof.certificate for proof in proofs if proof.certificate]
            write_text(certificate, with_claims("(reset)\n".join(scripts), claims))
        else:
            note(f"there is no certificate, so {certificate} was not written")
    if formula:
        write_text(formula, "(reset)\n".join(proof.formula(False, budget) for proof in proofs))


def _write_whole(
    proofs: Sequence["WholeProof"],
    weighted: "WholeProof | None",
    certificate: Path | None,
    output: Path | None,
) -> None:
    from dagmata import save_certificates

    if output and weighted is not None and _has_weights(weighted, output):
        from dagmata.dags.lowering.parameters import with_parameters

        weights = list((weighted.weights or {}).values())
        save_automaton(with_parameters(weighted.automaton, weights, weighted.roots), output)
    if certificate:
        if claims := [proof.certificate for proof in proofs if proof.certificate is not None]:
            save_certificates(claims, certificate)
        else:
            note(f"there is no certificate, so {certificate} was not written")


def _has_weights(proof: "BoundedProof | WholeProof", output: Path) -> bool:
    if not proof.weights:
        note(f"there are no weights, so {output} was not written")
    return bool(proof.weights)
