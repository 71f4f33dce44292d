"""What `recognize` and `weigh` print about a graph."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from dagmata.cli.graph_input import Item, answered
from dagmata.cli.output import Report, say, say_json
from dagmata.core.parallel import ordered_map
from dagmata.core.results import Membership
from dagmata.dags.graph import Graph


class Printout(NamedTuple):
    """A graph's lines or JSON record. Making them counts against the time limit, so workers do."""

    verdict: Membership
    is_complete: bool
    shown: list[str] | dict[str, object]


def print_all(
    items: Iterable[Item],
    answer: Callable[[tuple[int, Graph]], Printout],
    jobs: int,
    report: Report,
) -> Counter[str]:
    """Answer each graph, given with its position, and count the verdicts."""
    verdicts: Counter[str] = Counter()
    for _, (verdict, is_complete, shown) in answered(
        items, lambda graphs: ordered_map(answer, enumerate(graphs, 1), jobs), report
    ):
        verdicts[verdict] += 1
        report.unknown_items += not is_complete
        say_json(shown) if isinstance(shown, dict) else say(*shown)
    return verdicts


def edge_lines(graph: Graph, texts: Iterable[str]) -> list[str]:
    """List each edge, by number and ends, with a text."""
    nodes = list(map(graph.describe, range(len(graph.labels))))
    lines = [
        f"  {edge}: {nodes[source]} -> {nodes[target]}  {text}"
        for edge, ((source, target), text) in enumerate(zip(graph.edges, texts, strict=True))
    ]
    return lines or ["  (no edges)"]
