"""Solutions of the state equation that use few rules."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from random import Random

from dagmata.backends.cones import cheap_point
from dagmata.certificates.data import Flow
from dagmata.proofs.whole.phases import Net, PhaseGraph
from dagmata.proofs.whole.potentials import Effort

Counts = dict[int, int]
"""How often each rule fires; or, as a linear form, a coefficient for each rule."""


class Flows:
    """The balanced counts of a graph's rules. Small rules are preferred, or with a seed, some."""

    def __init__(self, graph: PhaseGraph, effort: Effort, seed: int = 0) -> None:
        self.net, self.rules, self.effort = graph.net, graph.rules, effort
        self.noise = noise = Random(seed).uniform if seed else min
        self.costs = {
            r: (1 + sum(map(len, self.net.rules[r]))) ** 2 * noise(1, 8) for r in self.rules
        }
        self.effects: dict[str, Counts] = defaultdict(dict)
        for rule in self.rules:
            for state, count in self.net.effects[rule].items():
                self.effects[state][rule] = count
        self.balance = [row for form in self.effects.values() for row in (form, _negated(form))]
        self.nodes = dict.fromkeys(self.rules, 1)
        self.excess = {rule: len(self.net.rules[rule].outputs) - 1 for rule in self.rules}
        cheap_first = sorted(self.rules, key=self.costs.__getitem__)
        self._writers = [(n, n.first_writers(cheap_first)) for n in (self.net, self.net.mirror)]

    def solve(
        self, rows: Sequence[Counts], strict: Sequence[Counts], copies: int = 1
    ) -> Counts | None:
        """Return counts at which no row is negative and the strict ones are positive."""
        keys = [rule + copy * len(self.net.rules) for copy in range(copies) for rule in self.rules]
        column = {key: index for index, key in enumerate(keys)}
        loose, tight = (
            [{column[key]: factor for key, factor in row.items()} for row in group]
            for group in (rows, strict)
        )
        costs = [self.costs[rule] for rule in self.rules] * copies
        point = cheap_point(costs, loose, tight, self.effort.budget, self.effort.exact)
        return None if point is None else {key: point[i] for key, i in column.items() if point[i]}

    def closed(self, strict: Sequence[Counts], needed: Collection[int] = ()) -> Counts | None:
        """Return balanced counts, with the needed rules, whose rules can all start and finish."""
        forced = set(needed)
        while counts := self.solve(self.balance, [*strict, *({r: 1} for r in sorted(forced))]):
            if not (missing := self.supporters(counts)):
                return counts
            forced |= missing
        return None

    def supporters(self, rules: Collection[int]) -> set[int]:
        """Return further rules that link these to the roots and to the leaves."""
        found: set[int] = set()
        for net, writers in self._writers:
            settled = set(net.first_writers(rules))
            pending = [state for rule in rules for state in net.reads[rule]]
            for state in pending:
                if state not in settled:
                    settled.add(state)
                    found.add(writers[state])
                    pending += net.reads[writers[state]]
        return found

    def loops(self, growth: bool) -> Iterator[list[Counts] | None]:
        """Yield would-be loops: one, or with ``growth`` two that pile up a state and join it."""
        roots = [rule for rule in self.rules if not self.net.reads[rule]]
        if not growth:
            loop = self.solve([*self.balance, dict.fromkeys(roots, -1)], [self.nodes])
            yield [loop] if loop else None
            return
        # The counts of the second loop are numbered after those of the first.
        shift = len(self.net.rules)
        joins: dict[str, Counts] = defaultdict(dict)
        for rule in filter(self.net.is_join, self.rules):
            for state in self.net.reads[rule]:
                joins[state][rule + shift] = 1
        twice = (
            row | {rule + shift: factor for rule, factor in row.items()}
            for row in (*self.balance, dict.fromkeys(roots, -1))
        )
        rows = [*self.effects.values(), *twice]
        for state in sorted(joins, key=lambda state: -len(joins[state]) * self.noise(1, 6)):
            both = self.solve(rows, [self.effects[state], joins[state]], copies=2)
            yield (
                (
                    both
                    and [
                        {rule % shift: n for rule, n in both.items() if rule // shift == copy}
                        for copy in (0, 1)
                    ]
                )
                or None
            )


def _negated(form: Mapping[int, int]) -> Counts:
    return {rule: -factor for rule, factor in form.items()}


def some_flow(graph: PhaseGraph, effort: Effort, tree_first: bool = False) -> Flow | None:
    """Return a flow that shows the language not empty; on request, one that holds a tree."""
    flows = Flows(graph, effort)
    counts = (tree_first and flows.closed([_negated(flows.excess)])) or flows.closed([flows.nodes])
    return _flow(graph.net, counts, {})


def flow_using(graph: PhaseGraph, rule: int, effort: Effort) -> Flow | None:
    """Return a flow in which a given rule fires."""
    return _flow(graph.net, Flows(graph, effort).closed([], [rule]), {})


def growing_flow(graph: PhaseGraph, effort: Effort) -> Flow | None:
    """Return a flow with more edges than nodes."""
    flows = Flows(graph, effort)
    counts = flows.closed([flows.excess])
    return _flow(graph.net, counts, counts)


def endless_flow(graph: PhaseGraph, effort: Effort) -> Flow | None:
    """Return a flow with a loop that adds no fewer edges than nodes."""
    flows = Flows(graph, effort)
    loop = flows.solve([*flows.balance, flows.excess], [flows.nodes])
    return _flow(graph.net, loop and flows.closed([], loop), loop)


def _flow(net: Net, counts: Counts | None, loop: Counts | None) -> Flow | None:
    if not counts or loop is None:
        return None
    return Flow(*(tuple((net.rules[r], n) for r, n in part.items()) for part in (counts, loop)))
