"""``dagmata trim``."""

from pathlib import Path
from typing import Annotated

import typer

from dagmata.cli import options
from dagmata.cli.guard import Writes
from dagmata.cli.output import Report, note, say, say_json
from dagmata.core.errors import InputError
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget
from dagmata.core.text import abridged
from dagmata.dags.automaton import Roots
from dagmata.formats.dga import load_automaton, save_automaton
from dagmata.formats.files import descriptor
from dagmata.formats.kinds import Kind

_MOST_NAMES = 20


def command(
    automaton_file: options.AutomatonFile,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The file to write; - for stdout."),
        Writes(Kind.AUTOMATON),
    ] = None,
    roots: options.RootMode = None,
    certificate: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The proof that the language is empty, finite or not."),
        Writes(Kind.CERTIFICATE),
    ] = None,
    timeout: options.Timeout = DEFAULT_TIMEOUT,
    as_json: options.AsJson = False,
) -> None:
    """Remove the transitions that no graph uses, and say if the language is empty or finite.

    Without a root mode, what graphs with any number of roots use is kept.
    """
    from dagmata.formats.certificates import save_certificates
    from dagmata.proofs.whole.extent import decide_emptiness, decide_finiteness, trim

    piped = sum(descriptor(path) == 1 for path in (output, certificate) if path)
    if piped + as_json > 1:
        raise InputError(
            "only one of --json, --output - and --certificate - can print; name a file"
        )
    budget = Budget(timeout)
    automaton = load_automaton(automaton_file)
    # Some of the time is kept for the question about the language as a whole.
    trimmed = trim(automaton, roots, timeout=budget.share(0.75))
    if output:
        save_automaton(trimmed.automaton, output)
    mode = automaton.root_mode(roots) or Roots.MULTI
    decide = decide_finiteness if trimmed.automaton.transitions else decide_emptiness
    extent = decide(automaton, mode, timeout=budget)
    if certificate and extent.certificate:
        save_certificates([extent.certificate], certificate)
    elif certificate:
        note(f"there is no certificate, so {certificate} was not written")
    kept = len(trimmed.automaton.transitions)
    if as_json:
        counts = {"kept": kept, "removed": trimmed.removed, "undecided": trimmed.undecided}
        say_json({"roots": mode, **counts, "language": extent.verdict})
    else:
        tell = note if piped else say
        tell(f"{mode}: {kept:,} of {len(automaton.transitions):,} transitions kept")
        for heading, names in (("removed", trimmed.removed), ("undecided", trimmed.undecided)):
            if names:
                tell(f"  {heading}: {abridged(names, _MOST_NAMES)}")
        tell(f"  language: {extent.verdict}{f' ({extent.reason})' if extent.reason else ''}")
    report = Report(as_json)
    report.unknown_items = len(trimmed.undecided) + (extent.verdict == "unknown")
    report.finish()
