"""Transitions of every variant in one form: a least and a most count of each state on a side."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import count

from dagmata.dags.automaton import Automaton
from dagmata.dags.transition import Repeat, Side, side_ranges
from dagmata_encodings.run_problem import NodeOption, SideRanges

_UNBOUNDED = 1 << 40


class RangeForm:
    """An automaton as the search for a run reads it, with states and transitions by number."""

    def __init__(self, automaton: Automaton) -> None:
        columns = self._columns = automaton.columns
        self.numbers = {state: number for number, state in enumerate(automaton.states)}
        self._exact_side = lru_cache(maxsize=50_000)(self._side)
        self._exact: dict[tuple[str, bool, int, int], list[int]] = defaultdict(list)
        self._repeating: dict[tuple[str, bool], list[int]] = defaultdict(list)
        has_repeats = self.has_repeats = automaton.has_repeats
        degrees = map(len, columns.inputs), map(len, columns.outputs)
        keys = zip(columns.label, columns.by_class, *degrees, strict=True)
        for position, key in zip(count(), keys):
            if has_repeats and not self.is_exact(position):
                self._repeating[key[:2]].append(position)
            else:
                self._exact[key].append(position)

    def is_exact(self, position: int) -> bool:
        """Tell whether a transition has no repeats."""
        return not (self._columns.more_inputs[position] or self._columns.more_outputs[position])

    def fitting(self, key: tuple[str, bool], degrees: tuple[int, int]) -> list[int]:
        """List the transitions for a key of `Automaton.by_label` that admit these degrees."""
        exact = self._exact.get(key + degrees, [])
        if key not in self._repeating:
            return exact
        return sorted(exact + [p for p in self._repeating[key] if self._admits(p, degrees)])

    def option(self, position: int) -> NodeOption:
        """Return a transition as ranges."""
        into, out_of = self._sides(position)
        if not self.is_exact(position):
            return NodeOption(self._side(*into), self._side(*out_of), exact=False)
        sequences: tuple[tuple[int, ...], tuple[int, ...]] = (), ()
        if self._columns.ordered[position]:
            number = self.numbers.__getitem__
            sequences = tuple(map(number, into[0])), tuple(map(number, out_of[0]))
        return NodeOption(self._exact_side(into[0]), self._exact_side(out_of[0]), True, sequences)

    def supports(self, positions: Iterable[int]) -> tuple[dict[str, int], dict[str, int]]:
        """Map each input and each output state to those transitions that allow it, a bit each."""
        inputs: dict[str, int] = {}
        outputs: dict[str, int] = {}
        bit, columns = 1, self._columns
        for position in positions:
            into, out_of = columns.inputs[position], columns.outputs[position]
            if self.has_repeats:
                into += tuple([repeat.state for repeat in columns.more_inputs[position]])
                out_of += tuple([repeat.state for repeat in columns.more_outputs[position]])
            for state in into:
                inputs[state] = inputs[state] | bit if state in inputs else bit
            for state in out_of:
                outputs[state] = outputs[state] | bit if state in outputs else bit
            bit <<= 1
        return inputs, outputs

    def _side(self, states: tuple[str, ...], repeats: tuple[Repeat, ...] = ()) -> SideRanges:
        # Nearly all of a long side is optional, and needs no counting.
        numbers, required = self.numbers, set(states)
        optional = [
            (numbers[r.state], 0, r.limit or _UNBOUNDED) for r in repeats if r.state not in required
        ]
        more = tuple([r for r in repeats if r.state in required]) if required else ()
        ranges = side_ranges(states, more).items()
        return (
            *[(numbers[q], least, most or _UNBOUNDED) for q, (least, most) in ranges],
            *optional,
        )

    def _sides(self, position: int) -> tuple[Side, Side]:
        columns = self._columns
        return (
            (columns.inputs[position], columns.more_inputs[position]),
            (columns.outputs[position], columns.more_outputs[position]),
        )

    def _admits(self, position: int, degrees: tuple[int, int]) -> bool:
        for (required, repeats), degree in zip(self._sides(position), degrees, strict=True):
            spare = degree - len(required)
            if spare < 0 or (
                spare > len(repeats) and spare > sum([r.limit or _UNBOUNDED for r in repeats])
            ):
                return False
        return True
