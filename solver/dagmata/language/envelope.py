"""An upper bound on the weight of each tree, for where Pólya's method has too many kinds.

Each class gets an *envelope*: a state with one run on a tree, which weighs at least as much as all
the runs from any state of the class. Where a tree has copies, the envelope stands in for the states
of all but the first. The kinds are then as few as those of an unambiguous automaton.
"""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from math import prod

from dagmata.language.canonical import orderings
from dagmata.language.partial_graphs import PartialGraph
from dagmata.language.tree_automaton import ROOT, Side, TreeAutomaton, TreeRule


class Enveloped(TreeAutomaton):
    """An automaton with the envelopes' states and rules numbered after its own."""

    def __init__(self, automaton: TreeAutomaton) -> None:
        classes = automaton.classes[:-1]
        self._first = first = len(classes)
        self._rivals: dict[TreeRule, list[list[int]]] = defaultdict(list)
        for state, patterns in automaton.readers.items():
            for (label, below), rules in patterns.items() if state != ROOT else ():
                children = tuple([first + child for child in below])
                self._rivals[TreeRule(first + classes[state], label, children)].append(rules)
        super().__init__([*automaton.rules, *self._rivals], [*classes, *range(first)])

    def stand_ins(self, sides: tuple[Side, ...]) -> tuple[tuple[Side, ...], Side]:
        """Put the envelope on all copies of a tree but the first, and say which states it hides."""
        if len(sides[0]) != 1:
            return sides, ()
        envelope = self._first + self.classes[sides[0][0]]
        hidden = tuple([state for [state] in sides[1:] if state != envelope])
        return (sides[0], *[(envelope,)] * (len(sides) - 1)), hidden

    def weights(self, own: Sequence[Fraction]) -> list[Fraction]:
        """Return the automaton's own weights, followed by those of the envelopes' rules."""

        def most(rule: int) -> Fraction:
            children = self.rules[rule].children
            ways = orderings(self.classes[child] for child in children) // orderings(children)
            return own[rule] * ways

        sums = ([sum(map(most, rules)) for rules in rivals] for rivals in self._rivals.values())
        return [*own, *(Fraction(max(by_state)) for by_state in sums)]

    def share(
        self, tree: PartialGraph, top: int, hidden: Side, weights: Sequence[Fraction]
    ) -> Fraction:
        """Return a subtree's weights from the hidden states, each over that from the envelope."""
        children: dict[int, list[int]] = {top: []}
        for node in range(top + 1, len(tree.rules)):
            if (parent := tree.parents[node][0]) in children:
                children[parent].append(node)
                children[node] = []
        inside: dict[int, dict[int, Fraction]] = {}
        for node in reversed(children):
            sides: dict[Side, Fraction] = {(): Fraction(1)}
            for child in children[node]:
                longer: dict[Side, Fraction] = defaultdict(Fraction)
                for side, weight in sides.items():
                    for state, factor in inside[child].items():
                        longer[tuple(sorted((*side, state)))] += weight * factor
                sides = longer
            state, label, below = self.rules[tree.rules[node]]
            enveloping = tuple([self._first + self.classes[child] for child in below])
            envelope = TreeRule(self._first + self.classes[state], label, enveloping)
            own = self.readers[envelope.state][label, tuple([self.classes[q] for q in below])][0]
            inside[node] = defaultdict(Fraction)
            for rules in self._rivals[envelope]:
                for rule in rules:
                    if weight := sides.get(tuple(sorted(self.rules[rule].children)), Fraction()):
                        inside[node][self.rules[rule].state] += (
                            weight * weights[rule] / weights[own]
                        )
        return prod([inside[top][state] for state in hidden], start=Fraction(1))
