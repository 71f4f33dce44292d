"""``dagmata trim``."""

from pathlib import Path
from typing import Annotated

import typer

from dagmata import InputError, Roots, load_automaton, save_automaton
from dagmata.cli import options
from dagmata.cli.guard import Writes
from dagmata.cli.output import Report, note, say, say_json
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget
from dagmata.core.text import abridged
from dagmata.formats.files import descriptor
from dagmata.formats.kinds import Kind

_MOST_NAMES = 20
_FIRST_TURN = 300_000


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
    *,
    report: Report,
) -> None:
    """Remove the transitions that no graph uses, and say if the language is empty or finite.

    Without a root mode, what graphs with any number of roots use is kept.
    """
    from dagmata import decide_emptiness, decide_finiteness, save_certificates, trim

    piped = sum(descriptor(path) == 1 for path in (output, certificate) if path)
    if piped + report.as_json > 1:
        raise InputError(
            "only one of --json, --output - and --certificate - can print; name a file"
        )
    budget = Budget(timeout)
    automaton = load_automaton(automaton_file)
    mode = automaton.root_mode(roots) or Roots.MULTI
    # Either question may never end, so each gets a first turn before one takes all the time.
    trimmed = trim(automaton, roots, timeout=budget.part(_FIRST_TURN))
    language = decide_finiteness(automaton, mode, timeout=budget.part(3 * _FIRST_TURN))
    if trimmed.undecided:
        again = trim(automaton, roots, timeout=budget)
        trimmed = min(trimmed, again, key=lambda result: len(result.undecided))
    if output:
        save_automaton(trimmed.automaton, output)
    if not trimmed.automaton.transitions:
        language = decide_emptiness(automaton, mode, timeout=budget)
    elif language.verdict == "unknown":
        language = decide_finiteness(automaton, mode, timeout=budget)
    if certificate and language.certificate:
        save_certificates([language.certificate], certificate)
    elif certificate:
        note(f"there is no certificate, so {certificate} was not written")
    kept = len(trimmed.automaton.transitions)
    if report.as_json:
        counts = {"kept": kept, "removed": trimmed.removed, "undecided": trimmed.undecided}
        say_json({"roots": mode, **counts, "language": language.verdict})
    else:
        tell = note if piped else say
        tell(f"{mode}: {kept:,} of {len(automaton.transitions):,} transitions kept")
        for heading, names in (("removed", trimmed.removed), ("undecided", trimmed.undecided)):
            if names:
                tell(f"  {heading}: {abridged(names, _MOST_NAMES)}")
        tell(f"  language: {language.verdict}{f' ({language.reason})' if language.reason else ''}")
    report.unknown_items = len(trimmed.undecided) + (language.verdict == "unknown")
