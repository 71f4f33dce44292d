"""A file of accepted violations, so that only new ones fail.

Each line is a JSON object with a graph, a rule and the violation's subject. None holds a line
number or a file's name, so graphs may move. An entry accepts one violation.
"""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from hashlib import sha256

from dagmata.core.errors import InputError
from dagmata.dags.graph import Graph
from dagmata.formats.files import FilePath, read_lines, source_name, write_text
from dagmata.rules.results import CheckResult

BaselineEntry = tuple[str, str, str]
_FIELDS = ("graph", "rule", "subject")


def baseline_entries(graph: Graph, result: CheckResult) -> list[BaselineEntry]:
    """Identify each violation. A graph goes by its own id, else by its sentence or its labels."""
    name = graph.id
    # A graph without an id has its position for one.
    if result.violations and name.isdecimal() and not graph.metadata.keys() & {"id", "sent_id"}:
        labels = "\n".join(sorted(graph.labels)).encode(errors="replace")
        name = graph.sentence or sha256(labels).hexdigest()[:16]
    return [(name, violation.rule, violation.subject) for violation in result.violations]


def read_baseline(path: FilePath) -> Counter[BaselineEntry]:
    """Count the entries of a file."""
    entries: Counter[BaselineEntry] = Counter()
    for number, line in read_lines(path):
        if line.strip():
            try:
                graph, rule, subject = map(json.loads(line).__getitem__, _FIELDS)
                entries[graph, rule, subject] += 1
            except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
                cause = "this is no accepted violation, as `dagmata check --accept` writes them"
                raise InputError(cause, source_name(path), number) from None
    return entries


def write_baseline(entries: Iterable[BaselineEntry], path: FilePath) -> None:
    """Write the entries sorted, so that the file's history is easy to read."""
    records = (dict(zip(_FIELDS, entry, strict=True)) for entry in sorted(entries))
    write_text(path, (json.dumps(record, ensure_ascii=False) + "\n" for record in records))


def without_accepted(
    graph: Graph, result: CheckResult, accepted: Counter[BaselineEntry]
) -> CheckResult:
    """Drop the violations that are accepted, and use up their entries."""
    new = []
    for violation, entry in zip(result.violations, baseline_entries(graph, result), strict=True):
        if accepted[entry]:
            accepted[entry] -= 1
        else:
            new.append(violation)
    return replace(result, violations=tuple(new))
