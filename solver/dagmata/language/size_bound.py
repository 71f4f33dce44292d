"""A bound on the size of a connected graph, read off the rules."""

from collections import Counter
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

from dagmata.core.limits import Budget
from dagmata.dags.transition import Transition

_End = tuple[str, bool]
"""One end of an edge: its state, and whether the node there is its target."""


def most_nodes(transitions: Sequence[Transition], budget: Budget) -> int | None:
    """Bound the nodes of a connected graph, if no walk that never turns back can go on for ever.

    A graph has at most as many nodes as there are such walks from one of them.

    >>> most_nodes([Transition([], "a", ["p"]), Transition(["p", "p"], "j", [])], Budget())
    3
    """
    nodes = [
        Counter([(q, True) for q in inputs] + [(q, False) for q in outputs])
        for inputs, outputs in budget.each({(t.inputs, t.outputs) for t in transitions})
    ]
    onward: dict[_End, list[Counter[_End]]] = {}
    for ends in budget.each(nodes):
        for state, is_target in ends:
            onward.setdefault((state, not is_target), []).append(
                ends - Counter([(state, is_target)])
            )
    beyond: dict[_End, int] = {}

    def size(ends: Counter[_End]) -> int:
        return 1 + sum(beyond.get(end, 0) * count for end, count in ends.items())

    order = TopologicalSorter({end: set().union(*ways) for end, ways in onward.items()})
    try:
        for end in order.static_order():
            beyond[end] = max(map(size, onward.get(end, ())), default=0)
    except CycleError:
        return None
    return max(map(size, nodes), default=0)
