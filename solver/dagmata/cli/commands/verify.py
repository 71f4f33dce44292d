"""``dagmata verify``."""

from pathlib import Path
from typing import Annotated

import typer

from dagmata import load_automaton, load_certificates, verify
from dagmata.cli import options
from dagmata.cli.guard import Reads
from dagmata.cli.output import Report
from dagmata.formats.kinds import Kind


def command(
    automaton_file: options.AutomatonFile,
    certificate_file: Annotated[
        Path,
        typer.Argument(metavar="CERTIFICATE", help="A file from `prove --certificate`."),
        Reads(Kind.CERTIFICATE),
    ],
    *,
    report: Report,
) -> None:
    """Check a certificate against an automaton, with no solver. Status 1 if it does not hold."""
    automaton = load_automaton(automaton_file)
    for certificate in load_certificates(certificate_file):
        outcome = verify(automaton, certificate)
        report.failed_items += not outcome.holds
        roots, claim, fault = certificate.roots, certificate.claim, outcome.fault
        unproved = f"the certificate does not hold, so '{claim}' is unproved: {fault}"
        report.show(
            {"roots": roots, "claim": claim, "holds": outcome.holds, "fault": fault},
            f"{roots}: {claim}, verified" if outcome.holds else f"{roots}: {unproved}",
        )
