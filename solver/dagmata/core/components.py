"""Connected components of graphs that are given by their edges, in about linear time.

networkx has them too, but takes longer to load than most commands take to run.
"""

import math
from collections.abc import Hashable, Iterable, Iterator
from typing import Generic, TypeVar

Node = TypeVar("Node", bound=Hashable)


class Components(Generic[Node]):
    """The components of an undirected graph that grows edge by edge (union-find).

    >>> components = Components(["ab", "cd"])
    >>> components.join("b", "c"), components.join("a", "d"), components.numbers("axdy")
    (True, False, [0, 1, 0, 2])
    """

    def __init__(self, edges: Iterable[tuple[Node, Node]] = ()) -> None:
        self._above: dict[Node, Node] = {}
        for one, other in edges:
            self.join(one, other)

    def join(self, one: Node, other: Node) -> bool:
        """Add an edge, and return whether its ends were apart."""
        one, other = self._leader(one), self._leader(other)
        if one != other:
            self._above[one] = other
        return one != other

    def numbers(self, nodes: Iterable[Node]) -> list[int]:
        """Return the component of each node, numbered in the order in which they appear."""
        numbers: dict[Node, int] = {}
        return [numbers.setdefault(self._leader(node), len(numbers)) for node in nodes]

    def _leader(self, node: Node) -> Node:
        above = self._above
        while node in above:
            above[node] = above.get(above[node], above[node])
            node = above[node]
        return node


def strong_components(
    edges: Iterable[tuple[Node, Node]], nodes: Iterable[Node] = ()
) -> Iterator[set[Node]]:
    """Yield the strongly connected components, each after those that it leads to (Tarjan).

    >>> list(map(sorted, strong_components(["ab", "ba", "bc"], nodes="d")))
    [['d'], ['c'], ['a', 'b']]
    """
    after: dict[Node, list[Node]] = {node: [] for node in nodes}
    for source, target in edges:
        after.setdefault(source, []).append(target)
        after.setdefault(target, [])
    # The lowest place on the stack that each node is known to lead to, while it is on the stack.
    lowest: dict[Node, float] = {}
    for start in after:
        if start in lowest:
            continue
        lowest[start], stack, path = 0, [start], [(start, 0, iter(after[start]))]
        while path:
            node, place, rest = path[-1]
            for target in rest:
                if target not in lowest:
                    lowest[target] = len(stack)
                    path.append((target, len(stack), iter(after[target])))
                    stack.append(target)
                    break
            else:
                path.pop()
                lowest[node] = min(map(lowest.__getitem__, (node, *after[node])))
                if lowest[node] == place:
                    lowest.update(dict.fromkeys(stack[place:], math.inf))
                    yield set(stack[place:])
                    del stack[place:]
