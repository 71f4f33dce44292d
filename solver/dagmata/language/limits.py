"""What a question about a bounded language may spend."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NoReturn

from dagmata.core.errors import InputError, TooCostlyError
from dagmata.core.limits import NEVER, Budget, Progress
from dagmata.dags.automaton import Automaton, Roots

MAX_GRAPHS = 200_000
"""The default limit on graphs that one count, proof or distribution lists."""

MAX_NODES = 100_000
"""The largest bound on nodes."""


SizeProver = Callable[[Automaton, Roots, Budget], int | None]
"""Returns a size that no graph passes or None if there is none, or raises `TooCostlyError`."""


@dataclass(frozen=True)
class Limits:
    """A time limit, a limit on the graphs listed, whom to tell of progress and whom to ask."""

    budget: Budget = NEVER
    max_graphs: int = MAX_GRAPHS
    progress: Progress = None
    size_prover: SizeProver | None = None

    def __post_init__(self) -> None:
        if self.max_graphs < 0:
            raise InputError(f"a limit on graphs is 0 or more, not {self.max_graphs}")

    def too_many_graphs(self, nodes: int) -> NoReturn:
        """Give up on the graphs of one size."""
        raise TooCostlyError(
            f"listing the graphs of {nodes} nodes passes the limit of {self.max_graphs:,} graphs"
        )


def require_bound(max_nodes: int | None) -> int:
    """Return a bound on nodes, unless it makes no sense or no method could reach it."""
    if max_nodes is None:
        raise InputError("give the most nodes that a graph may have, as max_nodes")
    if not 1 <= max_nodes <= MAX_NODES:
        raise InputError(f"a bound on nodes lies between 1 and {MAX_NODES:,}, not {max_nodes}")
    return max_nodes
