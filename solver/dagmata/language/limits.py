"""The limits on the size of a question about a bounded language."""

from typing import TypedDict

from dagmata.core.errors import InputError
from dagmata.core.limits import Progress

MAX_GRAPHS = 200_000
"""The default limit on graphs that one count, proof or distribution lists."""

MAX_NODES = 100_000
"""The largest bound on nodes."""

SEARCH_LIMIT = 1000
"""The largest bound that the search for the smallest infeasible one tries by default."""


class Limits(TypedDict, total=False):
    """The keywords that every question about a bounded language takes besides ``timeout``."""

    max_degree: int | None
    max_graphs: int
    progress: Progress


def require_bound(max_nodes: int | None) -> int:
    """Return a bound on nodes, unless it makes no sense or no method could reach it."""
    if max_nodes is None:
        raise InputError("give the most nodes that a graph may have, as max_nodes")
    if not 1 <= max_nodes <= MAX_NODES:
        raise InputError(f"a bound on nodes lies between 1 and {MAX_NODES:,}, not {max_nodes}")
    return max_nodes
