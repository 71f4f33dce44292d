"""Solutions of the state equation: counts of rules that write as many edges as they read.

With many roots these decide everything (Theorems 4, 5 and 7b). With one, they suggest loops.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from random import Random

from dagmata.certificates.data import Flow
from dagmata.core.limits import Budget
from dagmata.dags.lowering.paths import PlainRule
from dagmata.proofs.whole.control_graph import ControlGraph

Counts = dict[int, int]
"""How often each rule fires; or, as a linear form, a coefficient for each rule."""


class StateEquation:
    """Solves the state equation of a graph's rules, at the least cost where it can.

    A rule costs more the more edges it has, which keeps witnesses readable. A ``seed`` other than
    0 perturbs the costs, so that a search which starts over gets other solutions.
    """

    def __init__(self, graph: ControlGraph, budget: Budget, seed: int = 0) -> None:
        self.net, self.rules, self.budget = graph.net, graph.rules, budget
        budget.spend(len(self.rules))
        self._random = Random(seed) if seed else None
        self.costs = {
            r: (1 + sum(map(len, self.net.rules[r]))) ** 2 * self._noise(8) for r in self.rules
        }
        self.effects: dict[str, Counts] = defaultdict(dict)
        for rule in self.rules:
            for state, count in self.net.effects[rule].items():
                self.effects[state][rule] = count
        self.balance = [row for form in self.effects.values() for row in (form, _negated(form))]
        self.nodes = dict.fromkeys(self.rules, 1)
        self.excess = {rule: len(self.net.rules[rule].outputs) - 1 for rule in self.rules}
        self._no_roots = {rule: -1 for rule in self.rules if not self.net.reads[rule]}
        cheap_first = sorted(self.rules, key=self.costs.__getitem__)
        self._writers = [(n, n.first_writers(cheap_first)) for n in (self.net, self.net.mirror)]

    def _noise(self, most: float) -> float:
        return self._random.uniform(1, most) if self._random else 1

    def solve(
        self, rows: Sequence[Counts], strict: Sequence[Counts], copies: int = 1
    ) -> Counts | None:
        """Return counts at which no row is negative and the strict ones are positive.

        With two ``copies`` there are two counts for each rule; see `_second`.
        """
        keys = [rule + copy * len(self.net.rules) for copy in range(copies) for rule in self.rules]
        column = {key: index for index, key in enumerate(keys)}
        loose, tight = (
            [{column[key]: factor for key, factor in row.items()} for row in group]
            for group in (rows, strict)
        )
        costs = [self.costs[rule] for rule in self.rules] * copies
        point = self.net.cones.cheap_point(costs, loose, tight, self.budget)
        return None if point is None else {key: point[i] for key, i in column.items() if point[i]}

    def flow(self, strict: Sequence[Counts], needed: Collection[int] = ()) -> Flow | None:
        """Return balanced counts whose rules can all start and finish, as Lemma 3 asks.

        The ``strict`` forms are positive at them, and the ``needed`` rules fire.
        """
        forced = set(needed)
        while counts := self.solve(self.balance, [*strict, *({r: 1} for r in sorted(forced))]):
            if not (missing := self._supporters(counts)):
                return Flow(self._by_rule(counts))
            forced |= missing
        return None

    def tree_flow(self) -> Flow | None:
        """Return a flow with fewer edges than nodes, so that one of its graphs is a tree."""
        return self.flow([_negated(self.excess)])

    def growing_flow(self) -> Flow | None:
        """Return a flow with more edges than nodes (Theorem 4)."""
        flow = self.flow([self.excess])
        return flow and Flow(flow.counts, loop=flow.counts)

    def endless_flow(self) -> Flow | None:
        """Return a flow with a loop that adds no fewer edges than nodes (Theorem 7b)."""
        loop = self.solve([*self.balance, self.excess], [self.nodes]) or {}
        flow = self.flow([], loop) if loop else None
        return flow and Flow(flow.counts, self._by_rule(loop))

    def _by_rule(self, counts: Counts) -> tuple[tuple[PlainRule, int], ...]:
        return tuple((self.net.rules[rule], n) for rule, n in counts.items())

    def _supporters(self, rules: Collection[int]) -> set[int]:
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

    def balanced_loop(self) -> Iterator[list[Counts] | None]:
        """Yield the counts of a loop without a root that leaves the marking as it is, or None."""
        loop = self.solve([*self.balance, self._no_roots], [self.nodes])
        yield [loop] if loop else None

    def piling_loops(self) -> Iterator[list[Counts] | None]:
        """For each state that is joined, yield the counts of two loops of a pump, or None.

        The first loses no edge and gains some in that state. The second has a join that reads the
        state, and takes up exactly what the first has left. Neither has a root.
        """
        joins: dict[str, Counts] = defaultdict(dict)
        for rule in filter(self.net.is_join, self.rules):
            for state in self.net.reads[rule]:
                joins[state][rule] = 1
        first_loses_nothing = list(self.effects.values())
        together = [row | self._second(row) for row in (*self.balance, self._no_roots)]
        shift = len(self.net.rules)
        for state in sorted(joins, key=lambda state: -len(joins[state]) * self._noise(6)):
            strict = [self.effects[state], self._second(joins[state])]
            both = self.solve(first_loses_nothing + together, strict, copies=2)
            if both is None:
                yield None
            else:
                first = {rule: n for rule, n in both.items() if rule < shift}
                second = {rule - shift: n for rule, n in both.items() if rule >= shift}
                yield [first, second]

    def _second(self, form: Counts) -> Counts:
        """Return a linear form on the second copy of the rules, numbered after the first."""
        return {rule + len(self.net.rules): factor for rule, factor in form.items()}


def _negated(form: Mapping[int, int]) -> Counts:
    return {rule: -factor for rule, factor in form.items()}
