"""An automaton, indexed once for all graphs.

A set of states is an integer with a bit per state, and so is a set of a signature's options.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, reduce
from itertools import chain
from operator import or_
from typing import Any, TypeVar

from dagmata.core.numbers import log_of
from dagmata.dags.automaton import Automaton
from dagmata.dags.graph import Graph
from dagmata.dags.lowering.ranges import RangeForm
from dagmata_encodings.run_problem import NodeOption

Key = TypeVar("Key")
Value = TypeVar("Value")

MEMO_SIZE = 50_000

_FEW_OPTIONS = 24
"""So many options are looked through faster than they are indexed."""


class Memo(dict[Key, Value]):
    """A dictionary that fills itself, and starts afresh when full so that memory stays flat."""

    __slots__ = ("_compute", "_size")

    def __init__(self, compute: Callable[[Key], Value], size: int = MEMO_SIZE) -> None:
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
    return tuple(_from_the_top(bits))[::-1]


def _from_the_top(bits: int) -> Iterator[int]:
    while bits:
        top = bits.bit_length() - 1
        yield top
        bits ^= 1 << top


class SideIndex(dict[int, int]):
    """One side of a signature: maps an edge's domain to the options that allow some state in it."""

    __slots__ = ("_index", "holders", "states")

    def __init__(self, holders: dict[str, int], index: "Index") -> None:
        self._index = index
        self.holders = {index.numbers[state]: options for state, options in holders.items()}
        """For each state, the options that allow it."""
        self.states = sum(map(index.bits.__getitem__, holders))

    def __missing__(self, domain: int) -> int:
        if len(self) >= 1024:
            self.clear()
        states = self._index.members[domain & self.states]
        options = self[domain] = reduce(or_, map(self.holders.__getitem__, states), 0)
        return options

    def within(self, states: int) -> int:
        """Return the options that allow no state outside ``states``, as a mask."""
        # The complement is negative, so it cannot be mistaken for a domain.
        return ~self[~states]

    def allowed_by(self, options: int) -> int:
        """Return the states that some of the options allow."""
        return sum([1 << state for state, holders in self.holders.items() if holders & options])


class Signature:
    """The transitions that can serve one label with one in-degree and out-degree: its options.

    Most signatures of a bank's automaton serve a node or two, so their sides are indexed only
    when asked for.
    """

    def __init__(self, index: "Index", positions: Sequence[int], degrees: tuple[int, int]) -> None:
        self._index = index
        self.positions = positions
        self.degrees = degrees
        self.every = (1 << len(positions)) - 1
        self.is_exact = not index.has_repeats or all(map(index.is_exact, positions))
        if self.is_exact:
            inputs = set(chain.from_iterable(map(index.columns.inputs.__getitem__, positions)))
            outputs = set(chain.from_iterable(map(index.columns.outputs.__getitem__, positions)))
            bit = index.bits.__getitem__
            self.input_states = sum(map(bit, inputs))
            self.output_states = sum(map(bit, outputs))
            choices = (len(inputs) or 1) * (len(outputs) or 1)
        else:
            self.input_states, self.output_states = self.inputs.states, self.outputs.states
        is_simple = self.is_exact and degrees[0] <= 1 and degrees[1] <= 1
        self.is_free = is_simple and len(positions) == choices
        """Whether every choice among the states that the sides allow has a transition."""
        is_dense = is_simple and degrees == (1, 1) and 2 * len(positions) > choices
        self.dense_options = len(positions) if is_dense else 0
        """Its options if it maps one edge to another and most pairs of states have one, else 0."""

    @cached_property
    def inputs(self) -> SideIndex:
        """The index of the incoming side."""
        return self._index.sides[tuple(self.positions)][0]

    @cached_property
    def outputs(self) -> SideIndex:
        """The index of the outgoing side."""
        return self._index.sides[tuple(self.positions)][1]

    def touching(self, into: Iterable[int], out_of: Iterable[int]) -> int:
        """Return the options that allow some state in each of these domains."""
        options = self.every
        for domain in into:
            options &= self.inputs[domain]
        for domain in out_of:
            options &= self.outputs[domain]
        return options

    def candidates(self, into: Sequence[int], out_of: Sequence[int]) -> Iterable[int]:
        """List, from the last, some transitions among which are all that fit these domains."""
        if len(self.positions) <= _FEW_OPTIONS:
            return reversed(self.positions)
        return map(self.positions.__getitem__, _from_the_top(self.touching(into, out_of)))


class Index:
    """An automaton's signatures, each built when a graph first has a node of it."""

    def __init__(self, automaton: Automaton) -> None:
        self.automaton = automaton
        self.columns = automaton.columns
        self.states = automaton.states
        self._ranges = RangeForm(automaton)
        self.has_repeats, self.is_exact = automaton.has_repeats, self._ranges.is_exact
        self.numbers = self._ranges.numbers
        self.bits: Memo[str, int] = Memo(lambda state: 1 << self.numbers[state])
        self.members: Memo[int, tuple[int, ...]] = Memo(members)
        self.ranks: Memo[int, dict[str, int]] = Memo(self._ranks, 5000)
        """For a domain, the rank of each of its states, by name."""
        self.fits: dict[tuple[Any, ...], tuple[int, ...] | None] = {}
        """For a signature and its edges' domains, the first states that suit them."""
        self.tables: dict[Any, Any] = {}
        """The dynamic program's tables for the nodes seen so far."""
        self.table_rows = 0
        self.options: Memo[int, NodeOption] = Memo(self._ranges.option, len(self.columns.label))
        """Each transition in the one form that formulas, tables and explanations use."""
        self.sides: Memo[tuple[int, ...], tuple[SideIndex, SideIndex]] = Memo(self._sides)
        self.by_label = Memo(self._signature_of_label)
        self._by_class = Memo(self._signature)

    @cached_property
    def logs(self) -> list[float]:
        """The logarithm of each transition's weight."""
        # Transitions share their weights, which are slow to hash.
        keys = list(map(id, self.columns.weight))
        distinct = dict(zip(keys, self.columns.weight, strict=True))
        return list(map({key: log_of(w) for key, w in distinct.items()}.__getitem__, keys))

    def signatures(self, graph: Graph) -> list[Signature]:
        """Return each node's signature."""
        keys = zip(graph.labels, map(len, graph.incoming), map(len, graph.outgoing), strict=True)
        return list(map(self.by_label.__getitem__, keys))

    def settled(self, domains: Sequence[int]) -> list[str] | None:
        """Return the state in each domain, if each has just one."""
        if any(domain.bit_count() != 1 for domain in domains):
            return None
        return [self.states[domain.bit_length() - 1] for domain in domains]

    def positions_of(self, signature: Signature, alive: int) -> Sequence[int]:
        """Return the transitions in a set of a signature's options."""
        positions = signature.positions
        if alive == signature.every:
            return positions
        return [positions[number] for number in self.members[alive]]

    def options_of(self, signature: Signature, alive: int) -> list[NodeOption]:
        """Return the same as ranges."""
        return list(map(self.options.__getitem__, self.positions_of(signature, alive)))

    def _ranks(self, domain: int) -> dict[str, int]:
        return {self.states[state]: rank for rank, state in enumerate(self.members[domain])}

    def _sides(self, positions: tuple[int, ...]) -> tuple[SideIndex, SideIndex]:
        inputs, outputs = self._ranges.supports(positions)
        return SideIndex(inputs, self), SideIndex(outputs, self)

    def _signature_of_label(self, node: tuple[str, int, int]) -> Signature:
        label, degrees = node[0], node[1:]
        if positions := self._ranges.fitting((label, False), degrees):
            return Signature(self, positions, degrees)
        key = self.automaton.resolve(label)
        # The labels of one class share a signature, and so its tables.
        return self._by_class[key, degrees] if key[1] else Signature(self, (), degrees)

    def _signature(self, node: tuple[tuple[str, bool], tuple[int, int]]) -> Signature:
        return Signature(self, self._ranges.fitting(*node), node[1])
