"""An automaton, indexed once for all graphs.

A set of states is an integer with a bit per state, and so is a set of a signature's options.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from dagmata.dags.automaton import Automaton
from dagmata.dags.graph import Graph
from dagmata.dags.lowering.ranges import RangeForm
from dagmata_encodings.run_problem import NodeOption

Key = TypeVar("Key")
Value = TypeVar("Value")

_MEMO_SIZE = 50_000


class Memo(dict[Key, Value]):
    """A dictionary that fills itself, and starts afresh when full so that memory stays flat."""

    __slots__ = ("_compute", "_size")

    def __init__(self, compute: Callable[[Key], Value], size: int = _MEMO_SIZE) -> None:
        self._compute = compute
        self._size = size

    def __missing__(self, key: Key) -> Value:
        if len(self) >= self._size:
            self.clear()
        value = self[key] = self._compute(key)
        return value


def members(bits: int) -> tuple[int, ...]:
    """List a set's members in order.

    >>> members(0b1010)
    (1, 3)
    """
    found = []
    while bits:
        found.append(bits.bit_length() - 1)
        bits ^= 1 << found[-1]
    return tuple(reversed(found))


class SideIndex(dict[int, int]):
    """One side of a signature: maps an edge's domain to the options that allow some state in it."""

    __slots__ = ("holders", "states")

    def __init__(self, holders: dict[str, int], bits: Memo[str, int]) -> None:
        self.holders = [(bits[state], options) for state, options in holders.items()]
        """For each state, as a set of one, the options that allow it."""
        self.states = sum(map(bits.__getitem__, holders))

    def __missing__(self, domain: int) -> int:
        options = 0
        for state, holders in self.holders:
            if state & domain:
                options |= holders
        if len(self) >= 1024:
            self.clear()
        self[domain] = options
        return options

    def within(self, states: int) -> int:
        """Return the options that allow no state outside ``states``, as a mask."""
        # The complement is negative, so it cannot be mistaken for a domain.
        return ~self[~states]

    def allowed_by(self, options: int) -> int:
        """Return the states that some of the options allow."""
        return sum([state for state, holders in self.holders if holders & options])


class Signature:
    """The transitions that can serve one label with one in-degree and out-degree: its options."""

    def __init__(self, index: "Index", positions: Sequence[int], degrees: tuple[int, int]) -> None:
        self.positions = positions
        self.degrees = degrees
        self.every = (1 << len(positions)) - 1
        self.inputs, self.outputs, self.is_exact = index.sides[tuple(positions)]
        self.is_simple = self.is_exact and degrees[0] <= 1 and degrees[1] <= 1
        """Whether each option is just a state for each edge."""
        choices = (len(self.inputs.holders) or 1) * (len(self.outputs.holders) or 1)
        self.is_free = self.is_simple and len(positions) == choices
        """Whether every choice among the states that the sides allow has a transition."""


class Index:
    """An automaton's signatures, each built when a graph first has a node of it."""

    def __init__(self, automaton: Automaton) -> None:
        self.automaton = automaton
        self.transitions = automaton.transitions
        self.states = automaton.states
        self._ranges = RangeForm(automaton)
        self.numbers = self._ranges.numbers
        self.bits: Memo[str, int] = Memo(lambda state: 1 << self.numbers[state])
        self.members: Memo[int, tuple[int, ...]] = Memo(members)
        self.tables: dict[Any, Any] = {}
        """The dynamic program's tables for the nodes seen so far."""
        self.table_rows = 0
        self.options: Memo[int, NodeOption] = Memo(self._ranges.option, len(self.transitions))
        """Each transition in the one form that formulas, tables and explanations use."""
        self.sides: Memo[tuple[int, ...], tuple[SideIndex, SideIndex, bool]] = Memo(self._sides)
        self.by_label = Memo(self._signature_of_label)
        self._by_class = Memo(self._signature)

    def signatures(self, graph: Graph) -> list[Signature]:
        """Return each node's signature."""
        keys = zip(graph.labels, map(len, graph.incoming), map(len, graph.outgoing), strict=True)
        return list(map(self.by_label.__getitem__, keys))

    def positions_of(self, signature: Signature, alive: int) -> Sequence[int]:
        """Return the transitions in a set of a signature's options."""
        positions = signature.positions
        if alive == signature.every:
            return positions
        return [positions[number] for number in self.members[alive]]

    def options_of(self, signature: Signature, alive: int) -> list[NodeOption]:
        """Return the same as ranges."""
        return list(map(self.options.__getitem__, self.positions_of(signature, alive)))

    def _sides(self, positions: tuple[int, ...]) -> tuple[SideIndex, SideIndex, bool]:
        inputs, outputs, is_exact = self._ranges.supports(positions)
        return SideIndex(inputs, self.bits), SideIndex(outputs, self.bits), is_exact

    def _signature_of_label(self, node: tuple[str, int, int]) -> Signature:
        key = self.automaton.resolve(node[0])
        # The labels of one class share a signature, and so its tables.
        return self._by_class[key, node[1:]] if key[1] else self._signature((key, node[1:]))

    def _signature(self, node: tuple[tuple[str, bool], tuple[int, int]]) -> Signature:
        return Signature(self, self._ranges.fitting(*node), node[1])
