"""Handing a side's states out to edges: a bipartite matching with bounds."""

from collections.abc import Sequence
from functools import reduce
from operator import or_

from dagmata.core.limits import Budget
from dagmata_encodings.run_problem import SideRanges

_FEW_EDGES = 32


def assign(side: SideRanges, domains: Sequence[int], budget: Budget) -> list[int] | None:
    """Pick a state from each domain so that the counts suit the side, or return None.

    Domains and the states returned are sets, with a bit per state.

    >>> assign(((0, 1, 1), (1, 1, 1)), [0b11, 0b01], Budget())
    [2, 1]
    """
    needed = []
    for state, least, _ in side:
        needed += [1 << state] * least
    if len(needed) == len(domains) <= _FEW_EDGES:
        # Giving each edge the first state that fits nearly always works.
        chosen = []
        for domain in domains:
            for state in needed:
                if state & domain:
                    chosen.append(state)
                    needed.remove(state)
                    break
        if not needed:
            return chosen
    chosen, unfilled = best_effort(side, domains, budget)
    return None if unfilled or 0 in chosen else chosen


def best_effort(side: SideRanges, domains: Sequence[int], budget: Budget) -> tuple[list[int], int]:
    """Return a largest matching, with 0 for an edge left out, and the required edges missing."""
    possible = reduce(or_, domains, 0)
    side = tuple([bounds for bounds in side if bounds[1] or possible >> bounds[0] & 1])
    matching = _Matching(domains, {1 << state: least for state, least, _ in side}, budget)
    # Augmenting never lowers a state's count, so minimums that are met first stay met.
    matching.extend()
    unfilled = sum(matching.room.values())
    if 0 in matching.chosen and any(most > least for _, least, most in side):
        for state, least, most in side:
            matching.room[1 << state] += most - least
        matching.extend()
    return matching.chosen, unfilled


class _Matching:
    def __init__(self, domains: Sequence[int], room: dict[int, int], budget: Budget) -> None:
        self.budget = budget
        self.domains = domains
        self.room = room
        self.chosen = [0] * len(domains)
        # Edges with one domain are interchangeable, which keeps a search independent of degree.
        self.holders: dict[int, dict[int, list[int]]] = {state: {} for state in room}

    def extend(self) -> None:
        hopeless = set()
        for edge, domain in enumerate(self.domains):
            if not self.chosen[edge] and domain not in hopeless and not self._place(edge):
                hopeless.add(domain)

    def _place(self, edge: int) -> bool:
        self.budget.spend()
        reached = [state for state in self.room if state & self.domains[edge]]
        # A state with room ends the search, so the others need no look if there is one.
        reached.sort(key=lambda state: not self.room[state])
        came_from: dict[int, tuple[int, int] | None] = dict.fromkeys(reached)
        for state in reached:
            if self.room[state]:
                self.room[state] -= 1
                while step := came_from[state]:
                    self._put(self.holders[step[0]][step[1]].pop(), state)
                    state = step[0]
                self._put(edge, state)
                return True
            for domain, edges in self.holders[state].items():
                self.budget.spend()
                for other in self.room if edges else ():
                    if other & domain and other not in came_from:
                        came_from[other] = state, domain
                        reached.append(other)
        return False

    def _put(self, edge: int, state: int) -> None:
        self.chosen[edge] = state
        self.holders[state].setdefault(self.domains[edge], []).append(edge)
