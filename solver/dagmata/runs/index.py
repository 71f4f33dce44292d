"""An automaton, indexed once for all graphs.

A set of states is an integer with a bit per state, and so is a set of a signature's options.
"""

from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from dagmata.core.numbers import log_of
from dagmata.dags.automaton import Automaton
from dagmata.dags.graph import Graph
from dagmata.dags.transition import Repeat, side_ranges
from dagmata_encodings.run_problem import NodeOption, SideRanges

Key = TypeVar("Key")
Value = TypeVar("Value")

_MEMO_SIZE = 50_000
_UNBOUNDED = 1 << 40


class Memo(dict[Key, Value], Generic[Key, Value]):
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

    __slots__ = (
        "degrees",
        "every",
        "inputs",
        "is_exact",
        "is_free",
        "is_simple",
        "outputs",
        "positions",
    )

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
        self.numbers = {state: number for number, state in enumerate(self.states)}
        self.bits: Memo[str, int] = Memo(lambda state: 1 << self.numbers[state])
        self.members: Memo[int, tuple[int, ...]] = Memo(members)
        self.tables: dict[Any, Any] = {}
        """The dynamic program's tables for the nodes seen so far."""
        self.table_rows = 0
        self.log_weights: Memo[int, float] = Memo(lambda p: log_of(self.transitions[p].weight))
        self.options: Memo[int, NodeOption] = Memo(self._option, len(self.transitions))
        """Each transition in the one form that formulas, tables and explanations use."""
        self.sides: Memo[tuple[int, ...], tuple[SideIndex, SideIndex, bool]] = Memo(self._sides)
        self._exact_sides: Memo[tuple[str, ...], SideRanges] = Memo(
            lambda states: self._side(states, ())
        )
        self._by_label: Memo[tuple[str, int, int], Signature] = Memo(self._signature_of_label)
        self._by_class: Memo[tuple[str, bool, int, int], Signature] = Memo(self._signature)
        self._exact: dict[tuple[str, bool, int, int], list[int]] = {}
        self._repeating: dict[tuple[str, bool], list[int]] = {}
        for position, t in enumerate(self.transitions):
            if t.more_inputs or t.more_outputs:
                self._repeating.setdefault((t.label, t.by_class), []).append(position)
            else:
                key = t.label, t.by_class, len(t.inputs), len(t.outputs)
                self._exact.setdefault(key, []).append(position)

    def signatures(self, graph: Graph) -> list[Signature]:
        """Return each node's signature."""
        keys = zip(graph.labels, map(len, graph.incoming), map(len, graph.outgoing), strict=True)
        return list(map(self._by_label.__getitem__, keys))

    def options_of(self, signature: Signature, alive: int) -> list[NodeOption]:
        """Return the members of a set of a signature's options."""
        positions = signature.positions
        if alive != signature.every:
            positions = [positions[number] for number in self.members[alive]]
        return list(map(self.options.__getitem__, positions))

    def _sides(self, positions: tuple[int, ...]) -> tuple[SideIndex, SideIndex, bool]:
        inputs: dict[str, int] = {}
        outputs: dict[str, int] = {}
        is_exact = True
        option = 1
        for transition in map(self.transitions.__getitem__, positions):
            into, out_of = transition.inputs, transition.outputs
            if transition.more_inputs or transition.more_outputs:
                is_exact = False
                into += tuple([repeat.state for repeat in transition.more_inputs])
                out_of += tuple([repeat.state for repeat in transition.more_outputs])
            for state in into:
                inputs[state] = inputs[state] | option if state in inputs else option
            for state in out_of:
                outputs[state] = outputs[state] | option if state in outputs else option
            option <<= 1
        return SideIndex(inputs, self.bits), SideIndex(outputs, self.bits), is_exact

    def _option(self, position: int) -> NodeOption:
        t = self.transitions[position]
        if t.more_inputs or t.more_outputs:
            inputs = self._side(t.inputs, t.more_inputs)
            return NodeOption(inputs, self._side(t.outputs, t.more_outputs), False)
        sequences: tuple[tuple[int, ...], tuple[int, ...]] = (), ()
        if t.ordered:
            number = self.numbers.__getitem__
            sequences = tuple(map(number, t.inputs)), tuple(map(number, t.outputs))
        return NodeOption(
            self._exact_sides[t.inputs], self._exact_sides[t.outputs], True, sequences
        )

    def _side(self, states: tuple[str, ...], repeats: tuple[Repeat, ...]) -> SideRanges:
        numbers, ranges = self.numbers, side_ranges(states, repeats).items()
        return tuple([(numbers[q], least, most or _UNBOUNDED) for q, (least, most) in ranges])

    def _signature_of_label(self, key: tuple[str, int, int]) -> Signature:
        label, by_class = self.automaton.resolve(key[0])
        resolved = label, by_class, key[1], key[2]
        return self._by_class[resolved] if by_class else self._signature(resolved)

    def _signature(self, key: tuple[str, bool, int, int]) -> Signature:
        positions, degrees = self._exact.get(key, []), key[2:]
        if repeating := self._repeating.get(key[:2]):
            fitting = (p for p in repeating if _admits(self.options[p], degrees))
            positions = sorted([*positions, *fitting])
        return Signature(self, positions, degrees)


def _admits(option: NodeOption, degrees: tuple[int, int]) -> bool:
    for side, degree in (option.inputs, degrees[0]), (option.outputs, degrees[1]):
        _, least, most = map(sum, zip(*side, strict=True)) if side else (0, 0, 0)
        if not least <= degree <= most:
            return False
    return True
