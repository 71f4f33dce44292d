"""What the rules alone tell about ambiguity and about the symmetries of accepted graphs.

Both come down to the pairs of states that one edge can have in two runs on one graph: a symmetry
turns a run into another run. We find a superset of those pairs, so every "no" here is a proof.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import product
from math import factorial, perm

from dagmata.language.rules import PlainRules, StateCounts

StatePair = tuple[int, int]
Sides = tuple[StateCounts, StateCounts]
Look = tuple[str, int, int]
"""What a graph shows of a node: its label, in-degree and out-degree."""

_MAX_WORK = 500_000


class Symmetry:
    """Proofs and bounds for the graphs that multiset rules accept."""

    def __init__(self, rules: PlainRules) -> None:
        self._rules = rules
        self._rivals: dict[Look, list[int]] = {}
        for number, shape in enumerate(rules.shapes):
            for rule in shape.rules:
                self._rivals.setdefault(self._look(rule), []).append(number)
        self._confusable = self._find_confusable()

    @cached_property
    def is_unambiguous(self) -> bool:
        """Whether every graph is known to have at most one run."""
        return self._confusable is not None and all(p == q for p, q in self._confusable)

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
        if self.is_unambiguous:
            return 1
        return self._output_choices[self._look(rule), self._rules.shape_of[rule].inputs]

    @cached_property
    def _output_choices(self) -> Counter[tuple[Look, tuple[int, ...]]]:
        choices: Counter[tuple[Look, tuple[int, ...]]] = Counter()
        for rule, shape in self._rules.shape_of.items():
            choices[self._look(rule), shape.inputs] += factorial(len(shape.outputs)) // shape.twins
        return choices

    def _look(self, rule: int) -> Look:
        shape = self._rules.shape_of[rule]
        return self._rules.labels[rule], len(shape.inputs), len(shape.outputs)

    def _swaps(self, side: StateCounts) -> int:
        """Bound the permutations of one side's edges: fix each in turn, and count its images."""
        swaps = 1
        for place, (state, count) in enumerate(side):
            others = sum(
                more
                for other, more in side[place + 1 :]
                if self._confusable is None or (state, other) in self._confusable
            )
            swaps *= perm(count + others, count)
        return swaps

    def _find_confusable(self) -> set[StatePair] | None:
        """Return the pairs of states that the automaton's product with itself can use.

        It is trimmed from the leaves and from the roots in turn. None stands for all pairs, where
        the search would cost too much.
        """
        groups = {tuple(rivals) for rivals in self._rivals.values()}
        if self._rules.is_planar or sum(len(group) ** 2 for group in groups) > _MAX_WORK // 10:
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
            pairs = narrowed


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
