"""Weighted regular tree grammars."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from dagmata.core.errors import InputError
from dagmata.core.names import fresh_names
from dagmata.trees.tree import Corpus, Tree, counted_trees

# A node's label and then its children's, where that of a leaf is wrapped in a tuple.
_Production = tuple[str | tuple[str], ...]


@dataclass(frozen=True, slots=True)
class Rule:
    """``state -> tree``, where the leaves of the tree may be states.

    A tree that is just a state makes a chain rule. ``tie`` is Tiburon's mark, kept but unused.
    """

    state: str
    tree: Tree
    weight: float = 1.0
    tie: int | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.weight < math.inf:
            raise InputError(f"the weight {self.weight} is not a finite number from 0 up")


@dataclass(frozen=True, init=False, repr=False)
class Grammar:
    """A start state and rules. A leaf is a state if some rule has it on the left.

    >>> grammar = Grammar("q", [Rule("q", Tree.of("A", "q", "q"), 1), Rule("q", Tree.of("b"), 3)])
    >>> grammar.is_proper, [rule.weight for rule in grammar.normalized().rules]
    (False, [0.25, 0.75])
    """

    start: str
    rules: tuple[Rule, ...]

    def __init__(self, start: str, rules: Iterable[Rule]) -> None:
        object.__setattr__(self, "start", start)
        object.__setattr__(self, "rules", tuple(rules))
        if start not in self.totals:
            raise InputError(f"the start state {start} has no rule")

    def __repr__(self) -> str:
        return f"<Grammar of {len(self.totals):,} states and {len(self.rules):,} rules>"

    @cached_property
    def totals(self) -> dict[str, float]:
        """The summed weight of each state's rules."""
        totals: dict[str, float] = defaultdict(float)
        for rule in self.rules:
            totals[rule.state] += rule.weight
        return dict(totals)

    @property
    def states(self) -> tuple[str, ...]:
        """The states, in the order of their first rules."""
        return tuple(self.totals)

    @property
    def is_proper(self) -> bool:
        """Whether each state's weights sum to 1, up to rounding."""
        return all(math.isclose(total, 1) for total in self.totals.values())

    def tails(self, rule: Rule) -> tuple[str, ...]:
        """Return the states on the right of a rule, in order."""
        labels, ranks, states = rule.tree.labels, rule.tree.ranks, self.totals
        return tuple([leaf for at, leaf in enumerate(labels) if not ranks[at] and leaf in states])

    def is_chain(self, rule: Rule) -> bool:
        """Whether the right side of a rule is a lone state."""
        return not rule.tree.ranks[0] and rule.tree.label in self.totals

    def with_weights(self, weights: Sequence[float]) -> "Grammar":
        """Return the same grammar with a new weight for each rule."""
        pairs = zip(self.rules, weights, strict=True)
        return Grammar(self.start, (replace(rule, weight=weight) for rule, weight in pairs))

    def normalized(self) -> "Grammar":
        """Scale each state's weights to sum to 1, unless they are all zero."""
        if math.inf in self.totals.values():
            raise InputError("the weights of one state sum to more than a float can hold")
        return self.with_weights([r.weight / (self.totals[r.state] or 1) for r in self.rules])

    def without_zero_rules(self) -> "Grammar":
        """Drop rules of weight 0, except where their state would turn into a terminal."""
        return Grammar(self.start, (r for r in self.rules if r.weight or not self.totals[r.state]))


def treebank_grammar(corpus: Corpus) -> Grammar:
    """Read off the grammar with one state per label, weighted by relative frequency.

    A state is named after its label, with a prime if that is also a word. If the roots differ, a
    new start state has a copy of each root's rule.

    >>> grammar = treebank_grammar([Tree.of("S", Tree.of("N", "fog"), Tree.of("N", "horn"))])
    >>> [(rule.state, str(rule.tree), rule.weight) for rule in grammar.rules]
    [('N', '(N fog)', 0.5), ('N', '(N horn)', 0.5), ('S', '(S N N)', 1.0)]
    """
    trees = counted_trees(corpus)
    if not trees:
        raise InputError("there are no trees to learn from")
    inner: dict[_Production, float] = defaultdict(float)
    roots: dict[_Production, float] = defaultdict(float)
    for tree in trees:
        below: list[str | tuple[str]] = []
        production: _Production = (tree.label,)
        for label, rank in zip(reversed(tree.labels), reversed(tree.ranks), strict=True):
            if rank:
                production = (label, *below[: -rank - 1 : -1])
                inner[production] += tree.count
                below[-rank:] = (label,)
            else:
                below.append((label,))
        roots[production] += tree.count

    labels = sorted({str(production[0]) for production in inner})
    words = {part[0] for production in inner for part in production if isinstance(part, tuple)}
    words.update(tree.label for tree in trees if not tree.ranks[0])
    *names, start = fresh_names([*(label or "ROOT" for label in labels), "START"], words)
    state = dict(zip(labels, names, strict=True))

    def rule(left: str, production: _Production, count: float) -> Rule:
        leaves = (state[part] if isinstance(part, str) else part[0] for part in production[1:])
        return Rule(left, Tree.of(str(production[0]), *leaves), count)

    rules = [rule(state[str(production[0])], production, n) for production, n in inner.items()]
    if all(tree.label == trees[0].label and tree.ranks[0] for tree in trees):
        start = state[trees[0].label]
    else:
        rules += (rule(start, production, count) for production, count in roots.items())
    rules.sort(key=lambda rule: (rule.state, rule.tree.labels))
    return Grammar(start, rules).normalized()
