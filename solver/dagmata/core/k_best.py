"""Listing derivations from the best down, in any hypergraph whose best derivations are known."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import Any, TypeVar

Node = TypeVar("Node")
Step = TypeVar("Step")

Option = tuple[float, Step, Sequence[Node]]
"""The score of the best derivation that starts with a step, the step, and its tails."""


def ranked(
    goal: Node, option: Callable[[Node, int], Option[Step, Node] | None]
) -> Iterator[tuple[float, list[Step]]]:
    """Yield each derivation's score and its steps in preorder, best first.

    ``option(node, i)`` is the node's ``i``-th best first step, if it has one; always taking step 0
    must come to an end. A derivation is the best one but for some detours, so each is found by
    adding one last detour to an earlier one.
    """
    first = option(goal, 0)
    if first is None:
        return
    # The agenda and the steps taken are linked lists, so that a detour copies nothing.
    ages = count()
    heap: list[tuple[float, int, int, Any, Any]] = [(-first[0], next(ages), 0, (goal, None), None)]
    while heap:
        cost, _, choice, agenda, taken = heapq.heappop(heap)
        branches = []
        while agenda is not None:
            node, rest = agenda
            chosen = option(node, choice)
            assert chosen is not None
            branches.append((chosen[0], choice + 1, agenda, taken))
            for tail in reversed(chosen[2]):
                rest = (tail, rest)
            choice, agenda, taken = 0, rest, (chosen[1], taken)
        steps = []
        while taken is not None:
            step, taken = taken
            steps.append(step)
        yield -cost, steps[::-1]
        for score, choice, agenda, taken in branches:
            if (detour := option(agenda[0], choice)) is not None:
                regret = max(score - detour[0], 0.0)
                heapq.heappush(heap, (cost + regret, next(ages), choice, agenda, taken))
