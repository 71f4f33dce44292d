"""The masses of a bounded language, worked out plainly and apart from `dagmata.language`.

The reasons are in "Checking a refutation", docs/internals/bounded-proofs.md.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations
from math import factorial, perm, prod
from typing import Any, NamedTuple

from dagmata.certificates.bounded import BoundedCertificate
from dagmata.certificates.checker.isomorphism import Edge, Form, canonical
from dagmata.certificates.checker.symmetries import Lookalikes, Weight, tree_masses
from dagmata.core.errors import TooCostlyError
from dagmata.core.limits import Budget
from dagmata.dags.automaton import Automaton, Roots
from dagmata.dags.lowering.expansion import exact_transitions
from dagmata.dags.lowering.parameters import parameter_products

Runs = Counter[tuple[int, ...]]
"""How many runs of a graph use each multiset of rules."""

States = tuple[str, ...]

_NODE = 60
"""What one node counts in `PlainLanguage.cost`, so that a join's inputs can share it."""

_COST_ROUNDS = 50
_MOST_HELD = 500_000


class _Partial(NamedTuple):
    """Each node's rule, the finished edges, and each open edge's source and state."""

    rules: tuple[int, ...]
    edges: tuple[Edge, ...]
    frontier: tuple[tuple[int, str], ...]


class PlainLanguage:
    """The graphs that a certificate speaks of. ``values`` are those of the automaton's weights."""

    def __init__(self, automaton: Automaton, bound: BoundedCertificate, budget: Budget) -> None:
        self.rules, origins = exact_transitions(
            automaton, bound.max_degree, bound.max_nodes, budget
        )
        self.products = list(parameter_products(automaton, origins))
        self.is_planar, self.budget = automaton.is_planar, budget
        has_join = any(len(rule.inputs) > 1 for rule in self.rules)
        self.many_roots = bound.roots == Roots.MULTI and has_join
        lookalikes = Lookalikes(self.rules, budget)
        self._swaps = [lookalikes.swaps(rule, self.many_roots) for rule in budget.each(self.rules)]
        self._is_by_trees = lookalikes.is_unambiguous and not has_join
        is_rigid = not self.many_roots and set(self._swaps) == {1}
        self.is_exact = not self.is_planar and (self._is_by_trees or is_rigid)
        """Whether `least_masses` are the masses themselves."""
        self._listed: dict[int, dict[Form, Runs]] = {}
        self._costs = dict.fromkeys(automaton.states, 0)
        for _ in range(_COST_ROUNDS):
            costs = dict.fromkeys(automaton.states, (bound.max_nodes + 1) * _NODE)
            for rule in budget.each(self.rules):
                for state in rule.inputs:
                    share = (_NODE + self.cost(rule.outputs)) // len(rule.inputs)
                    costs[state] = min(costs[state], share)
            self._costs = costs

    def cost(self, states: Iterable[str]) -> int:
        """Bound from below the nodes that close these edges. No rule lowers it by over a node."""
        return sum(self._costs[state] for state in states)

    def weights(self, values: Sequence[Weight]) -> list[Weight]:
        """Return each rule's weight."""
        return [sum(prod(values[n] for n in term) for term in terms) for terms in self.products]

    def least_masses(self, weights: Sequence[Weight], nodes: int) -> list[Weight]:
        """Bound the mass of each size from 0 from below. The automaton is not planar."""
        if self._is_by_trees:
            return tree_masses(self.rules, weights, nodes, self.budget)
        return self._symmetric_masses(weights, nodes)

    def most_masses(self, weights: Sequence[Weight], nodes: int) -> list[Weight]:
        """Bound them from above."""
        if self.is_exact:
            return self.least_masses(weights, nodes)
        raised = [weight * swaps for weight, swaps in zip(weights, self._swaps, strict=True)]
        masses = self._symmetric_masses(raised, nodes)
        # A symmetry may also send one root to any other.
        return [mass * size for size, mass in enumerate(masses)] if self.many_roots else masses

    def _symmetric_masses(self, weights: Sequence[Weight], nodes: int) -> list[Weight]:
        """Sum each graph's weight over its number of symmetries, for each size from 0."""
        shapes: dict[tuple[States, States], Weight] = defaultdict(int)
        for rule, weight in zip(self.rules, weights, strict=True):
            counts = *Counter(rule.inputs).values(), *Counter(rule.outputs).values()
            if weight:
                share = Fraction(1, prod(map(factorial, counts)))
                shapes[rule.inputs, rule.outputs] += weight * share
        levels: list[dict[States, Weight]] = [defaultdict(int) for _ in range(nodes + 1)]
        if self.many_roots:
            levels[0][()] = 1
        else:
            for inputs, outputs in list(shapes):
                if not inputs:
                    levels[1][outputs] += shapes.pop((inputs, outputs))
        masses = []
        known: dict[States, list[tuple[int, int, States, Weight]]] = {}
        for size, level in enumerate(levels):
            masses.append(level.get((), 0))
            for frontier, value in level.items():
                if frontier not in known:
                    known[frontier] = self._firings(shapes, frontier, (nodes - size) * _NODE)
                    _require_room(len(known))
                for fired, needed, following, factor in self.budget.each(known[frontier]):
                    if needed <= (nodes - size) * _NODE:
                        levels[size + fired][following] += value * factor
            level.clear()
        if not self.many_roots:
            return masses
        # The series of the connected graphs is the logarithm of the series of all.
        connected: list[Weight] = [0]
        for size in self.budget.each(range(1, nodes + 1)):
            terms = (connected[n] * masses[size - n] * Fraction(-n, size) for n in range(1, size))
            connected.append(sum(terms, masses[size]))
        return connected

    def _firings(
        self, shapes: dict[tuple[States, States], Weight], frontier: States, room: int
    ) -> list[tuple[int, int, States, Weight]]:
        """List the multisets of rules that can fire at once, signed by inclusion and exclusion.

        Each has its size, the room that it needs, the frontier that it leaves, and its factor.
        """
        found: list[tuple[int, int, Counter[str], States, Weight]]
        found = [(0, self.cost(frontier), Counter(frontier), (), -1)]
        states = set(frontier)
        for (inputs, outputs), weight in self.budget.each(shapes.items()):
            if not states.issuperset(inputs):
                continue
            reads, step = Counter(inputs), _NODE + self.cost(outputs) - self.cost(inputs)
            for fired, needed, unread, written, factor in self.budget.each(found.copy()):
                copies = 1
                while needed + copies * step <= room and reads <= unread:
                    ways = prod(perm(unread[state], count) for state, count in reads.items())
                    factor = factor * weight * Fraction(-ways, copies)
                    unread, written = unread - reads, written + outputs
                    found.append((fired + copies, needed + copies * step, unread, written, factor))
                    copies += 1
                _require_room(len(found))
        return [
            (fired, needed, tuple(sorted((*unread.elements(), *written))), factor)
            for fired, needed, unread, written, factor in found[1:]
        ]

    def graphs(self, nodes: int) -> dict[Form, Runs]:
        """List the graphs up to a size, by firing every rule on every choice of open edges."""
        if nodes not in self._listed:
            finished: dict[Form, _Partial] = {}
            level = [_Partial((), (), ())]
            for left in reversed(range(nodes)):
                grown: dict[Form, _Partial] = {}
                for partial in (p for earlier in level for p in self._successors(earlier, left)):
                    if partial.frontier:
                        grown[self._form(partial)] = partial
                    elif _is_connected(partial):
                        finished[self._form(partial)] = partial
                    _require_room(len(grown) + len(finished))
                level = list(grown.values())
            self._listed[nodes] = defaultdict(Counter)
            for rules, edges, _ in finished.values():
                labels = [self.rules[rule].label for rule in rules]
                form, symmetries = self.form(labels, [edge[:2] for edge in edges])
                # The runs that differ only by a symmetry of the graph were found as one.
                runs = symmetries // canonical(rules, edges, self.budget)[1]
                self._listed[nodes][form][tuple(sorted(rules))] += runs
        return self._listed[nodes]

    def form(self, labels: Sequence[str], edges: Iterable[tuple[int, int]]) -> tuple[Form, int]:
        """Return a graph's key in `graphs`, and its number of symmetries."""
        return canonical(labels, [(source, target, "") for source, target in edges], self.budget)

    def listed_masses(self, weights: Sequence[Weight], nodes: int) -> list[Weight]:
        """Return the mass of each size from 0."""
        every: Runs = Counter()
        for runs in self.graphs(nodes).values():
            every.update(runs)
        masses: list[Weight] = [0] * (nodes + 1)
        for rules, count in self.budget.each(every.items()):
            masses[len(rules)] += prod(weights[rule] for rule in rules) * count
        return masses

    def _form(self, partial: _Partial) -> Form:
        # A planar frontier has an order; any other follows from the rules and the edges.
        colours: list[tuple[Any, ...]] = [(rule,) for rule in partial.rules]
        for place, (node, state) in enumerate(partial.frontier if self.is_planar else ()):
            colours[node] += (place, state)
        return canonical(colours, partial.edges, self.budget)[0]

    def _successors(self, partial: _Partial, left: int) -> Iterator[_Partial]:
        rules, edges, frontier = partial
        node, room = len(rules), left * _NODE - self.cost(state for _, state in frontier)
        for number, rule in self.budget.each(enumerate(self.rules)):
            if self.cost(rule.outputs) - self.cost(rule.inputs) > room:
                continue
            if node and not (rule.inputs or self.many_roots):
                continue
            width, written = len(rule.inputs), [(node, state) for state in rule.outputs]
            choices: Iterable[tuple[int, Sequence[int]]]
            if self.is_planar:
                choices = ((n, range(n, n + width)) for n in range(len(frontier) - width + 1))
            else:
                # Open edges with one source and one state are interchangeable.
                fitting = [n for n, (_, state) in enumerate(frontier) if state in rule.inputs]
                ways = self.budget.each(combinations(fitting, width))
                choices = {tuple(frontier[n] for n in way): (0, way) for way in ways}.values()
            for start, taken in self.budget.each(choices):
                read = [frontier[place][1] for place in taken]
                if tuple(read if self.is_planar else sorted(read)) == rule.inputs:
                    rest = [edge for place, edge in enumerate(frontier) if place not in taken]
                    rest[start:start] = written
                    joined = ((frontier[place][0], node, frontier[place][1]) for place in taken)
                    yield _Partial((*rules, number), (*edges, *joined), tuple(rest))


def _is_connected(graph: _Partial) -> bool:
    reached, size = {0}, 0
    while size < (size := len(reached)):
        for source, target, _ in graph.edges:
            if source in reached or target in reached:
                reached |= {source, target}
    return size == len(graph.rules)


def _require_room(held: int) -> None:
    if held > _MOST_HELD:
        raise TooCostlyError(f"the checker would hold over {_MOST_HELD:,} graphs or frontiers")
