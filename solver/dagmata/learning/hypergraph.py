"""Hypergraphs, or forests: every way to derive some examples, with common parts stored once.

An item is a symbol at one place. An edge derives its head item from its tail items by one schema.
"""

from typing import NamedTuple

import numpy as np

from dagmata.learning.arrays import Floats, Ints, offsets
from dagmata.learning.simd import LANES, kernel


class Hypergraph(NamedTuple):
    """Each item's symbol, and edges, listed so that all of an item's come before any use of it.

    Edge ``e`` has the tails ``tails[first_tail[e] : first_tail[e + 1]]``, and ``bias[e]`` is the
    logarithm of a factor on its weight.
    """

    symbol: Ints
    head: Ints
    schema: Ints
    first_tail: Ints
    tails: Ints
    bias: Floats

    @staticmethod
    def of(
        symbol: np.typing.ArrayLike,
        head: np.typing.ArrayLike,
        schema: np.typing.ArrayLike,
        ranks: np.typing.ArrayLike,
        tails: np.typing.ArrayLike,
        bias: np.typing.ArrayLike,
    ) -> "Hypergraph":
        """Build a forest with the one set of array types that the kernels are compiled for."""
        columns = symbol, head, schema, offsets(np.asarray(ranks, np.int64)), tails
        a, b, c, d, e = (np.ascontiguousarray(column, np.uint32) for column in columns)
        return Hypergraph(a, b, c, d, e, np.ascontiguousarray(bias, float))

    def select(self, edges: Ints) -> "Hypergraph":
        """Keep these edges, in this order, and every item."""
        return Hypergraph(self.symbol, *_selected(self, edges.astype(np.uint32, copy=False)))

    def renumbered(self, kept: np.typing.NDArray[np.bool_]) -> tuple["Hypergraph", Ints]:
        """Keep only these items, which must cover the edges; return each one's new number too."""
        number = (np.cumsum(kept) - 1).astype(np.uint32)
        head, tails = number.take(self.head), number.take(self.tails)
        return self._replace(symbol=self.symbol[kept], head=head, tails=tails), number


@kernel
def _selected(forest: Hypergraph, edges: Ints) -> tuple[Ints, Ints, Ints, Ints, Floats]:
    _, old_head, old_schema, old_first, old_tails, old_bias = forest
    head, schema = np.zeros(len(edges), np.uint32), np.zeros(len(edges), np.uint32)
    first, bias = np.zeros(len(edges) + 1, np.uint32), np.zeros(len(edges))
    for new, old in enumerate(edges):
        head[new], schema[new], bias[new] = old_head[old], old_schema[old], old_bias[old]
        first[new + 1] = first[new] + old_first[old + 1] - old_first[old]
    tails = np.zeros(np.int64(first[len(edges)]), np.uint32)
    for new, old in enumerate(edges):
        for tail in range(np.int64(first[new + 1] - first[new])):
            tails[first[new] + tail] = old_tails[old_first[old] + tail]
    return head, schema, first, tails, bias


class Packs(NamedTuple):
    """A forest whose edges come in packs: up to `LANES` independent edges of one schema."""

    forest: Hypergraph
    bounds: Ints


def pack(forest: Hypergraph) -> Packs:
    """Reorder the edges into few packs."""
    items = len(forest.symbol)
    first_use = offsets(np.bincount(forest.tails, minlength=items))
    unfinished, left = np.bincount(forest.head, minlength=items), np.bincount(forest.schema)
    order, bounds = _schedule(forest, unfinished, first_use, left, offsets(left), offsets(left))
    return Packs(forest.select(order), bounds.astype(np.int64))


@kernel
def pass_down(forest: Hypergraph, numbers: Floats) -> None:
    """Give each item the largest of the numbers at and above it."""
    for edge in range(len(forest.head) - 1, -1, -1):
        for tail in forest.tails[forest.first_tail[edge] : forest.first_tail[edge + 1]]:
            numbers[tail] = max(numbers[tail], numbers[forest.head[edge]])


@kernel
def mark_above(forest: Hypergraph, marked: np.typing.NDArray[np.bool_]) -> None:
    """Mark every item that depends on a marked one."""
    for edge in range(len(forest.head)):
        for tail in range(forest.first_tail[edge], forest.first_tail[edge + 1]):
            marked[forest.head[edge]] |= marked[forest.tails[tail]]


@kernel
def _schedule(
    forest: Hypergraph, unfinished: Ints, first_use: Ints, left: Ints, front: Ints, back: Ints
) -> tuple[Ints, Ints]:
    """Return the edges in a greedy order, and where each pack begins (list scheduling).

    Each item has ``unfinished`` edges, and each schema has ``left`` edges, of which those in
    ``queue[front:back]`` are ready. An edge is ``waiting`` for so many of its tails.
    """
    _, head, schema, first_tail, tails, _ = forest
    uses, active = np.zeros(len(tails), np.uint32), np.zeros(len(left), np.uint32)
    waiting, ready = np.zeros(len(head), np.uint32), np.zeros(len(head), np.uint32)
    queue, order = np.zeros(len(head), np.uint32), np.zeros(len(head), np.uint32)
    bounds = np.zeros(len(head) + 1, np.uint32)
    ready_count = active_count = done = packs = 0
    for edge in range(len(head)):
        for tail in range(first_tail[edge], first_tail[edge + 1]):
            item = tails[tail]
            first_use[item + 1] -= 1
            uses[first_use[item + 1]] = edge
            waiting[edge] += unfinished[item] > 0
        if waiting[edge] == 0:
            ready[ready_count] = edge
            ready_count += 1
    # Filling from the back has left the start of each item's uses one place to the right.
    last_item = len(unfinished) - 1
    needed = 2.0
    while done < len(head):
        for position in range(ready_count):
            kind = schema[ready[position]]
            if front[kind] == back[kind]:
                active[active_count] = kind
                active_count += 1
            queue[back[kind]] = ready[position]
            back[kind] += 1
        ready_count = still_active = 0
        done_before, readiest = done, 0.0
        for position in range(active_count):
            kind = active[position]
            while front[kind] < back[kind]:
                size = back[kind] - front[kind]
                if size > LANES:
                    size = LANES
                # A partial pack is free if it leaves a whole number of full ones.
                if size <= (left[kind] - 1) % LANES and size / left[kind] < needed:
                    if size / left[kind] > readiest:
                        readiest = size / left[kind]
                    active[still_active] = kind
                    still_active += 1
                    break
                for place in range(front[kind], front[kind] + size):
                    order[done] = queue[place]
                    done += 1
                    item = head[queue[place]]
                    unfinished[item] -= 1
                    if unfinished[item] == 0:
                        end = len(uses) if item == last_item else first_use[item + 2]
                        for use in range(first_use[item + 1], end):
                            waiting[uses[use]] -= 1
                            if waiting[uses[use]] == 0:
                                ready[ready_count] = uses[use]
                                ready_count += 1
                front[kind] += size
                left[kind] -= size
                packs += 1
                bounds[packs] = done
        active_count = still_active
        # When stuck, waste lanes on the schemas with the least still to come: the rare ones.
        needed = readiest / 2 if done == done_before else 2.0
    return order, bounds[: packs + 1]
