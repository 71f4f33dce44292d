"""Drawing a graph of a given size with a chance exactly in proportion to its weight."""

from bisect import bisect_right
from collections.abc import Iterable
from contextlib import nullcontext
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from math import lcm, prod
from random import Random

from dagmata.language.bounded import BoundedLanguage
from dagmata.language.frontier import CLOSED, START, FrontierMove, require_room
from dagmata.language.partial_graphs import PartialGraph
from dagmata.language.polya import ROOT, Decomposition, ForestKind, ForestMasses
from dagmata.language.polynomial import constant_of
from dagmata.language.recurrence import whole_shape_weights


class Die:
    """A loaded die that uses whole numbers only, so that no chance is rounded to 0."""

    def __init__(self, weights: Iterable[Fraction | int]) -> None:
        listed = list(weights)
        scale = lcm(*{weight.denominator for weight in listed})
        self._totals = list(accumulate(w.numerator * (scale // w.denominator) for w in listed))

    def roll(self, random: Random) -> int:
        """Return a position among the weights."""
        if len(self._totals) == 1:
            return 0
        return bisect_right(self._totals, random.randrange(self._totals[-1]))


class ListSampler:
    """Draws from the listed graphs or, with one root and too many of them, move by move."""

    def __init__(self, language: BoundedLanguage) -> None:
        self._language = language
        self._dice: dict[int, Die] = {}
        self._is_listed: dict[int, bool] = {}

    def draw(self, nodes: int, random: Random) -> PartialGraph:
        """Return a graph of a size that has some mass."""
        language = self._language
        if nodes not in self._is_listed:
            can_derive = language.has_recurrence and not language.rules.many_roots
            is_listed = False
            with language.budget.attempt() if can_derive else nullcontext():
                language.listed(nodes)
                is_listed = True
            self._is_listed[nodes] = is_listed
        if not self._is_listed[nodes]:
            return self._by_moves.draw(nodes, random)
        graphs = language.listed(nodes)
        if nodes not in self._dice:
            weights = language.rules.weights()
            distinct = {graph.weight for graph in graphs}
            values = {weight: constant_of(weight.at(weights)) for weight in distinct}
            self._dice[nodes] = Die(values[graph.weight] for graph in graphs)
        return graphs[self._dice[nodes].roll(random)].graph

    @cached_property
    def _by_moves(self) -> "MoveSampler":
        return MoveSampler(self._language)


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
        self._rule_dice = [Die(rules.transitions[r].weight for r in s.rules) for s in rules.shapes]
        self._closing: dict[tuple[int, int], int] = {(CLOSED, 0): 1}
        self._move_dice: dict[tuple[int, int], tuple[list[FrontierMove], Die]] = {}

    def draw(self, nodes: int, random: Random) -> PartialGraph:
        """Return a graph of a size that has some mass."""
        language = self._language
        self._fill(nodes)
        while True:
            language.budget.spend(nodes)
            graph = self._derive(nodes, random)
            bound = prod(map(self._bounds.__getitem__, graph.rules))
            if (
                bound == 1
                or random.randrange(bound) < language.builder.coloured(graph).symmetries()
            ):
                return graph

    def _derive(self, nodes: int, random: Random) -> PartialGraph:
        language = self._language
        partial = PartialGraph()
        for left in range(nodes, 0, -1):
            task = partial.frontier, left
            if task not in self._move_dice:
                chances = {move: c for move, c in self._chances(*task).items() if c}
                self._move_dice[task] = list(chances), Die(chances.values())
            moves, die = self._move_dice[task]
            move = moves[die.roll(random)]
            rule = language.rules.shapes[move.shape].rules[self._rule_dice[move.shape].roll(random)]
            skipped = random.randrange(move.ways) if move.ways > 1 else 0
            for choice in language.builder.choices(partial, move):
                if (skipped := skipped - choice[-1]) < 0:
                    break
            grown = language.builder.grow(partial, move, rule, *choice[:3])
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
    """Draws unordered trees without listing them. The rules are unambiguous and have no join."""

    def __init__(self, language: BoundedLanguage) -> None:
        self._language = language
        self._forests: ForestMasses | None = None
        self._dice: dict[ForestKind, tuple[list[Decomposition], Die]] = {}

    def draw(self, nodes: int, random: Random) -> PartialGraph:
        """Return a graph of a size that has some mass."""
        if self._forests is None or self._forests.max_nodes < nodes:
            rules, budget = self._language.rules, self._language.budget
            self._forests = ForestMasses(rules, rules.weights(), nodes + nodes // 4, budget)
        used: list[int] = []
        parents: list[tuple[int, ...]] = []
        # A forest comes with the parents of each of its copies.
        pending: list[tuple[ForestKind, list[tuple[int, ...]]]] = [(ForestKind(ROOT, nodes), [()])]
        for forest, above in pending:
            if forest not in self._dice:
                ways = list(self._forests.decompositions(forest))
                self._dice[forest] = ways, Die(constant_of(s.weight) for s in ways)
            ways, die = self._dice[forest]
            _, parts, rule = ways[die.roll(random)]
            if rule is not None:
                used += [rule] * len(above)
                parents += above
                above = [(node,) for node in range(len(used) - len(above), len(used))]
            pending += ((p, above * (p.copies // forest.copies)) for p in parts if p.nodes)
        return PartialGraph(CLOSED, tuple(used), parents=tuple(parents))


Sampler = ListSampler | MoveSampler | TreeSampler


def sampler_of(language: BoundedLanguage) -> Sampler:
    """Return a sampler that lists graphs only where nothing else is exact."""
    if not language.is_recurrence_exact:
        return ListSampler(language)
    return MoveSampler(language) if language.symmetry.is_rigid else TreeSampler(language)
