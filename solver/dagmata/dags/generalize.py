"""Transitions for nodes that a bank does not hold, estimated from those that it does.

Each label gets one transition, which allows all that the label was seen to do. Anything else has a
plausibility, and is allowed if that reaches a threshold. Cross-validation sets the threshold: see
docs/internals/recognition.md.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, lru_cache
from itertools import chain
from typing import NamedTuple

from dagmata.core.numbers import to_fraction
from dagmata.dags.automaton import Automaton, NodeRule
from dagmata.dags.labels import FALLBACK, LabelClass
from dagmata.dags.transition import Repeat, Transition

CLASSES = (
    LabelClass("string", patterns=(('"*"',),)),
    LabelClass("number", patterns=(("[0-9]*",), ("-[0-9]*",))),
    LabelClass("frame", patterns=(("*-[0-9][0-9]",),)),
)
_NEW_ROLES = LabelClass("role", patterns=((":*",),))

_BLOCKS = 4
_SHARE_MISSED = 0.05
"""Of held-out graphs. It is small so as to leave a margin for banks that drift."""
_SMALL_BANK = 25
"""A few graphs show little of what is to come, so with this many the threshold is halved."""
_SHARE_COMMON = 0.99
_MOST_COMMON = 100
"""The roles beyond this share of edges, or this rank, have the states of new roles."""
_PRIOR_COUNT = 0.5
_RARITY_POWER = 0.75

Words = tuple[NodeRule, ...]
"""The nodes of one graph that are not roles."""

_NamedPort = tuple[int, str]
"""A side, 0 for incoming and 1 for outgoing, and a state."""

_Shape = tuple[tuple[str, ...], tuple[str, ...]]
"""The incoming and the outgoing states of a node."""


class Bank:
    """The distinct graphs of a bank, in order, and its distinct role nodes.

    A copy of a graph is dropped, or cross-validation would test on what it has learnt from.
    """

    def __init__(self) -> None:
        self.graphs: dict[Words, None] = {}
        self.roles: set[NodeRule] = set()
        self._shared: dict[NodeRule, NodeRule] = {}

    def add(self, rules: Iterable[NodeRule], role_nodes: Set[int]) -> None:
        """Add a graph, given by the rule of each node."""
        words = []
        for node, rule in enumerate(rules):
            if node in role_nodes:
                self.roles.add(rule)
            else:
                words.append(self._shared.setdefault(rule, rule))
        self.graphs[tuple(words)] = None


class CrossValidation(NamedTuple):
    """The least plausibility that `induce` allowed with ``generalize``, from 0 to 1.

    Of the bank's distinct ``graphs``, ``accepted`` reached it while their block was held out.
    """

    threshold: float
    graphs: int
    accepted: int


def cross_validate(bank: Sequence[Words]) -> CrossValidation:
    """Choose the highest threshold that nearly all graphs reach when their block is held out.

    Blocks are contiguous, since graphs of one document are more alike than later ones will be.
    """
    scores: list[float] = []
    for block in range(_BLOCKS):
        start, end = len(bank) * block // _BLOCKS, len(bank) * (block + 1) // _BLOCKS
        plausibility = cache(Profiles([*bank[:start], *bank[end:]]).plausibility)
        scores += (min(map(plausibility, words), default=1) for words in bank[start:end])
    # No threshold lets in a graph that scores 0.
    scores = sorted(filter(None, scores))
    missed = max(0, int(_SHARE_MISSED * len(scores)) - 1)
    # Plausibilities fall in proportion to the evidence, and the last model learns from every block.
    margin = (1 - 1 / _BLOCKS) * len(scores) / (len(scores) + _SMALL_BANK)
    threshold = scores[missed] * margin if scores else 0.0
    return CrossValidation(threshold, len(bank), sum(score >= threshold for score in scores))


@dataclass(slots=True)
class _Evidence:
    """How many nodes were seen, how many of them had each port, and how many had it twice."""

    nodes: float = 0
    having: dict[_NamedPort, float] = field(default_factory=dict)
    repeating: dict[_NamedPort, float] = field(default_factory=dict)

    def add(self, ports: Mapping[_NamedPort, int], weight: float) -> None:
        self.nodes += weight
        having = self.having
        for port, count in ports.items():
            having[port] = having[port] + weight if port in having else weight
            if count > 1:
                self.repeating[port] = self.repeating.get(port, 0) + weight


class Profiles:
    """The ports that each label has in a bank, and the plausibility of any others."""

    def __init__(self, bank: Iterable[Words]) -> None:
        counts = Counter(chain.from_iterable(bank))
        frequency: dict[str, int] = defaultdict(int)
        shapes: dict[_Shape, int] = defaultdict(int)
        for (inputs, label, outputs), count in counts.items():
            frequency[label] += count
            shapes[inputs, outputs] += count
        states: dict[str, int] = defaultdict(int)
        for (inputs, outputs), count in shapes.items():
            for state in inputs + outputs:
                states[state] += count
        self._common = _common_states(states)
        self._port = cache(lambda side, state: (side, self._pooled_state(state)))
        self._ports = {shape: self._ports_of(shape) for shape in shapes}
        self._overall = _Evidence()
        for shape, count in shapes.items():
            self._overall.add(self._ports[shape], count)
        self._by_label = {label: _Evidence() for label in frequency}
        self._by_class = {name: _Evidence() for name in (FALLBACK, *(c.name for c in CLASSES))}
        for (inputs, label, outputs), count in counts.items():
            ports = self._ports[inputs, outputs]
            self._by_label[label].add(ports, count)
            # Labels count alike, since a new label behaves like a rare one, not a typical node.
            self._by_class[_class_of(label)].add(ports, count / frequency[label])
        having = self._overall.having
        self._shares = {
            port: _estimate(having.get(port, 0), self._overall.nodes, 1 / 2)
            for port in sorted({*having, *((side, _as_rare(state)) for side, state in having)})
        }

    def plausibility(self, word: NodeRule) -> float:
        """Return the highest threshold, at most 1, at which `automaton` fits a node."""
        own, group = self._by_label.get(word[1]) or _Evidence(), _class_of(word[1])
        ports = self._ports.get(shape := (word[0], word[2])) or self._ports_of(shape)
        scores = [1.0]
        for port, count in ports.items():
            if port not in self._shares:
                return 0
            if port not in own.having:
                scores.append(self._against_share(self._chance(own, group, port), port))
            if count > 1 and port not in own.repeating:
                scores.append(self._against_share(self._chance_again(own, port), port))
        if any(seen == own.nodes and port not in ports for port, seen in own.having.items()):
            scores.append(_chance_missing(own))
        return min(scores)

    def automaton(self, roles: Iterable[NodeRule], threshold: float) -> Automaton:
        """Build the automaton that allows what is this plausible, and the role nodes ``roles``."""
        total = int(self._overall.nodes) + len(self._by_class)

        # Labels of one class and frequency agree on the ports that they were not seen with.
        @cache
        def guesses(group: str, nodes: float) -> tuple[dict[str, Repeat], dict[str, Repeat]]:
            own = _Evidence(nodes)
            repeats: tuple[dict[str, Repeat], dict[str, Repeat]] = {}, {}
            for port in self._shares:
                if self._against_share(chance := self._chance(own, group, port), port) >= threshold:
                    repeats[port[0]][port[1]] = self._repeat(own, port, chance, threshold)
            return repeats

        def transition(label: str, own: _Evidence, group: str) -> Transition:
            sides: tuple[list[str], list[str]] = [], []
            repeats = list(map(dict, guesses(group, own.nodes)))
            for port, seen in own.having.items():
                is_required = seen == own.nodes and _chance_missing(own) < threshold
                chance = (
                    self._chance_again(own, port) if is_required else self._chance(own, group, port)
                )
                side, state = port
                repeats[side][state] = self._repeat(own, port, chance, threshold)
                if is_required:
                    sides[side].append(state)
                    if repeats[side][state].limit:
                        del repeats[side][state]
            more = [tuple(side.values()) for side in repeats]
            weight = Fraction(int(own.nodes) or 1, total)
            return Transition(
                sides[0], label, sides[1], weight, None, more[0], more[1], by_class=not own.nodes
            )

        transitions = [Transition(*rule) for rule in sorted(set(map(self._pooled, roles)))]
        has_roles = bool(transitions)
        for label, own in sorted(self._by_label.items()):
            transitions.append(transition(label, own, _class_of(label)))
        transitions += (transition(group, _Evidence(), group) for group in self._by_class)
        if not has_roles:
            return Automaton(transitions, classes=CLASSES)
        # A new label that starts with a colon is a rare role, or else a word such as ":)".
        transitions.append(Transition(["rare.in"], _NEW_ROLES.name, ["rare.out"], by_class=True))
        transitions.append(transition(_NEW_ROLES.name, _Evidence(), FALLBACK))
        return Automaton(transitions, classes=(_NEW_ROLES, *CLASSES))

    def _pooled(self, rule: NodeRule) -> NodeRule:
        inputs, outputs = (tuple(map(self._pooled_state, side)) for side in (rule[0], rule[2]))
        return inputs, rule[1], outputs

    def _pooled_state(self, state: str) -> str:
        return state if state in self._common else _as_rare(state)

    def _ports_of(self, shape: _Shape) -> dict[_NamedPort, int]:
        ports: dict[_NamedPort, int] = {}
        for side in 0, 1:
            for state in shape[side]:
                port = self._port(side, state)
                ports[port] = ports.get(port, 0) + 1
        return ports

    def _chance(self, own: _Evidence, group: str, port: _NamedPort) -> float:
        """Estimate how often a label has a port, backing off to its class and then the bank."""
        peers = self._by_class[group]
        prior = _estimate(peers.having.get(port, 0), peers.nodes, self._shares[port])
        return _estimate(own.having.get(port, 0), own.nodes, prior)

    def _chance_again(self, own: _Evidence, port: _NamedPort) -> float:
        """Estimate how often a label that has a port has it twice, backing off to the bank."""
        chance = 1 / 2
        for evidence in self._overall, own:
            twice, once = evidence.repeating.get(port, 0), evidence.having.get(port, 0)
            chance = _estimate(twice, once, chance)
        return chance

    def _against_share(self, chance: float, port: _NamedPort) -> float:
        """Make a plausibility of a chance. Forbidding a rare port would catch few mistakes."""
        return float(chance / self._shares[port] ** _RARITY_POWER)

    def _repeat(self, own: _Evidence, port: _NamedPort, chance: float, threshold: float) -> Repeat:
        again = self._against_share(self._chance_again(own, port), port)
        is_free = port in own.repeating or again >= threshold
        return _shared_repeat(port[1], None if is_free else 1, f"{chance:.1e}")


def _common_states(counts: Mapping[str, int]) -> set[str]:
    """Return the states of the roles that are frequent enough to keep their own."""
    roles: Counter[str] = Counter()
    for state, count in sorted(counts.items()):
        roles[state.rpartition(".")[0]] += count
    common = set()
    left = _SHARE_COMMON * roles.total()
    for role, count in roles.most_common(_MOST_COMMON):
        if left > 0:
            common.add(role)
        left -= count
    return {state for state in counts if state.rpartition(".")[0] in common}


def _as_rare(state: str) -> str:
    return f"rare.{state.rpartition('.')[2]}"


@lru_cache(maxsize=100_000)
def _class_of(label: str) -> str:
    return next((group.name for group in CLASSES if label in group), FALLBACK)


def _estimate(seen: float, trials: float, prior: float) -> float:
    """Return the posterior mean of a chance, under a beta prior with the mean ``prior``."""
    return (seen + _PRIOR_COUNT) / (trials + _PRIOR_COUNT / prior)


def _chance_missing(own: _Evidence) -> float:
    """Estimate how often a label lacks a port that it has always had."""
    return 1 / (own.nodes + 1)


@lru_cache(maxsize=100_000)
def _shared_repeat(state: str, limit: int | None, weight: str) -> Repeat:
    return Repeat(state, limit, to_fraction(weight))
