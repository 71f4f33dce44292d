"""What the encodings of planar derivations share.

A derivation is an order of the nodes in time and of the edges from left to right, in which each
edge that is open while a node is made lies wholly to one side of that node's edges.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cmp_to_key

Step = tuple[int, int, Sequence[int]]
"""A node, the frontier position of its first edge, and its outgoing edges in order."""


class Dag:
    """A DAG, with what is known of its order in time before any search."""

    def __init__(self, edges: Sequence[tuple[int, int]], topological_order: Sequence[int]) -> None:
        self.edges = edges
        self.size = len(topological_order)
        self.incoming: list[list[int]] = [[] for _ in topological_order]
        self.outgoing: list[list[int]] = [[] for _ in topological_order]
        for edge, (source, target) in enumerate(edges):
            self.outgoing[source].append(edge)
            self.incoming[target].append(edge)
        self._below = [1 << node for node in range(self.size)]
        for node in reversed(topological_order):
            for edge in self.outgoing[node]:
                self._below[node] |= self._below[edges[edge][1]]

    def reaches(self, a: int, b: int) -> bool:
        """Tell whether a path, perhaps empty, leads from node ``a`` to node ``b``."""
        return bool(self._below[a] >> b & 1)

    def passing(self, node: int) -> Iterator[int]:
        """Yield the edges that can be open both before and after a node is made."""
        for edge, (source, target) in enumerate(self.edges):
            if not self.reaches(node, source) and not self.reaches(target, node):
                yield edge

    def derivation(
        self, earlier: Callable[[int, int], bool], left_of: Callable[[int, int], bool]
    ) -> list[Step]:
        """Turn a model's two orders into steps."""
        steps: list[Step] = []
        frontier: list[int] = []
        for node in _in_order(range(self.size), earlier):
            incoming, outgoing = self.incoming[node], _in_order(self.outgoing[node], left_of)
            own = (incoming + outgoing)[:1]
            position = sum(left_of(e, f) for e in frontier if e not in incoming for f in own)
            frontier[position : position + len(incoming)] = outgoing
            steps.append((node, position, outgoing))
        return steps


def _in_order(items: Sequence[int], before: Callable[[int, int], bool]) -> list[int]:
    def compare(a: int, b: int) -> int:
        return -1 if before(a, b) else 1

    return sorted(items, key=cmp_to_key(compare))
