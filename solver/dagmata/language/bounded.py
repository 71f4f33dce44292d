"""One language, size by size: the recurrence where it is exact, and listed graphs elsewhere."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, count
from math import ceil, inf
from typing import TypeVar

from dagmata.core.errors import InputError
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget, Progress, TimeLimit
from dagmata.dags.automaton import Automaton, Roots
from dagmata.dags.graph import Graph
from dagmata.language.frontier import START, Frontiers, MultisetFrontiers, PlanarFrontiers
from dagmata.language.limits import MAX_GRAPHS
from dagmata.language.listing import ListedGraph, too_many_graphs, walk, weighed_graphs
from dagmata.language.partial_graphs import GraphBuilder, PartialGraph
from dagmata.language.polynomial import Expression, Polynomial, bits_of, constant_of
from dagmata.language.recurrence import symmetric_masses
from dagmata.language.rules import PlainRules
from dagmata.language.size_bound import most_nodes
from dagmata.language.symmetry import Symmetry
from dagmata.language.trees import TreeLanguage

RuleWeights = Sequence[Expression]
"""A weight for each rule."""

SizeProver = Callable[[Automaton, Roots, Budget], int | None]
"""Returns a size that no graph passes or None if there is none, or raises `TooCostlyError`."""

_Item = TypeVar("_Item")

_FIRST_GAP = 8
_MOVES_PER_SIZE = 50
_MOST_MOVES_TRIED = 5000
_PROOF_STEPS_PER_SIZE = 25_000


class BoundedLanguage:
    """Answers about the sizes of a language. Each size is listed at most once.

    Methods that are exact raise `TooCostlyError` where the limits do not allow that. All spend
    from ``budget``, which a caller may replace between questions.
    """

    def __init__(
        self,
        automaton: Automaton,
        roots: Roots | str | None,
        max_nodes: int | None = None,
        size_prover: SizeProver | None = None,
        *,
        max_degree: int | None = None,
        max_graphs: int = MAX_GRAPHS,
        timeout: TimeLimit = DEFAULT_TIMEOUT,
        progress: Progress = None,
    ) -> None:
        if max_graphs < 0:
            raise InputError(f"a limit on graphs is 0 or more, not {max_graphs}")
        self.budget = Budget.of(timeout)
        self._max_nodes = max_nodes
        self._max_graphs = max_graphs
        self._progress = progress
        self._size_prover = size_prover
        self.rules = PlainRules(automaton, roots, max_degree, max_nodes, self.budget)
        self.builder = GraphBuilder(self.rules)
        self._listed: dict[int, list[ListedGraph]] = {}
        self._totals: dict[int, Polynomial] = {}
        self._forms: dict[int, dict[Hashable, Polynomial]] = {}
        self._weights: dict[Graph, Polynomial] = {}
        self._distinct: list[Iterable[Polynomial]] = []
        self._widest_gap = _FIRST_GAP

    @cached_property
    def frontiers(self) -> Frontiers:
        """The moves that derive the graphs."""
        return (PlanarFrontiers if self.rules.is_planar else MultisetFrontiers)(self.rules)

    @cached_property
    def trees(self) -> TreeLanguage | None:
        """The language as one of trees, if no rule is a join."""
        if self.rules.joined:
            return None
        return TreeLanguage(self.rules, self.symmetry, self._max_nodes)

    @cached_property
    def symmetry(self) -> Symmetry:
        """What is known of ambiguity and symmetries before any graph is seen."""
        return Symmetry(self.rules)

    @cached_property
    def _most_nodes(self) -> float:
        """A size that no graph passes. Frontiers cannot show one while roots may still be added."""
        most = most_nodes(self.rules.transitions, self.budget) if self.rules.many_roots else None
        return inf if most is None else most

    @property
    def has_recurrence(self) -> bool:
        """Whether the recurrence gives at least bounds."""
        return not (self.rules.is_planar and self.rules.joined)

    @cached_property
    def is_recurrence_exact(self) -> bool:
        """Whether `masses` lists no graphs."""
        return self.has_recurrence and (not self.rules.joined or self.symmetry.is_rigid)

    def are_bounds_exact(self, max_nodes: int) -> bool:
        """Return whether `least_masses` and `most_masses` are the masses, up to a size."""
        if self.trees:
            return self.trees.exact_grammar(max_nodes, self.budget) is not None
        return self.is_recurrence_exact

    @property
    def is_count_exact(self) -> bool:
        """Whether the number of graphs is exact without listing them too."""
        return self.is_recurrence_exact and self.symmetry.is_unambiguous

    def may_have(self, nodes: int) -> bool:
        """Return False only if there is no graph of the size; with one root, True is sure too."""
        if nodes > self._most_nodes:
            return False
        if self.trees:
            with self.budget.attempt():
                return self.trees.has(nodes, self.budget)
        return any(self.frontiers.onward(START, nodes, 0, self.budget))

    def has(self, nodes: int) -> bool:
        """Return whether there is a graph of the size."""
        return self.may_have(nodes) if self.trees else next(self.walk(nodes), None) is not None

    def walk(self, nodes: int) -> Iterator[PartialGraph]:
        """Lazily yield the graphs of one size, without their weights."""
        if self.trees and not self.may_have(nodes):
            return iter(())
        may_repeat = not (self.is_count_exact and self.symmetry.is_rigid)
        return walk(self.frontiers, nodes, may_repeat, self.budget)

    def graphs(self, min_nodes: int, max_nodes: int | None) -> Iterator[PartialGraph]:
        """Lazily yield the graphs of a range of sizes. Stop early where none can be larger."""
        return self._by_size(self.walk, min_nodes, max_nodes)

    def sizes(self, min_nodes: int, max_nodes: int | None) -> Iterator[int]:
        """Lazily yield the sizes in a range that have a graph, and stop as `graphs` does."""
        return self._by_size(lambda nodes: [nodes] * self.has(nodes), min_nodes, max_nodes)

    def _by_size(
        self, find: Callable[[int], Iterable[_Item]], min_nodes: int, max_nodes: int | None
    ) -> Iterator[_Item]:
        last_found = 0
        for nodes in count(min_nodes) if max_nodes is None else range(min_nodes, max_nodes + 1):
            if nodes - last_found > self._widest_gap:
                self._look_for_end(nodes - last_found)
            if nodes > self._most_nodes:
                return
            for item in find(nodes):
                last_found = nodes
                yield item

    def _look_for_end(self, gap: int) -> None:
        """Try to bound the size, with an effort that grows with the sizes that had no graph."""
        self._widest_gap = 2 * gap
        moves = min(gap * _MOVES_PER_SIZE, _MOST_MOVES_TRIED)
        most = self.frontiers.most_nodes(moves, self.budget)
        if most is None and self._size_prover:
            with self.budget.attempt(min(gap, 64) * _PROOF_STEPS_PER_SIZE) as part:
                most = self._size_prover(self.rules.plain, self.rules.roots, part)
                self._size_prover = None
        if most is not None:
            self._most_nodes = min(self._most_nodes, most)

    def listed(self, nodes: int) -> list[ListedGraph]:
        """Return the graphs of one size with their weights."""
        if nodes not in self._listed:
            room = self._max_graphs - sum(map(len, self._listed.values()))
            graphs = []
            if self.may_have(nodes):
                if self.has_recurrence and self.fewest_graphs(nodes)[nodes] > room:
                    raise too_many_graphs(nodes, self._max_graphs)
                graphs = weighed_graphs(self.frontiers, nodes, room, self._max_graphs, self.budget)
            self._listed[nodes] = graphs
            if self._progress:
                self._progress(len(graphs))
        return self._listed[nodes]

    def listed_mass(self, nodes: int) -> Polynomial:
        """Return the mass of one size as a polynomial in the rules, from the listed graphs."""
        if nodes not in self._totals:
            self._totals[nodes] = Polynomial.sum(graph.weight for graph in self.listed(nodes))
        return self._totals[nodes]

    def listed_mass_at(self, nodes: int, weights: RuleWeights) -> Expression:
        """Return the mass of one size under some weights, from the listed graphs."""
        total = self.listed_mass(nodes)
        lengths = (bits_of(weights[rule]) * power for rule, power in total.degrees.items())
        self.budget.require_bits(max(lengths, default=0))
        self.budget.spend(len(total.terms))
        return total.at(weights)

    def distinct_weights(self, max_nodes: int) -> list[Polynomial]:
        """Return the weights of the graphs up to a size, as polynomials in the rules."""
        if len(self._distinct) <= max_nodes:
            if self.is_count_exact:
                rules = [Polynomial.variable(rule) for rule in range(len(self.rules.labels))]
                masses = map(Polynomial.of, self.masses(rules, max_nodes))
                self._distinct = [[Polynomial({m: 1}) for m in mass.terms] for mass in masses]
            else:
                sizes = map(self.listed, range(max_nodes + 1))
                self._distinct = [dict.fromkeys(g.weight for g in graphs) for graphs in sizes]
        return [weight for weights in self._distinct[: max_nodes + 1] for weight in weights]

    def weight_of(self, graph: Graph) -> Polynomial:
        """Return a graph's weight as a polynomial in the rules."""
        if graph not in self._weights:
            by_runs = self.is_recurrence_exact and not self.rules.is_planar
            weigh = self._weight_from_runs if by_runs else self._listed_weight
            self._weights[graph] = weigh(graph)
        return self._weights[graph]

    def _weight_from_runs(self, graph: Graph) -> Polynomial:
        from dagmata.runs.engines import all_runs

        plain = self.rules.plain
        rule_of = {(t.inputs, t.label, t.outputs): n for n, t in enumerate(plain.transitions)}
        runs: Counter[tuple[int, ...]] = Counter()
        limit = None if self.budget.timeout is None else self.budget.seconds_left
        for run in self.budget.each(all_runs(plain, graph, timeout=limit)):
            ins, outs = (
                [tuple(sorted(run[edge] for edge in edges)) for edges in side]
                for side in (graph.incoming, graph.outgoing)
            )
            used = (rule_of[sides] for sides in zip(ins, graph.labels, outs, strict=True))
            runs[tuple(sorted(used))] += 1
        return Polynomial(runs)

    def _listed_weight(self, graph: Graph) -> Polynomial:
        nodes, builder = len(graph.labels), self.builder
        if nodes not in self._forms:
            self._forms[nodes] = {
                builder.coloured_graph(builder.graph(partial)).form(): weight
                for partial, weight in self.listed(nodes)
            }
        return self._forms[nodes].get(builder.coloured_graph(graph).form(), Polynomial({}))

    def masses(self, weights: RuleWeights, max_nodes: int) -> list[Expression]:
        """Return the exact mass of each size from 0 to ``max_nodes``."""
        if self.trees:
            return self.trees.masses(weights, max_nodes, self.budget)
        if self.is_recurrence_exact:
            return self.recurrence(weights, max_nodes)
        if self.has_recurrence and max_nodes not in self._listed:
            self._require_listable(max_nodes)
        return [Fraction(0), *(self.listed_mass_at(n, weights) for n in range(1, max_nodes + 1))]

    def _require_listable(self, max_nodes: int) -> None:
        """Give up at once where listing is sure to pass its limit later."""
        for horizon in horizons(max_nodes):
            for nodes, total in enumerate(accumulate(self.fewest_graphs(horizon))):
                if total > self._max_graphs:
                    raise too_many_graphs(nodes, self._max_graphs)

    def recurrence(self, weights: RuleWeights, max_nodes: int) -> list[Expression]:
        """Return a lower bound on the mass of each size from 0, without listing graphs."""
        if self.trees:
            is_exact = self.are_bounds_exact(max_nodes)
            sums = self.trees.masses if is_exact else self.trees.symmetric_masses
            return sums(weights, max_nodes, self.budget)
        nodes = int(min(max_nodes, self._most_nodes))
        masses = symmetric_masses(self.frontiers, weights, nodes, self.budget)
        return masses + [Fraction(0)] * (max_nodes - nodes)

    def least_masses(self, weights: RuleWeights, max_nodes: int) -> list[Fraction]:
        """Return a lower bound on the mass of each size from 0, under numbers as weights."""
        return list(map(constant_of, self.recurrence(weights, max_nodes)))

    def most_masses(self, weights: RuleWeights, max_nodes: int) -> list[Fraction]:
        """Return an upper bound on the mass of each size from 0, under numbers as weights."""
        if self.are_bounds_exact(max_nodes):
            return self.least_masses(weights, max_nodes)
        raised = self.raised(weights)
        masses = self.least_masses(raised, max_nodes)
        if self.trees:
            return list(map(min, masses, self.trees.most_masses(weights, max_nodes, self.budget)))
        if not self.rules.many_roots:
            return masses
        # A symmetry may also send one root to any of k, and k <= ((1 + d)^k - 1) / d for d > 0.
        step = Fraction(1, 64)
        pairs = zip(raised, self.rules.transitions, strict=True)
        tilted = [weight if rule.inputs else weight * (1 + step) for weight, rule in pairs]
        more = self.least_masses(tilted, max_nodes)
        return [(high - low) / step for low, high in zip(masses, more, strict=True)]

    def raised(self, weights: RuleWeights) -> list[Expression]:
        """Return each rule's weight times its bound on the symmetries."""
        return [weight * self.symmetry.most_symmetries(rule) for rule, weight in enumerate(weights)]

    def graph_counts(self, max_nodes: int) -> list[int] | None:
        """Return the graphs of each size from 0 by determinising, where that is possible."""
        counts = self.trees.counts(max_nodes, self.budget) if self.trees else None
        return None if counts is None else [int(constant_of(number)) for number in counts]

    def fewest_graphs(self, max_nodes: int) -> list[int]:
        """Return a lower bound on the graphs of each size from 0."""
        rules = range(len(self.rules.labels))
        shares = [Fraction(1, self.symmetry.most_runs(rule)) for rule in rules]
        return [ceil(mass) for mass in self.least_masses(shares, max_nodes)]


def horizons(max_nodes: int) -> Iterator[int]:
    """Yield growing bounds up to ``max_nodes``, so that an early answer costs little.

    >>> list(horizons(20))
    [2, 3, 4, 6, 9, 13, 20]
    """
    bounds = [max_nodes]
    while bounds[-1] > 2:
        bounds.append(max(2, round(bounds[-1] / 1.5)))
    return reversed(bounds)
