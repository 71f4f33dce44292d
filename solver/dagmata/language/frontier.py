"""The step from one frontier to the next, which listing, counting and sampling share.

A *frontier* is the states of the edges that a partly derived graph has left open.
A graph can be derived in many orders, so we fix one. Roots come first. Then the *active* edges
are followed one at a time, lowest state first. Either the edge is the last input of its target,
which fires now and takes its other inputs from the *waiting* edges, or it starts to wait itself.
Every way to close a frontier of distinguishable edges is then one sequence of moves.
"""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Hashable, Iterable, Iterator
from graphlib import CycleError, TopologicalSorter
from math import comb
from typing import Any, NamedTuple

from dagmata.core.errors import TooCostlyError
from dagmata.core.limits import Budget
from dagmata.language.rules import PlainRules, RuleShape, StateCounts

START, CLOSED = 0, 1
"""The numbers of the frontier before the first node, and of the one without edges."""

MAX_MOVES = 2_000_000
"""The most moves, or entries of a table, that are kept in memory."""

_UNIT = 720_720
"""One node, in a unit that small degrees divide."""


class FrontierMove(NamedTuple):
    """One more node. It leads to the frontier ``target`` in ``ways / share`` ways.

    ``place`` is the number of active edges that start to wait first or, in a planar frontier, the
    position of the node's first edge. Closing the target takes at least ``need`` nodes.
    """

    need: int
    shape: int
    target: int
    place: int
    ways: int = 1
    share: int = 1


def require_room(entries: int) -> None:
    """Give up on a table that outgrows memory."""
    if entries > MAX_MOVES:
        raise TooCostlyError(f"the count needs a table of more than {MAX_MOVES:,} entries")


class Frontiers(ABC):
    """The frontiers met so far, by number, and the moves between them."""

    def __init__(self, rules: PlainRules) -> None:
        self.rules = rules
        costs = _closing_costs(rules)
        self._growth = [
            sum(costs[q] for q in shape.outputs) - sum(costs[q] for q in shape.inputs)
            for shape in rules.shapes
        ]
        # Sorted so that a search can stop at the first shape that leaves too much to close.
        self._by_growth = sorted(range(len(rules.shapes)), key=self._growth.__getitem__)
        self._roots = [shape for shape in self._by_growth if not rules.shapes[shape].inputs]
        self._keys: list[Any] = [None, None]
        self._costs = [0, 0]
        self._numbers: dict[Hashable, int] = {}
        self._moves: dict[int, tuple[int, list[FrontierMove]]] = {CLOSED: (2**62, [])}
        self._closes: dict[tuple[int, int, int], bool] = {}
        self._onward: dict[tuple[int, int, int], list[FrontierMove]] = {}
        self._stored = 0

    def moves(self, frontier: int, left: int, budget: Budget) -> list[FrontierMove]:
        """Return the moves after which ``left - 1`` further nodes might close the frontier."""
        covered, moves = self._moves.get(frontier) or (0, [])
        if covered < left:
            room = (left - 1) * _UNIT - self._costs[frontier]
            found = sorted(budget.each(self._find_moves(frontier, room)), key=lambda m: m[:2])
            self._stored += len(found) - len(moves)
            moves = found
            is_complete = not self._by_growth or self._growth[self._by_growth[-1]] <= room
            self._moves[frontier] = 2**62 if is_complete else left, moves
            require_room(self._stored)
        return moves[: bisect_left(moves, (left,))]

    def onward(
        self, frontier: int, left: int, parts: int, budget: Budget
    ) -> Iterator[FrontierMove]:
        """Lazily yield the moves that start a way to close the frontier with ``left`` nodes.

        The way must have enough joins to connect the ``parts`` pieces of the graph so far.
        """
        task = frontier, left, parts
        known = self._onward.get(task)
        return self._find_onward(task, budget) if known is None else iter(known)

    def _find_onward(self, task: tuple[int, int, int], budget: Budget) -> Iterator[FrontierMove]:
        found = []
        for move, after in self._steps(*task, budget):
            if self._can_close(after, budget):
                found.append(move)
                yield move
        self._onward[task] = found

    def most_nodes(self, moves: int, budget: Budget) -> int | None:
        """Return the longest way from `START` to `CLOSED`, or None past ``moves`` or on a cycle."""
        sources: dict[int, set[int]] = {START: set()}
        pending, work = [START], 0
        for frontier in budget.each(pending):
            for move in self.moves(frontier, 2**61, budget):
                if move.target not in sources:
                    pending.append(move.target)
                sources.setdefault(move.target, set()).add(frontier)
                work += 1
            if work > moves:
                return None
        closing = [CLOSED] if CLOSED in sources else []
        live = set(closing)
        for frontier in closing:
            closing += sources[frontier] - live
            live |= sources[frontier]
        depths: dict[int, int] = {}
        try:
            for frontier in TopologicalSorter({f: sources[f] for f in live}).static_order():
                depths[frontier] = max((depths[f] + 1 for f in sources[frontier]), default=0)
        except CycleError:
            return None
        return depths.get(CLOSED, 0)

    def _steps(
        self, frontier: int, left: int, parts: int, budget: Budget
    ) -> Iterator[tuple[FrontierMove, tuple[int, int, int]]]:
        for move in self.moves(frontier, left, budget):
            joined = max(1, parts + 1 - len(self.rules.shapes[move.shape].inputs))
            yield move, (move.target, left - 1, joined)

    def _can_close(self, goal: tuple[int, int, int], budget: Budget) -> bool:
        known = self._closes
        known[CLOSED, 0, 1] = True
        stack = [] if goal in known else [(goal, self._steps(*goal, budget))]
        while stack:
            budget.spend()
            for _, after in stack[-1][1]:
                if after not in known:
                    stack.append((after, self._steps(*after, budget)))
                    break
                if known[after]:
                    known.update((task, True) for task, _ in stack)
                    return True
            else:
                known[stack.pop()[0]] = False
                require_room(len(known))
        return known[goal]

    def _move(self, origin: int, shape: int, key: Hashable, *details: int) -> FrontierMove:
        """Return the move to the frontier ``key``, which is None for the closed one."""
        if key is None:
            return FrontierMove(0, shape, CLOSED, *details)
        target = self._numbers.setdefault(key, len(self._keys))
        if target == len(self._keys):
            self._keys.append(key)
            self._costs.append(self._costs[origin] + self._growth[shape])
        return FrontierMove(max(1, -(-self._costs[target] // _UNIT)), shape, target, *details)

    def _fitting(self, shapes: Iterable[int], room: int) -> Iterator[tuple[int, RuleShape]]:
        for shape in shapes:
            if self._growth[shape] > room:
                return
            yield shape, self.rules.shapes[shape]

    @abstractmethod
    def _find_moves(self, frontier: int, room: int) -> Iterator[FrontierMove]:
        """Yield the moves that add at most ``room`` to the cost of closing."""


class MultisetFrontiers(Frontiers):
    """A frontier is its active states, its waiting states and, among roots, the last root."""

    def __init__(self, rules: PlainRules) -> None:
        super().__init__(rules)
        self._keys[START] = (), (), (0, 0)
        self._readers: list[list[int]] = [[] for _ in range(rules.state_count)]
        for shape in self._by_growth:
            for state, _ in rules.shapes[shape].reads:
                self._readers[state].append(shape)

    def _find_moves(self, frontier: int, room: int) -> Iterator[FrontierMove]:
        counts, held, last_root = self._keys[frontier]
        active, waiting = dict(counts), dict(held)
        if last_root:
            yield from self._root_moves(frontier, room, active, *last_root)
        place = 0
        for state, count in counts:
            for _ in range(count):
                active[state] -= 1
                for number, shape in self._fitting(self._readers[state], room):
                    taken = [(q, n - (q == state)) for q, n in shape.reads]
                    ways = 1
                    for q, n in taken:
                        ways *= comb(waiting.get(q, 0), n)
                    if not ways:
                        continue
                    opened, still = _plus(active, shape.writes), _plus(waiting, taken, -1)
                    if opened or not still:
                        key = (opened, still, None) if opened else None
                        yield self._move(frontier, number, key, place, ways)
                if state not in self.rules.joined:
                    return
                waiting[state] = waiting.get(state, 0) + 1
                place += 1

    def _root_moves(
        self, frontier: int, room: int, active: dict[int, int], first: int, copies: int
    ) -> Iterator[FrontierMove]:
        # Roots come in the order of their shapes, and k of one shape in any of k! orders.
        for rank, (number, shape) in enumerate(self._fitting(self._roots[first:], room), first):
            share = copies + 1 if rank == first else 1
            if shape.outputs:
                last_root = (rank, share) if self.rules.many_roots else None
                key = _plus(active, shape.writes), (), last_root
                yield self._move(frontier, number, key, 0, 1, share)
            elif frontier == START:
                yield self._move(frontier, number, None, 0)


class PlanarFrontiers(Frontiers):
    """A frontier is a sequence of states, and the position at which the last node fired.

    A node wholly to the left of the last one could have fired before it, so it is not tried.
    """

    def __init__(self, rules: PlainRules) -> None:
        super().__init__(rules)
        self._keys[START] = (), 0
        self._starting: list[list[int]] = [[] for _ in range(rules.state_count)]
        for shape in self._by_growth:
            if inputs := rules.shapes[shape].inputs:
                self._starting[inputs[0]].append(shape)

    def _find_moves(self, frontier: int, room: int) -> Iterator[FrontierMove]:
        states, last = self._keys[frontier]
        for place in range(len(states) + 1):
            found = []
            if frontier == START or (self.rules.many_roots and place >= last):
                roots = self._fitting(self._roots, room)
                found += [root for root in roots if root[1].outputs or frontier == START]
            if place < len(states):
                for number, shape in self._fitting(self._starting[states[place]], room):
                    end = place + len(shape.inputs)
                    if end > last and states[place:end] == shape.inputs:
                        found.append((number, shape))
            for number, shape in found:
                after = states[:place] + shape.outputs + states[place + len(shape.inputs) :]
                yield self._move(frontier, number, (after, place) if after else None, place)


def _plus(counts: dict[int, int], more: Iterable[tuple[int, int]], sign: int = 1) -> StateCounts:
    total = counts.copy()
    for state, count in more:
        total[state] = total.get(state, 0) + sign * count
    return tuple(sorted([item for item in total.items() if item[1]]))


def _closing_costs(rules: PlainRules) -> list[int]:
    """Return a cost per state such that no node lowers a frontier's sum by more than one unit.

    The sum is then a lower bound on the nodes that close the frontier. Each round keeps that
    true and tightens it, so the rounds may stop at any time.
    """
    costs = [0] * rules.state_count
    for _ in range(max(8, min(1000, 100_000 // (len(rules.shapes) + 1)))):
        raised = [2**40] * rules.state_count
        for shape in rules.shapes:
            if shape.inputs:
                each = (_UNIT + sum(costs[q] * n for q, n in shape.writes)) // len(shape.inputs)
                for state, _ in shape.reads:
                    raised[state] = min(raised[state], each)
        if raised == costs:
            break
        costs = raised
    return costs
