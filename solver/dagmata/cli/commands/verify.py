"""``dagmata verify``."""

from pathlib import Path
from typing import Annotated

import typer

from dagmata.certificates.checker.claims import verify
from dagmata.cli import options
from dagmata.cli.guard import Reads
from dagmata.cli.output import Status, say, say_json
from dagmata.formats.certificates import load_certificates
from dagmata.formats.dga import load_automaton
from dagmata.formats.kinds import Kind


def command(
    automaton_file: options.AutomatonFile,
    certificate_file: Annotated[
        Path,
        typer.Argument(metavar="CERTIFICATE", help="A file from `prove --certificate`."),
        Reads(Kind.CERTIFICATE),
    ],
    as_json: options.AsJson = False,
) -> None:
    """Check a certificate against an automaton, with no solver. Status 1 if it does not hold."""
    automaton = load_automaton(automaton_file)
    failed = False
    for certificate in load_certificates(certificate_file):
        outcome = verify(automaton, certificate)
        failed |= not outcome.holds
        roots, claim = certificate.roots, certificate.claim
        if as_json:
            say_json(
                {"roots": roots, "claim": claim, "holds": outcome.holds, "fault": outcome.fault}
            )
        elif outcome.holds:
            say(f"{roots}: {claim}, verified")
        else:
            say(
                f"{roots}: the certificate does not hold, so '{claim}' is unproved: {outcome.fault}"
            )
    if failed:
        raise typer.Exit(Status.DOES_NOT_HOLD)
