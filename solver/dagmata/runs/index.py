"""An automaton, indexed once for all graphs.

A set of states is an integer with a bit per state, and so is a set of a shape's options.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from dagmata.dags.automaton import Automaton
from dagmata.dags.graph import Graph
from dagmata.dags.transition import Repeat, Transition
from dagmata.exact import log_of
from dagmata_encodings.run_problem import Option, Side

Key = TypeVar("Key")
Value = TypeVar("Value")

_MEMO_SIZE = 50_000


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
    """One side of a shape: maps an edge's domain to the options that allow some state in it."""

    __slots__ = ("holders", "states")

    def __init__(self, holders: dict[int, int]) -> None:
        self.holders = holders
        """For each state, as a set of one, the options that allow it."""
        self.states = sum(holders)

    def __missing__(self, domain: int) -> int:
        options = 0
        for state, holders in self.holders.items():
            if state & domain:
                options |= holders
        if len(self) >= 1024:
            self.clear()
        self[domain] = options
        return options

    def allowed_by(self, options: int) -> int:
        """Return the states that some of the options allow."""
        return sum([state for state, holders in self.holders.items() if holders & options])


class Shape:
    """The transitions that can serve one label with one in-degree and out-degree: its options."""

    __slots__ = (
        "_index",
        "_options",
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
        self._index = index
        self._options: list[Option] | None = None
        self.positions = positions
        self.degrees = degrees
        self.is_exact = True
        inputs: dict[int, int] = {}
        outputs: dict[int, int] = {}
        bit_of, transitions = index.bits, index.transitions
        option = 1
        for position in positions:
            transition = transitions[position]
            into, out_of = transition.inputs, transition.outputs
            if transition.more_inputs or transition.more_outputs:
                self.is_exact = False
                into += tuple(repeat.state for repeat in transition.more_inputs)
                out_of += tuple(repeat.state for repeat in transition.more_outputs)
            for state in into:
                inputs[bit_of[state]] = inputs.get(bit_of[state], 0) | option
            for state in out_of:
                outputs[bit_of[state]] = outputs.get(bit_of[state], 0) | option
            option <<= 1
        self.every = option - 1
        self.inputs, self.outputs = SideIndex(inputs), SideIndex(outputs)
        self.is_simple = self.is_exact and degrees[0] <= 1 and degrees[1] <= 1
        """Whether each option is just a state for each edge."""
        self.is_free = self.is_simple and len(positions) == (len(inputs) or 1) * (len(outputs) or 1)
        """Whether every choice among the states that the sides allow has a transition."""

    @property
    def options(self) -> list[Option]:
        """The transitions in the one form that formulas, tables and explanations use."""
        if self._options is None:
            index = self._index
            self._options = [index.option(position, self.degrees) for position in self.positions]
        return self._options


class Index:
    """An automaton's shapes, each built when a graph first has a node of it."""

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
        self._exact_sides: Memo[tuple[str, ...], Side] = Memo(lambda s: self._side(s, (), 0))
        self._by_label: Memo[tuple[str, int, int], Shape] = Memo(self._shape_of_label)
        self._by_class: Memo[tuple[str, bool, int, int], Shape] = Memo(self._shape)
        self._exact: dict[tuple[str, bool, int, int], list[int]] = {}
        self._repeating: dict[tuple[str, bool], list[int]] = {}
        for position, t in enumerate(self.transitions):
            if t.more_inputs or t.more_outputs:
                self._repeating.setdefault((t.label, t.by_class), []).append(position)
            else:
                key = t.label, t.by_class, len(t.inputs), len(t.outputs)
                self._exact.setdefault(key, []).append(position)

    def shapes(self, graph: Graph) -> list[Shape]:
        """Return each node's shape."""
        keys = zip(graph.labels, map(len, graph.incoming), map(len, graph.outgoing), strict=True)
        return list(map(self._by_label.__getitem__, keys))

    def option(self, position: int, degrees: tuple[int, int]) -> Option:
        """Compile a transition for a node of the given in-degree and out-degree."""
        t = self.transitions[position]
        if t.more_inputs or t.more_outputs:
            inputs = self._side(t.inputs, t.more_inputs, degrees[0])
            return Option(inputs, self._side(t.outputs, t.more_outputs, degrees[1]), False)
        sequences: tuple[tuple[int, ...], tuple[int, ...]] = (), ()
        if t.ordered:
            number = self.numbers.__getitem__
            sequences = tuple(map(number, t.inputs)), tuple(map(number, t.outputs))
        return Option(self._exact_sides[t.inputs], self._exact_sides[t.outputs], True, sequences)

    def _side(self, states: tuple[str, ...], repeats: tuple[Repeat, ...], degree: int) -> Side:
        if not repeats and len(set(states)) == len(states):
            return tuple([(self.numbers[state], 1, 1) for state in states])
        least = Counter(states)
        most = dict(least)
        for repeat in repeats:
            most[repeat.state] = least[repeat.state] + (repeat.limit or degree)
        return tuple((self.numbers[state], least[state], most[state]) for state in sorted(most))

    def _shape_of_label(self, key: tuple[str, int, int]) -> Shape:
        label, by_class = self.automaton.resolve(key[0])
        resolved = label, by_class, key[1], key[2]
        return self._by_class[resolved] if by_class else self._shape(resolved)

    def _shape(self, key: tuple[str, bool, int, int]) -> Shape:
        positions, degrees = self._exact.get(key, []), key[2:]
        if repeating := self._repeating.get(key[:2]):
            fitting = (p for p in repeating if _admits(self.transitions[p], degrees))
            positions = sorted([*positions, *fitting])
        return Shape(self, positions, degrees)


def _admits(transition: Transition, degrees: tuple[int, int]) -> bool:
    sides = (
        (transition.inputs, transition.more_inputs),
        (transition.outputs, transition.more_outputs),
    )
    return all(
        0 <= degree - len(states) <= sum(repeat.limit or degree for repeat in repeats)
        for (states, repeats), degree in zip(sides, degrees, strict=True)
    )
