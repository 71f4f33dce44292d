"""Runs and numbers as people read them."""

import math
from collections.abc import Iterable

from dagmata.dags.graph import Graph
from dagmata.runs.explain import describe_node


def edge_lines(graph: Graph, texts: Iterable[str]) -> str:
    """List each edge, by number and ends, with a text."""
    lines = (
        f"  {edge}: {describe_node(graph, source)} -> {describe_node(graph, target)}  {text}"
        for edge, ((source, target), text) in enumerate(zip(graph.edges, texts, strict=True))
    )
    return "\n".join(lines) or "  (no edges)"


def weight_text(log_weight: float) -> str:
    """Write a weight from its logarithm, however far outside the range of floats.

    >>> weight_text(math.log(0.125)), weight_text(-1000)
    ('0.125', '5.07596e-435')
    """
    if abs(log_weight) < 700 or math.isinf(log_weight):
        return f"{math.exp(log_weight):.6g}"
    exponent, fraction = divmod(log_weight / math.log(10), 1)
    return f"{10**fraction:.6g}e{exponent:+.0f}"
