"""What `recognize` and `weigh` print about a graph."""

from collections.abc import Iterable

from dagmata.dags.graph import Graph


def edge_lines(graph: Graph, texts: Iterable[str]) -> list[str]:
    """List each edge, by number and ends, with a text."""
    nodes = list(map(graph.describe, range(len(graph.labels))))
    lines = [
        f"  {edge}: {nodes[source]} -> {nodes[target]}  {text}"
        for edge, ((source, target), text) in enumerate(zip(graph.edges, texts, strict=True))
    ]
    return lines or ["  (no edges)"]
