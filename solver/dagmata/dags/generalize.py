"""Transitions for nodes that a bank does not hold, estimated from those that it does.

Each label gets one transition. It allows a state that the label was seen with, or that is likely
enough once the label's counts are smoothed with those of its class. The constants were chosen by
cross-validation inside the first 1,200 graphs of the Little Prince bank.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from fractions import Fraction

from dagmata.dags.automaton import Automaton
from dagmata.dags.definition import NodeRule
from dagmata.dags.labels import FALLBACK, LabelClass
from dagmata.dags.transition import Repeat, Transition

CLASSES = (
    LabelClass("string", patterns=(('"*"',),)),
    LabelClass("number", patterns=(("[0-9]*",), ("-[0-9]*",))),
    LabelClass("frame", patterns=(("*-[0-9][0-9]",),)),
)

_PRIOR_NODES = 3
_LEAST_CHANCE = 3e-4
_LEAST_SHARE_REPEATED = 0.02
_NODES_TO_REQUIRE = 10

_NamedPort = tuple[int, str]
"""A side, 0 for incoming and 1 for outgoing, and a state."""


@dataclass
class _Evidence:
    """How many nodes were seen, how many of them had each port, and how many had it twice."""

    nodes: float = 0
    having: dict[_NamedPort, float] = field(default_factory=lambda: defaultdict(float))
    repeating: dict[_NamedPort, float] = field(default_factory=lambda: defaultdict(float))

    def add(self, ports: Mapping[_NamedPort, int], weight: float) -> None:
        self.nodes += weight
        for port, count in ports.items():
            self.having[port] += weight
            self.repeating[port] += weight * (count > 1)


def generalized(counts: Mapping[NodeRule, int], roles: Set[NodeRule]) -> Automaton:
    """Build the automaton from how often each kind of node was seen; ``roles`` are kept as seen."""
    words = sorted(rule for rule in counts if rule not in roles)
    frequency: Counter[str] = Counter()
    for rule in words:
        frequency[rule[1]] += counts[rule]
    by_label: dict[str, _Evidence] = defaultdict(_Evidence)
    by_class: dict[str, _Evidence] = defaultdict(_Evidence)
    overall = _Evidence()
    for inputs, label, outputs in words:
        count = counts[inputs, label, outputs]
        ports = Counter([(0, state) for state in inputs] + [(1, state) for state in outputs])
        by_label[label].add(ports, count)
        overall.add(ports, count)
        # Labels count alike, since a new label behaves like a rare one, not like a typical node.
        by_class[_class_of(label)].add(ports, count / frequency[label])

    def transition(label: str, own: _Evidence, group: str, seen: int) -> Transition:
        required, repeats = _sides(own, by_class[group], overall)
        weight = Fraction(seen, frequency.total() + len(by_class))
        return Transition(
            required[0], label, required[1], weight, None, *repeats, by_class=not own.nodes
        )

    transitions = [Transition(*rule) for rule in sorted(roles)]
    for label in sorted(by_label):
        transitions.append(transition(label, by_label[label], _class_of(label), frequency[label]))
    transitions += (transition(group, _Evidence(), group, 1) for group in sorted(by_class))
    return Automaton(transitions, classes=[group for group in CLASSES if group.name in by_class])


def _class_of(label: str) -> str:
    return next((group.name for group in CLASSES if label in group), FALLBACK)


def _sides(
    own: _Evidence, group: _Evidence, overall: _Evidence
) -> tuple[tuple[list[str], list[str]], tuple[tuple[Repeat, ...], tuple[Repeat, ...]]]:
    required: tuple[list[str], list[str]] = [], []
    repeats: tuple[list[Repeat], list[Repeat]] = [], []
    for port, share in group.having.items():
        side, state = port
        seen = own.having.get(port, 0)
        chance = (seen + _PRIOR_NODES * share / group.nodes) / (own.nodes + _PRIOR_NODES)
        if not seen and chance < _LEAST_CHANCE:
            continue
        again = overall.repeating[port] / overall.having[port]
        repeatable = own.repeating.get(port, 0) > 0 or again > _LEAST_SHARE_REPEATED
        if seen == own.nodes >= _NODES_TO_REQUIRE:
            required[side].append(state)
            if repeatable:
                repeats[side].append(Repeat(state, None, _rounded(again)))
        else:
            repeats[side].append(Repeat(state, None if repeatable else 1, _rounded(chance)))
    return required, (tuple(repeats[0]), tuple(repeats[1]))


def _rounded(chance: float) -> Fraction:
    return Fraction(f"{chance:.1e}")
