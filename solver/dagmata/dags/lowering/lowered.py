"""An automaton of any variant as plain rules, with the way back to its transitions."""

from collections import defaultdict
from collections.abc import Container, Iterator
from functools import cached_property

from dagmata.dags.automaton import Automaton
from dagmata.dags.labels import composed
from dagmata.dags.lowering.labels import can_stretch, likely_labels
from dagmata.dags.lowering.paths import PlainRule, covering_rules, is_instance
from dagmata.dags.transition import Transition, side_ranges


class Lowering:
    """The plain rules that cover an automaton, and the transitions and labels behind each."""

    def __init__(self, automaton: Automaton) -> None:
        self.automaton = automaton
        self._exact: dict[PlainRule, list[int]] = defaultdict(list)
        self._repeating: list[int] = []
        self._readers: dict[str, set[int]] = defaultdict(set)
        self._writers: dict[str, set[int]] = defaultdict(set)
        for position, t in enumerate(automaton.transitions):
            if not t.by_class or t.label in self.samples:
                rule = PlainRule(t.inputs, t.outputs)
                (self._exact[rule] if t.is_exact else self._repeating).append(position)
                if not t.is_exact:
                    for state in side_ranges(t.inputs, t.more_inputs):
                        self._readers[state].add(position)
                    for state in side_ranges(t.outputs, t.more_outputs):
                        self._writers[state].add(position)

    @staticmethod
    def of(automaton: Automaton) -> "Lowering":
        """Return the automaton's lowering, which is made once."""
        return automaton.derived(Lowering)

    @property
    def rules(self) -> dict[PlainRule, list[Transition]]:
        """Rules that derive at least every graph, each with the transitions that it serves."""
        return self.automaton.derived(covering_rules)

    def label(self, transition: Transition) -> str:
        """Return a label that a node with this transition can have."""
        return self.samples[transition.label] if transition.by_class else transition.label

    @cached_property
    def samples(self) -> dict[str, str]:
        """A label for each class in which one was found, if possible one that can stretch."""
        samples: dict[str, str] = {}
        for label in map(composed, likely_labels(self.automaton)):
            name, by_class = self.automaton.resolve(label)
            if by_class:
                samples.setdefault(name, label)
        return samples

    def is_endless(self, transition: Transition) -> bool:
        """Return True if the transition is sure to stand for infinitely many labels."""
        sample = self.samples.get(transition.label) if transition.by_class else None
        return sample is not None and can_stretch(self.automaton, sample)

    def positions(self, rule: PlainRule) -> list[int]:
        """Return the transitions that allow a node with these edges."""
        return sorted(self._allowing(rule))

    def choice(self, rule: PlainRule, wanted: Container[Transition] = ()) -> int:
        """Return one of the `positions`: a wanted transition if possible, else a literal one."""
        transitions = self.automaton.transitions
        return min(
            self._allowing(rule),
            key=lambda i: (transitions[i] not in wanted, transitions[i].by_class, i),
        )

    def allows(self, rule: PlainRule) -> bool:
        """Return whether some transition allows a node with these edges."""
        return next(self._allowing(rule), None) is not None

    def _allowing(self, rule: PlainRule) -> Iterator[int]:
        yield from self._exact.get(rule, ())
        sides = (self._readers, rule.inputs), (self._writers, rule.outputs)
        having = sorted((users[state] for users, side in sides for state in set(side)), key=len)
        for position in set.intersection(*having) if having else self._repeating:
            if is_instance(rule, self.automaton.transitions[position]):
                yield position
