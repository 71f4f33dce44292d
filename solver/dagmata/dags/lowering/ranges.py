"""Transitions of every variant in one form: a least and a most count of each state on a side."""

from collections.abc import Iterable
from functools import lru_cache

from dagmata.dags.automaton import Automaton
from dagmata.dags.transition import Repeat, Transition, side_ranges
from dagmata_encodings.run_problem import NodeOption, SideRanges

_UNBOUNDED = 1 << 40


class RangeForm:
    """An automaton as the search for a run reads it, with states and transitions by number."""

    def __init__(self, automaton: Automaton) -> None:
        self._transitions = automaton.transitions
        self.numbers = {state: number for number, state in enumerate(automaton.states)}
        self._exact_side = lru_cache(maxsize=50_000)(self._side)
        self._exact: dict[tuple[str, bool, int, int], list[int]] = {}
        self._repeating: dict[tuple[str, bool], list[int]] = {}
        for position, t in enumerate(self._transitions):
            if t.more_inputs or t.more_outputs:
                self._repeating.setdefault((t.label, t.by_class), []).append(position)
            else:
                key = t.label, t.by_class, len(t.inputs), len(t.outputs)
                self._exact.setdefault(key, []).append(position)
        self.has_repeats = bool(self._repeating)

    def fitting(self, key: tuple[str, bool], degrees: tuple[int, int]) -> list[int]:
        """List the transitions for a key of `Automaton.by_label` that admit these degrees."""
        exact = self._exact.get(key + degrees, [])
        if key not in self._repeating:
            return exact
        return sorted(
            exact + [p for p in self._repeating[key] if _admits(self._transitions[p], degrees)]
        )

    def option(self, position: int) -> NodeOption:
        """Return a transition as ranges."""
        t = self._transitions[position]
        if not t.is_exact:
            return NodeOption(self._side(*t.side(0)), self._side(*t.side(1)), exact=False)
        sequences: tuple[tuple[int, ...], tuple[int, ...]] = (), ()
        if t.ordered:
            number = self.numbers.__getitem__
            sequences = tuple(map(number, t.inputs)), tuple(map(number, t.outputs))
        return NodeOption(self._exact_side(t.inputs), self._exact_side(t.outputs), True, sequences)

    def supports(self, positions: Iterable[int]) -> tuple[dict[str, int], dict[str, int]]:
        """Map each input and each output state to those transitions that allow it, a bit each."""
        inputs: dict[str, int] = {}
        outputs: dict[str, int] = {}
        bit = 1
        for transition in map(self._transitions.__getitem__, positions):
            into, out_of = transition.inputs, transition.outputs
            if transition.more_inputs or transition.more_outputs:
                into += tuple([repeat.state for repeat in transition.more_inputs])
                out_of += tuple([repeat.state for repeat in transition.more_outputs])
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


def _admits(transition: Transition, degrees: tuple[int, int]) -> bool:
    for side, degree in enumerate(degrees):
        required, repeats = transition.side(side)
        spare = degree - len(required)
        if spare < 0 or (
            spare > len(repeats) and spare > sum([r.limit or _UNBOUNDED for r in repeats])
        ):
            return False
    return True
