"""What the rules alone tell about ambiguity and about the symmetries of accepted graphs.

Both come down to the pairs of states that one edge can have in two runs on one graph: a symmetry
turns a run into another run. We find a superset of those pairs, so every "no" here is a proof.
The states are first split into *classes* that no such pair leaves, which takes about linear time.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cached_property
from itertools import product
from math import perm

from dagmata.core.components import Components
from dagmata.language.canonical import orderings
from dagmata.language.rules import PlainRules, StateCounts

StatePair = tuple[int, int]
Sides = tuple[StateCounts, StateCounts]
Look = tuple[str, tuple[int, ...], tuple[int, ...]]
"""What all runs agree on at a node: its label, and the classes of its inputs and outputs."""

_MAX_WORK = 500_000
_FEWEST_ROUNDS = 6


class Symmetry:
    """Proofs and bounds for the graphs of multiset rules, or of planar ones without joins."""

    def __init__(self, rules: PlainRules) -> None:
        self._rules = rules
        self.classes = [0] * rules.state_count
        """A number for each state. Two runs on one graph give an edge states of one class."""
        self._confusable: set[StatePair] | None = None
        self._split_classes()
        is_settled = len(set(self.classes)) == rules.state_count
        if not is_settled and (pairs := self._find_confusable()) is not None:
            self._confusable = pairs
            self.classes = Components(pairs).numbers(range(rules.state_count))

    @cached_property
    def is_unambiguous(self) -> bool:
        """Whether every graph is known to have at most one run."""
        if len(set(self.classes)) < len(self.classes):
            return False
        # Planar rules can differ in the order of their states alone.
        rules = self._rules.shape_of
        return not self._rules.is_planar or len(set(map(self._look, rules))) == len(rules)

    @cached_property
    def is_rigid(self) -> bool:
        """Whether every graph is known to have no symmetry, not even between parallel edges."""
        shapes = self._rules.shapes
        return not self._rules.many_roots and all(self._swaps(s.writes) == 1 for s in shapes)

    def most_symmetries(self, rule: int) -> int:
        """Return a factor whose product over a run bounds the symmetries that fix one root."""
        shape = self._rules.shape_of[rule]
        # With one root every edge is reached from above.
        return self._swaps(shape.writes) * (
            self._swaps(shape.reads) if self._rules.many_roots else 1
        )

    def most_runs(self, rule: int) -> int:
        """Return the ways in which a run can go on at a node whose inputs are the rule's.

        A run guessed from the roots down has a chance of one over the product of these, and the
        chances of one graph's runs sum to at most 1.
        """
        return self._output_choices[self._look(rule), self._rules.shape_of[rule].inputs]

    @cached_property
    def _output_choices(self) -> Counter[tuple[Look, tuple[int, ...]]]:
        choices: Counter[tuple[Look, tuple[int, ...]]] = Counter()
        for rule, shape in self._rules.shape_of.items():
            look = self._look(rule)
            choices[look, shape.inputs] += orderings(look[2]) // shape.twins
        return choices

    def _look(self, rule: int) -> Look:
        shape, classes = self._rules.shape_of[rule], self.classes
        inputs, outputs = [classes[q] for q in shape.inputs], [classes[q] for q in shape.outputs]
        return self._rules.labels[rule], tuple(sorted(inputs)), tuple(sorted(outputs))

    def _split_classes(self) -> None:
        """Keep states together only if nodes that look alike read them, and others write them.

        The classes are right after any round, so the rounds may stop at any time.
        """
        shapes, count = self._rules.shape_of, self._rules.state_count
        for _ in range(max(_FEWEST_ROUNDS, _MAX_WORK // 10 // (len(shapes) + 1))):
            looks: dict[Look, int] = {}
            read: dict[Hashable, int] = {}
            written: dict[Hashable, int] = {}
            above, below, classes = set(), set(), self.classes
            for rule, shape in shapes.items():
                look = looks.setdefault(self._look(rule), len(looks))
                for q in shape.inputs:
                    below.add((q, read.setdefault((look, classes[q]), q)))
                for q in shape.outputs:
                    above.add((q, written.setdefault((look, classes[q]), q)))
            firsts: dict[StatePair, int] = {}
            both = zip(*(Components(e).numbers(range(count)) for e in (above, below)), strict=True)
            self.classes = [firsts.setdefault(pair, q) for q, pair in enumerate(both)]
            if self.classes == classes:
                return

    def _swaps(self, side: StateCounts) -> int:
        """Bound the permutations of one side's edges: fix each in turn, and count its images."""
        swaps = 1
        for place, (state, count) in enumerate(side):
            others = sum(
                more
                for other, more in side[place + 1 :]
                if self.classes[state] == self.classes[other]
                and (self._confusable is None or (state, other) in self._confusable)
            )
            swaps *= perm(count + others, count)
        return swaps

    def _find_confusable(self) -> set[StatePair] | None:
        """Return the pairs of states that the automaton's product with itself can use.

        It is trimmed from the leaves and from the roots in turn. None stands for all pairs within a
        class, where the search would cost too much.
        """
        alike: dict[Look, list[int]] = {}
        for number, shape in enumerate(self._rules.shapes):
            for rule in shape.rules:
                alike.setdefault(self._look(rule), []).append(number)
        groups = set(map(tuple, alike.values()))
        if sum(len(group) ** 2 for group in groups) > _MAX_WORK // 10:
            return None
        shapes = self._rules.shapes
        rivals = {pair for group in groups for pair in product(group, repeat=2)}
        inputs = [(shapes[a].reads, shapes[b].reads) for a, b in rivals]
        outputs = [(shapes[a].writes, shapes[b].writes) for a, b in rivals]
        pairs = None
        while True:
            from_leaves = _spread(outputs, inputs, pairs)
            narrowed = None if from_leaves is None else _spread(inputs, outputs, from_leaves)
            if narrowed is None or narrowed == pairs:
                return pairs
            pairs = {(p, q) for p, q in narrowed if self.classes[p] == self.classes[q]}


def _spread(
    needs: Sequence[Sides], gives: Sequence[Sides], allowed: set[StatePair] | None
) -> set[StatePair] | None:
    """Return the allowed pairs that two rival rules give once their other sides can be paired."""
    reached: set[StatePair] = set()
    pending = list(zip(needs, gives, strict=True))
    work = 0
    while work < _MAX_WORK:
        work += len(pending)
        later = []
        for needed, given in pending:
            if not _can_pair(*needed, reached):
                later.append((needed, given))
            elif allowed is None or _can_pair(*given, allowed):
                pairs = {(p, q) for (p, _), (q, _) in product(*given)}
                reached |= pairs if allowed is None else pairs & allowed
        if len(later) == len(pending):
            return reached
        pending = later
    return None


def _can_pair(left: StateCounts, right: StateCounts, pairs: set[StatePair]) -> bool:
    return all(any((p, q) in pairs for q, _ in right) for p, _ in left) and all(
        any((p, q) in pairs for p, _ in left) for q, _ in right
    )
