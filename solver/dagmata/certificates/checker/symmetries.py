"""What the rules show of symmetries and ambiguity, and the masses of trees despite symmetries."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from itertools import combinations, product
from math import factorial, prod
from typing import Any

from dagmata.core.limits import Budget
from dagmata.dags.transition import Transition

Weight = Any
"""A fraction, or a polynomial that adds and multiplies as one does."""

_STEPS_FOR_PAIRS = 200_000


class Lookalikes:
    """The pairs of states that may lead to the same subgraph; all, if they are hard to find."""

    def __init__(self, rules: Sequence[Transition], budget: Budget) -> None:
        self._pairs: set[tuple[str, str]] | None = None
        self.is_unambiguous = False
        """Whether no tree has two runs."""
        rivals = defaultdict(list)
        for rule in rules:
            rivals[rule.label, len(rule.inputs), len(rule.outputs)].append(rule)
        with budget.attempt(_STEPS_FOR_PAIRS) as part:
            pairs: set[tuple[str, str]] = set()
            known = -1
            while known < len(pairs):
                known, can_differ = len(pairs), False
                for group in rivals.values():
                    for one, other in part.each(product(group, repeat=2)):
                        if all(any((p, q) in pairs for q in other.outputs) for p in one.outputs):
                            pairs.update(product(one.inputs, other.inputs))
                            can_differ |= one is not other and one.inputs == other.inputs
            siblings = (pair for rule in rules for pair in product(set(rule.outputs), repeat=2))
            can_differ |= any(p != q and (p, q) in pairs for p, q in part.each(siblings))
            self._pairs, self.is_unambiguous = pairs, not can_differ

    def swaps(self, rule: Transition, many_roots: bool) -> int:
        """Return a factor whose product over a run bounds the symmetries that fix one root."""
        images = Counter(
            place
            for (place, p), (_, q) in combinations(enumerate(rule.outputs), 2)
            if self._pairs is None or (p, q) in self._pairs
        )
        inward = factorial(len(rule.inputs)) if many_roots else 1
        return inward * prod(1 + others for others in images.values())


def tree_masses(
    rules: Sequence[Transition], weights: Sequence[Weight], nodes: int, budget: Budget
) -> list[Weight]:
    """Return the mass of each size from 0, if no rule joins and no tree has two runs (Pólya).

    With a ``power``, each tree counts with that power of its weight.
    """
    shapes: dict[tuple[str, ...], list[tuple[tuple[tuple[str, int], ...], Weight]]]
    shapes = defaultdict(list)
    for rule, weight in zip(rules, weights, strict=True):
        shapes[rule.inputs].append((tuple(Counter(rule.outputs).items()), weight))

    @cache
    def trees(inputs: tuple[str, ...], size: int, power: int) -> Weight:
        own = budget.each(shapes.get(inputs, ()))
        return sum(w**power * rest for below, w in own if (rest := forests(below, size - 1, power)))

    @cache
    def forests(groups: tuple[tuple[str, int], ...], size: int, power: int) -> Weight:
        if len(groups) < 2:
            return multisets(*groups[0], size, power) if groups else int(size == 0)
        return sum(
            multisets(*groups[0], part, power) * forests(groups[1:], size - part, power)
            for part in budget.each(range(1, size))
        )

    @cache
    def multisets(state: str, count: int, size: int, power: int) -> Weight:
        if not count or size < count:
            return int(size == count)
        if count == 1:
            return trees((state,), size, power)
        # Newton's identity: take away some copies of one tree.
        return Fraction(1, count) * sum(
            trees((state,), part, power * copies) * rest
            for copies in range(1, count + 1)
            for part in budget.each(range(1, size // copies + 1))
            if (rest := multisets(state, count - copies, size - copies * part, power))
        )

    # Small trees first, so that the recursion stays shallow.
    for size, inputs in product(range(1, nodes), filter(None, shapes)):
        for power in range(1, nodes // size + 1):
            trees(inputs, size, power)
    return [0, *(trees((), size, 1) for size in range(1, nodes + 1))]
