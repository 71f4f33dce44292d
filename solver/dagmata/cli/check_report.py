"""Printing what `dagmata check` finds: as text, as JSON Lines, or as annotations for GitHub."""

from collections import Counter
from typing import NamedTuple

import typer

from dagmata.cli.output import Report, Status, json_line, note, say, text_of
from dagmata.core.errors import InputError
from dagmata.core.results import Membership
from dagmata.core.text import counted, one_line
from dagmata.rules.results import CheckResult, Violation


class Findings(NamedTuple):
    """The rule of each violation in a graph, and the note on a limit that was reached."""

    rules: tuple[str, ...] = ()
    doubt: str | None = None


_NO_FINDINGS = Findings()


def written(result: CheckResult, as_json: bool, for_github: bool) -> tuple[str, Findings]:
    """Return the text for one graph's result, and what the report counts."""
    text = json_line(_record(result)) if as_json else ""
    if result.verdict == Membership.ACCEPTED:
        return text, _NO_FINDINGS
    if not as_json:
        text = "".join(_violation(result, each, for_github) for each in result.violations)
    doubt = None
    if result.reason is not None:
        state = "may have more violations or repairs" if result.violations else "is undecided"
        doubt = f"graph {result.id} {state}: {result.reason}"
        if for_github:
            text += text_of(_annotation(result.file, result.line, "unknown", [doubt], "warning"))
        doubt = f"{result.file}:{result.line}: {doubt}"
    return text, Findings(tuple(violation.rule for violation in result.violations), doubt)


def _violation(result: CheckResult, violation: Violation, for_github: bool) -> str:
    message = violation.message + ("" if result.id.isdecimal() else f" [{result.id}]")
    repairs = [f"repair: {repair}" for repair in violation.repairs]
    if for_github:
        lines = [message, *repairs]
        return text_of(_annotation(result.file, violation.line, violation.rule, lines))
    first = f"{result.file}:{violation.line}: {violation.rule}: {message}"
    return text_of(first, *(f"    {repair}" for repair in repairs))


class CheckReport(Report):
    """The course of a check, with the counts for its last lines."""

    def __init__(self, as_json: bool, for_github: bool) -> None:
        if as_json and for_github:
            raise InputError("give --json or --github, not both")
        super().__init__(as_json)
        self._for_github = for_github
        self._graphs = self._rejected = self._undecided = 0
        self._by_rule: Counter[str] = Counter()
        self.accepted = 0
        """The violations that a baseline has hidden."""

    def bad_item(self, error: InputError) -> None:
        """Report a malformed item in its place."""
        if self._for_github:
            say(_annotation(error.source, error.line, "malformed", [error.cause]))
        super().bad_item(error)

    def add(self, findings: Findings) -> None:
        """Count a graph whose text has been printed."""
        self._graphs += 1
        if findings.rules:
            self._rejected += 1
            self._by_rule.update(findings.rules)
        if findings.doubt is not None:
            self._undecided += not findings.rules
            self.unknown(findings.doubt)

    def summarize(self) -> None:
        """Print the counts by rule, and the totals."""
        if self.as_json:
            return
        counts = sorted(self._by_rule.items(), key=lambda pair: (-pair[1], pair[0]))
        if counts:
            say("", *(f"{count:>7,}  {rule}" for rule, count in counts))
        total, graphs = self._by_rule.total(), counted(self._graphs, "graph")
        among = f"{self._rejected:,} of " if total else ""
        asides = {
            "accepted before": self.accepted,
            "undecided": self._undecided,
            "not read": self.bad_items,
        }
        found = counted(total, "new violation" if self.accepted else "violation")
        more = "".join(f"; {count:,} {what}" for what, count in asides.items() if count)
        say(f"{found} in {among}{graphs}{more}")

    def finish(self) -> None:
        """Exit. Bad input outranks a violation, and that outranks ``unknown``."""
        if self._by_rule and not self.bad_items:
            raise typer.Exit(Status.DOES_NOT_HOLD)
        super().finish()


def note_skipped(names: tuple[str, ...]) -> None:
    """Say which rules wait for the frames."""
    if names:
        note(f"note: without --frames, not checked: {', '.join(names)}")


def _record(result: CheckResult) -> dict[str, object]:
    fields = "id", "file", "line", "verdict", "violations"
    record = {field: getattr(result, field) for field in fields}
    return record if result.reason is None else record | {"reason": result.reason}


def _annotation(
    file: str | None, line: int | None, title: str, lines: list[str], level: str = "error"
) -> str:
    """Write a workflow command of GitHub Actions.

    >>> print(_annotation("a,b.amr", 3, "rule", ["100%", "more"]))
    ::error file=a%2Cb.amr,line=3,title=rule::100%25%0Amore
    """

    def escaped(text: object, reserved: str) -> str:
        return one_line(str(text)).translate({ord(c): f"%{ord(c):X}" for c in reserved})

    places = {"file": file, "line": line, "title": title}
    properties = ",".join(f"{k}={escaped(v, '%:,')}" for k, v in places.items() if v is not None)
    return f"::{level} {properties}::{'%0A'.join(escaped(text, '%') for text in lines)}"
