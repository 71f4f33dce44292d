"""Drawing a graph of a given size with a chance exactly in proportion to its weight."""

from bisect import bisect_right
from collections.abc import Iterable
from contextlib import nullcontext
from fractions import Fraction
from itertools import accumulate
from math import lcm, prod
from random import Random
from typing import Generic, TypeVar

from dagmata.core.limits import Budget
from dagmata.language.bounded import BoundedLanguage
from dagmata.language.envelope import Enveloped
from dagmata.language.forest_grammar import TREES, ForestGrammar, Production
from dagmata.language.forest_masses import rounded_up_masses
from dagmata.language.frontier import CLOSED, START, FrontierMove, require_room
from dagmata.language.partial_graphs import PartialGraph
from dagmata.language.polynomial import constant_of
from dagmata.language.recurrence import whole_shape_weights
from dagmata.language.tree_automaton import Side
from dagmata.language.trees import TreeLanguage

_Face = TypeVar("_Face")


class Die(Generic[_Face]):
    """A loaded die that uses whole numbers only, so that no chance is rounded to 0."""

    def __init__(self, weighed: Iterable[tuple[_Face, Fraction | int]]) -> None:
        pairs = [(face, weight) for face, weight in weighed if weight]
        scale = lcm(*{weight.denominator for _, weight in pairs})
        self._faces = [face for face, _ in pairs]
        self._totals = list(accumulate(w.numerator * (scale // w.denominator) for _, w in pairs))

    def roll(self, random: Random) -> _Face:
        """Return a face, with a chance in proportion to its weight."""
        if len(self._faces) == 1:
            return self._faces[0]
        return self._faces[bisect_right(self._totals, random.randrange(self._totals[-1]))]


class ListSampler:
    """Draws from the listed graphs or, with one root and too many of them, move by move."""

    def __init__(self, language: BoundedLanguage) -> None:
        self._language = language
        self._by_moves = MoveSampler(language)
        self._dice: dict[int, Die[PartialGraph] | None] = {}

    def draw(self, nodes: int, random: Random) -> PartialGraph:
        """Return a graph of a size that has some mass."""
        if nodes not in self._dice:
            self._dice[nodes] = self._die(nodes)
        die = self._dice[nodes]
        return die.roll(random) if die else self._by_moves.draw(nodes, random)

    def _die(self, nodes: int) -> Die[PartialGraph] | None:
        language = self._language
        can_derive = language.has_recurrence and not language.rules.many_roots
        with language.budget.attempt() if can_derive else nullcontext():
            graphs, weights = language.listed(nodes), language.rules.weights()
            distinct = {weight for _, weight in graphs}
            values = {weight: constant_of(weight.at(weights)) for weight in distinct}
            return Die((graph, values[weight]) for graph, weight in graphs)
        return None


class MoveSampler:
    """Draws one move after another, for one root, without listing.

    The moves give a run its weight over its graph's symmetries. So the weights are raised by a
    bound on those, and a graph is kept with the chance of its symmetries over that bound.
    """

    def __init__(self, language: BoundedLanguage) -> None:
        self._language = language
        rules = language.rules
        self._factors, *_ = whole_shape_weights(rules, language.raised(rules.weights()))
        self._bounds = list(map(language.symmetry.most_symmetries, range(len(rules.labels))))
        self._rule_dice = [
            Die((rule, rules.transitions[rule].weight) for rule in shape.rules)
            for shape in rules.shapes
        ]
        self._closing: dict[tuple[int, int], int] = {(CLOSED, 0): 1}
        self._move_dice: dict[tuple[int, int], Die[FrontierMove]] = {}

    def draw(self, nodes: int, random: Random) -> PartialGraph:
        """Return a graph of a size that has some mass."""
        budget, builder = self._language.budget, self._language.builder
        self._fill(nodes)
        while True:
            budget.spend(nodes)
            graph = self._derive(nodes, random)
            bound = prod(map(self._bounds.__getitem__, graph.rules))
            if bound == 1 or random.randrange(bound) < builder.coloured(graph).symmetries():
                return graph

    def _derive(self, nodes: int, random: Random) -> PartialGraph:
        language = self._language
        partial = PartialGraph()
        for left in range(nodes, 0, -1):
            task = partial.frontier, left
            if task not in self._move_dice:
                self._move_dice[task] = Die(self._chances(*task).items())
            move = self._move_dice[task].roll(random)
            rule = self._rule_dice[move.shape].roll(random)
            skipped = random.randrange(move.ways) if move.ways > 1 else 0
            for choice in language.builder.choices(partial, move):
                if (skipped := skipped - choice[-1]) < 0:
                    break
            grown = language.builder.grow(partial, move, rule, choice)
            assert grown is not None
            partial = grown
        return partial

    def _chances(self, frontier: int, left: int) -> dict[FrontierMove, int]:
        return {
            move: self._factors[move.shape] * move.ways * self._closing[move.target, left - 1]
            for move in self._language.frontiers.moves(frontier, left, self._language.budget)
        }

    def _fill(self, nodes: int) -> None:
        """Work out the weight of closing each frontier on the way with the nodes that are left."""
        moves, budget = self._language.frontiers.moves, self._language.budget
        pending = [] if (START, nodes) in self._closing else [(START, nodes)]
        seen = set(pending)
        for frontier, left in pending:
            budget.spend()
            for move in moves(frontier, left, budget):
                task = move.target, left - 1
                if task not in seen and task not in self._closing:
                    seen.add(task)
                    pending.append(task)
            require_room(len(seen) + len(self._closing))
        for task in reversed(pending):
            budget.spend()
            self._closing[task] = sum(self._chances(*task).values())


class TreeSampler:
    """Draws unordered trees without listing them. No rule is a join.

    Exact masses have thousands of digits, so the table is rounded up. What rounding adds to an
    entry is one more face of its die, which starts the draw again. A derivation then comes with a
    chance of exactly its weight over the table's top entry.

    Where the exact grammar is too large, what envelopes add starts the draw again likewise.
    """

    def __init__(self, language: BoundedLanguage, trees: TreeLanguage, max_nodes: int) -> None:
        self._language, self._trees, self._max_nodes = language, trees, max_nodes
        self._dice: _TreeDice | None = None

    def draw(self, nodes: int, random: Random) -> PartialGraph:
        """Return a graph of a size that has some mass."""
        language, trees, budget = self._language, self._trees, self._language.budget
        if self._dice is None or self._dice.max_nodes < nodes:
            most = max(nodes, self._max_nodes)
            grammar = trees.exact_grammar(most, budget) or trees.enveloped_grammar(most, budget)
            weights = list(map(constant_of, language.rules.weights()))
            self._dice = _TreeDice(grammar, weights, budget)
        while True:
            budget.spend(nodes)
            if graph := self._dice.derive(nodes, random):
                return graph


_Split = tuple[Production, tuple[tuple[int, int], ...]]
"""A production, and its parts with their sizes."""


class _TreeDice:
    """A die for each kind and size that a draw has met."""

    def __init__(self, grammar: ForestGrammar, weights: list[Fraction], budget: Budget) -> None:
        self.max_nodes = grammar.max_nodes
        self._kinds, self._automaton = grammar.kinds, grammar.automaton
        if isinstance(self._automaton, Enveloped):
            weights = self._automaton.weights(weights)
        self._weights = weights
        self._masses = rounded_up_masses(grammar, weights, budget)
        self._dice: dict[tuple[int, int], Die[_Split | None]] = {}

    def derive(self, nodes: int, random: Random) -> PartialGraph | None:
        """Return a tree, or None if a die falls on what rounding or an envelope has added."""
        used: list[int] = []
        parents: list[tuple[int, ...]] = []
        covered: list[tuple[int, Side]] = []
        # A forest comes with the parents of each of its copies.
        pending: list[tuple[tuple[int, int], list[tuple[int, ...]], Side]]
        pending = [((TREES, nodes), [()], ())]
        for entry, above, hidden in pending:
            if hidden:
                covered.append((len(used), hidden))
            if entry not in self._dice:
                self._dice[entry] = self._die(*entry)
            if (split := self._dice[entry].roll(random)) is None:
                return None
            (_, rules, _, hidden), parts = split
            if rules:
                used += rules[:1] * len(rules)
                parents += above
                above = [(node,) for node in range(len(used) - len(above), len(used))]
            for part in parts:
                pending.append((part, above * (self._kinds[part[0]].copies // len(above)), hidden))
                hidden = ()
        tree = PartialGraph(CLOSED, tuple(used), parents=tuple(parents))
        for top, hidden in covered:
            assert isinstance(self._automaton, Enveloped)
            share = self._automaton.share(tree, top, hidden, self._weights)
            if not Die([(True, share), (False, 1 - share)]).roll(random):
                return None
        return tree

    def _die(self, kind: int, nodes: int) -> Die[_Split | None]:
        own, masses = self._kinds[kind], self._masses
        faces: list[tuple[_Split | None, Fraction]] = []
        for production in own.productions:
            times, rules, parts, _ = production
            below = nodes - len(rules)
            if len(parts) == 2:
                splits: list[tuple[int, ...]] = [
                    (n, below - n) for n in masses[parts[0]] if below - n in masses[parts[1]]
                ]
            else:
                splits = [(below,)] * (below in masses[parts[0]]) if parts else [()] * (not below)
            for sizes in splits:
                entries = tuple(zip(parts, sizes, strict=True))
                factors = [self._weights[rule].as_integer_ratio() for rule in rules]
                factors += [masses[part][size].as_integer_ratio() for part, size in entries]
                top, bottom = map(prod, zip((times, own.divisor), *factors, strict=True))
                faces.append(((production, entries), Fraction(top, bottom)))
        added = Fraction(masses[kind][nodes]) - sum(weight for _, weight in faces)
        return Die([*faces, (None, added)])
