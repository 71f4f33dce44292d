"""The search for a run, in integers: what every encoding of recognition starts from."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

Port = tuple[int, int]
"""A side, 0 for incoming and 1 for outgoing, and a state."""

SideRanges = tuple[tuple[int, int, int], ...]
"""For each state that a side allows: the state, and the least and most edges in it."""


class NodeOption(NamedTuple):
    """A transition that a node may use.

    An ``exact`` option's least counts add up to the node's degrees, so it fits one pair of
    multisets, and no other exact option fits the same pair. ``sequences`` are the two sides in
    order, for a planar automaton.
    """

    inputs: SideRanges
    outputs: SideRanges
    exact: bool = True
    sequences: tuple[tuple[int, ...], tuple[int, ...]] = ((), ())


class NodeConstraint(NamedTuple):
    """A node's number and edges, and its options, of which at least one must fit."""

    number: int
    incoming: Sequence[int]
    outgoing: Sequence[int]
    options: Sequence[NodeOption]


class RunProblem(NamedTuple):
    """The states that each edge may take, and the nodes that constrain them.

    ``nodes`` is read once. A node that allows everything may be left out.
    """

    domains: Sequence[Sequence[int]]
    nodes: Iterable[NodeConstraint]
