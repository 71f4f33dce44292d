"""An automaton as a Petri net: states are places, and the open edges are the marking."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property

from dagmata.backends.cones import ConeSolver
from dagmata.core.reachability import forward_chain
from dagmata.dags.lowering.paths import PlainRule


class PetriNet:
    """Rules, by number, with the edges that each reads and writes and its effect on the marking.

    ``cones`` solves the linear programs about the net; with ``exact``, never by rounding.
    """

    def __init__(self, rules: Iterable[PlainRule], exact: bool = False) -> None:
        self.rules, self.cones = tuple(rules), ConeSolver(exact)

    @cached_property
    def reads(self) -> list[dict[str, int]]:
        return [dict(Counter(rule.inputs)) for rule in self.rules]

    @cached_property
    def writes(self) -> list[dict[str, int]]:
        return [dict(Counter(rule.outputs)) for rule in self.rules]

    @cached_property
    def effects(self) -> list[dict[str, int]]:
        return [
            {q: n for q in (*reads, *writes) if (n := writes.get(q, 0) - reads.get(q, 0))}
            for reads, writes in zip(self.reads, self.writes, strict=True)
        ]

    @cached_property
    def mirror(self) -> "PetriNet":
        """The net that derives the same graphs from the leaves up."""
        return PetriNet(PlainRule(rule.outputs, rule.inputs) for rule in self.rules)

    def is_join(self, rule: int) -> bool:
        return len(self.rules[rule].inputs) > 1

    def states_of(self, rules: Iterable[int]) -> list[str]:
        """Return the states that the rules mention, sorted."""
        return sorted({q for rule in rules for q in (*self.reads[rule], *self.writes[rule])})

    def first_writers(self, rules: Iterable[int]) -> dict[str, int]:
        """Return the states that the rules can produce from nothing, each with the first to do so.

        Counts are ignored: a rule fires once each of its inputs has been written.
        """
        return forward_chain({rule: self.rules[rule] for rule in rules}).givers


def covers(marking: Mapping[str, int], need: Mapping[str, int]) -> bool:
    """Return whether a marking has at least the needed edges in every state."""
    return all(marking.get(state, 0) >= n for state, n in need.items())
