"""What a format cannot hold."""

import warnings
from collections.abc import Callable
from functools import partial

from dagmata.core.errors import InputError, UnsupportedError
from dagmata.dags.graph import Graph

OnLoss = Callable[[str], object] | None
"""What takes one message for each kind of thing that a format cannot hold; else, a warning."""


class UnwritableError(InputError, UnsupportedError):
    """The format cannot hold a graph at all."""


def unwritable(graph: Graph, cause: str) -> UnwritableError:
    """Return the error for a graph, at its place in the file that it came from."""
    return UnwritableError(f"graph {graph.id}: {cause}; use MRP", graph.source, graph.line)


class Losses:
    """The kinds of thing that were lost in writing, each with a few examples."""

    _MOST_EXAMPLES = 12

    def __init__(self) -> None:
        self._examples: dict[str, list[str]] = {}

    def add(self, kind: str, example: str, *, every: bool = False) -> None:
        """Note a loss. Only the first example of a kind is kept, unless ``every`` one matters."""
        examples = self._examples.setdefault(kind, [])
        if len(examples) < (self._MOST_EXAMPLES if every else 1) and example not in examples:
            examples.append(example)

    def report(self, on_loss: OnLoss) -> None:
        """Give one message for each kind."""
        for kind, examples in self._examples.items():
            message = f"{kind} {', '.join(example[:60] for example in examples)}"
            (on_loss or partial(warnings.warn, stacklevel=3))(message)
