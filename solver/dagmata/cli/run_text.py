"""What `recognize` and `weigh` print about a graph."""

from collections.abc import Iterable
from typing import NamedTuple

from dagmata.cli.output import Report, say, say_json
from dagmata.core.results import Membership
from dagmata.dags.graph import Graph


class Printout(NamedTuple):
    """A graph's lines or JSON record. Making them counts against the time limit, so workers do."""

    verdict: Membership
    is_complete: bool
    shown: list[str] | dict[str, object]


def print_out(printout: Printout, report: Report) -> None:
    """Print an answer, and count it as unknown if a limit cut it short."""
    report.unknown_items += not printout.is_complete
    if isinstance(printout.shown, dict):
        say_json(printout.shown)
    else:
        say(*printout.shown)


def edge_lines(graph: Graph, texts: Iterable[str]) -> list[str]:
    """List each edge, by number and ends, with a text."""
    nodes = list(map(graph.describe, range(len(graph.labels))))
    lines = [
        f"  {edge}: {nodes[source]} -> {nodes[target]}  {text}"
        for edge, ((source, target), text) in enumerate(zip(graph.edges, texts, strict=True))
    ]
    return lines or ["  (no edges)"]
