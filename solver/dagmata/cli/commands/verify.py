"""``dagmata verify``."""

from pathlib import Path
from typing import Annotated

import typer

from dagmata import Automaton, BoundedCertificate, Claim, TooCostlyError, load_automaton
from dagmata.cli import options
from dagmata.cli.guard import Reads
from dagmata.cli.output import Report, note, say_json
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget
from dagmata.dags.lowering.parameters import parameters_of
from dagmata.formats.certificates import read_certificate_file
from dagmata.formats.kinds import Kind
from dagmata.verification.findings import Finding, findings


def command(
    automaton_file: options.AutomatonFile,
    certificate_file: Annotated[
        Path,
        typer.Argument(metavar="CERTIFICATE", help="A file from `prove --certificate`."),
        Reads(Kind.CERTIFICATE),
    ],
    roots: options.RootMode = None,
    expect: Annotated[
        Claim | None, typer.Option(help="Exit with status 1 unless the certificate shows this.")
    ] = None,
    timeout: options.Timeout = DEFAULT_TIMEOUT,
    *,
    report: Report,
) -> None:
    """Check a certificate against an automaton, and say what it leaves unchecked.

    Status 1 if a claim does not hold, or if none is for the automaton's root mode.
    """
    automaton = load_automaton(automaton_file)
    claims, unread = read_certificate_file(certificate_file)
    left_open: list[str] = []
    try:
        for finding in findings(automaton, claims, roots, expect, Budget(timeout)):
            report.failed_items += not finding.outcome
            unchecked = list(dict.fromkeys([*finding.outcome.unchecked, *unread]))
            _show(finding, unchecked, automaton, report)
            left_open += unchecked
    except TooCostlyError as error:
        if report.as_json:
            say_json({**dict.fromkeys(("roots", "claim", "holds")), "fault": str(error)})
        report.unknown(f"the check was not finished: {error}")
    for part in () if report.as_json else dict.fromkeys(left_open):
        note(f"not checked: {part}")


def _show(finding: Finding, unchecked: list[str], automaton: Automaton, report: Report) -> None:
    roots, claim, outcome, certificate = finding
    record: dict[str, object]
    record = {"roots": roots, "claim": claim, "holds": outcome.holds, "fault": outcome.fault}
    record |= {"unchecked": unchecked, "max_nodes": None}
    said, details = str(claim), []
    if isinstance(certificate, BoundedCertificate):
        from dagmata.cli.bounded_report import bound_text, conflict_lines
        from dagmata.proofs.bounded.constraints import certified_constraints

        said += f" {bound_text(certificate.max_nodes, certificate.max_degree)}"
        record |= {"max_nodes": certificate.max_nodes, "max_degree": certificate.max_degree}
        if outcome:
            names = list(parameters_of(automaton))
            conflict = [c.text for c in certified_constraints(certificate, names)]
            record |= {"conflict": conflict, "partial": certificate.partial}
            details = conflict_lines(conflict, certificate.partial)
    if outcome:
        report.show(record, f"{roots}: {said}, verified", *details)
    elif certificate is None:
        report.show(record, f"{roots}: unproved: {outcome.fault}")
    else:
        unproved = f"the certificate does not hold, so '{said}' is unproved: {outcome.fault}"
        report.show(record, f"{roots}: {unproved}")
