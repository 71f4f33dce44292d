"""Runs as people read them."""

from collections.abc import Iterable

from dagmata.dags.graph import Graph
from dagmata.runs.explain import describe_node


def edge_lines(graph: Graph, texts: Iterable[str]) -> list[str]:
    """List each edge, by number and ends, with a text."""
    lines = (
        f"  {edge}: {describe_node(graph, source)} -> {describe_node(graph, target)}  {text}"
        for edge, ((source, target), text) in enumerate(zip(graph.edges, texts, strict=True))
    )
    return list(lines) or ["  (no edges)"]
