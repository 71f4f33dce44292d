"""Handing a side's states out to edges: a bipartite matching with bounds."""

from collections.abc import Mapping, Sequence
from functools import reduce
from operator import or_
from typing import Any

from dagmata.core.limits import Budget
from dagmata.runs.index import MEMO_SIZE, Index, Signature
from dagmata_encodings.run_problem import SideRanges

_FEW_EDGES = 32


def first_fit(index: Index, node: tuple[Any, ...], budget: Budget) -> tuple[int, ...] | None:
    """Pick a state from each of a node's domains that together suit an option, if there are any.

    ``node`` is its signature and then its edges' domains, incoming first. It is the key under
    which `Index.fits` keeps the answer.
    """
    signature: Signature = node[0]
    split = 1 + signature.degrees[0]
    into, out_of = node[1:split], node[split:]
    reading, writing = reduce(or_, into, 0), reduce(or_, out_of, 0)
    found = None
    budget.spend(0)
    names = None if signature.is_exact else index.settled(node[1:])
    for position in signature.candidates(into, out_of):
        if names is not None:
            transition = index.automaton.transitions[position]
            if transition.match(names[: len(into)], names[len(into) :]) is None:
                continue
            found = node[1:]
            break
        if (outputs := _among(writing, index.columns.outputs[position], index.bits)) is None:
            continue
        if (inputs := _among(reading, index.columns.inputs[position], index.bits)) is None:
            continue
        if (read := _in_turn(inputs, into)) is None:
            read = assign(index.options[position].inputs, into, budget.uncounted())
        if read is None:
            continue
        if (written := _in_turn(outputs, out_of)) is None:
            written = assign(index.options[position].outputs, out_of, budget.uncounted())
        if written is not None:
            found = (*read, *written)
            break
    if len(index.fits) >= MEMO_SIZE:
        index.fits.clear()
    if len(node) <= _FEW_EDGES:
        index.fits[node] = found
    return found


def _among(offered: int, names: Sequence[str], bits: Mapping[str, int]) -> list[int] | None:
    """Return each of these states as a set of one, or None if one is not on offer."""
    states = []
    for name in names:
        if not (state := bits[name]) & offered:
            return None
        states.append(state)
    return states


def assign(side: SideRanges, domains: Sequence[int], budget: Budget) -> list[int] | None:
    """Pick a state from each domain so that the counts suit the side, or return None.

    Domains and the states returned are sets, with a bit per state.

    >>> assign(((0, 1, 1), (1, 1, 1)), [0b11, 0b01], Budget())
    [2, 1]
    """
    needed = []
    for state, least, _ in side:
        needed += [1 << state] * least
    if (chosen := _in_turn(needed, domains)) is not None:
        return chosen
    chosen, unfilled = best_effort(side, domains, budget)
    return None if unfilled or 0 in chosen else chosen


def _in_turn(needed: list[int], domains: Sequence[int]) -> list[int] | None:
    """Give each edge the first state that fits, which nearly always works. None proves nothing."""
    if not len(needed) == len(domains) <= _FEW_EDGES:
        return None
    if len(needed) < 2:
        return needed if not needed or needed[0] & domains[0] else None
    chosen = []
    for domain in domains:
        for state in needed:
            if state & domain:
                chosen.append(state)
                needed.remove(state)
                break
    return None if needed else chosen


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
