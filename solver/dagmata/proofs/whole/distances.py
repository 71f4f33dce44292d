"""How far a frontier is from the end of a derivation, by the state equation.

The least cost of the rules still to fire is a linear program in the frontier. Each solution also
gives a plane that lies below that cost at every other frontier. The highest known plane stands in
for the program, so most frontiers need none.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

import numpy as np

from dagmata.backends.polytopes import Polytope, Vector
from dagmata.core.limits import Budget
from dagmata.core.reachability import forward_chain
from dagmata.proofs.whole.control_graph import ControlGraph

Edges = Mapping[str, int]

_IMPOSSIBLE = 1000.0
"""The cost of an edge that must come from nowhere, or vanish. It keeps every program solvable."""
_MOST_PLANES = 200


class Passage(NamedTuple):
    """Rules that fire in a row: the least frontier that they need, and their effect."""

    rules: Sequence[int]
    need: Edges
    effect: Edges


@dataclass
class _Planes:
    """Lower bounds on the distance with some rules, and the frontiers until the next is sought."""

    rules: list[int]
    slopes: Vector
    heights: Vector
    prices: Polytope | None = None
    pause: int = 0
    wait: int = 0


class Distances:
    """Estimates for derivations with one root that have to fire each passage in turn.

    With the ``seed`` 0 they only count edges, which is enough for most small questions and loads
    no solver. Seeds above 1 perturb the costs of the rules.
    """

    def __init__(
        self, graph: ControlGraph, passages: Sequence[Passage], seed: int, budget: Budget
    ) -> None:
        self.net, self.passages, self.seed, self.budget = graph.net, passages, seed, budget
        self.index = {state: i for i, state in enumerate(graph.states)}
        budget.spend(len(graph.rules) // 2)
        self.inner = {r: self.net.rules[r] for r in graph.rules if self.net.reads[r]}
        self.effects = np.zeros((len(self.net.rules), len(self.index)))
        for rule in graph.rules:
            self.effects[rule] = self._vector(self.net.effects[rule])
        noise = Random(seed).uniform
        # The state equation does not see that a join has to wait, so joins are made dear.
        self.costs = {
            number: len(rule.inputs) ** 2 * (noise(1, 3) if seed > 1 else 1)
            for number, rule in self.inner.items()
        }
        self._by_rules: dict[tuple[int, tuple[int, ...]], _Planes] = {}
        self._by_states: dict[tuple[int, tuple[str, ...]], _Planes] = {}

    def after(self, stage: int, edges: Edges, rules: list[int]) -> list[float]:
        """Return the distance of a frontier, and then that after firing each of the rules."""
        marking = self._vector(edges)
        markings = np.vstack([marking, marking + self.effects[rules]])
        self.budget.spend(4 + markings.size // 4000)
        if self.seed and not edges:
            # Each root leaves other rules alive, so each is looked at; those with few edges first.
            return list((markings.sum(axis=1) / _IMPOSSIBLE).tolist())
        if not self.seed:
            left = len(self.passages) - stage
            spare = markings - self._vector(self.passages[stage].need if left else {})
            return list((np.maximum(spare, -3 * spare).sum(axis=1) + _IMPOSSIBLE * left).tolist())
        planes = self._planes(stage, tuple(edges))
        planes.wait -= 1
        if planes.wait < 0:
            distance, slope = self._solve(stage, marking, planes)
            height = distance - slope @ marking
            if distance > (planes.slopes @ marking + planes.heights).max() + 0.5:
                planes.slopes = np.vstack([planes.slopes[-_MOST_PLANES:], slope])
                planes.heights = np.append(planes.heights[-_MOST_PLANES:], height)
                planes.pause //= 2
            else:
                planes.pause = 2 * planes.pause + 2
            planes.wait = planes.pause
        self.budget.spend(planes.slopes.size * len(rules) // 100_000)
        return list((markings @ planes.slopes.T + planes.heights).max(axis=1).round(3).tolist())

    def _vector(self, edges: Edges) -> Vector:
        vector = np.zeros(len(self.index))
        for state, count in edges.items():
            vector[self.index[state]] = count
        return vector

    def _planes(self, stage: int, states: tuple[str, ...]) -> _Planes:
        """Return the planes for the rules that no empty siphon stops."""
        if (stage, states) not in self._by_states:
            self.budget.spend(1 + len(self.inner) // 10)
            live = sorted(forward_chain({-1: ((), states), **self.inner}).rules)[1:]
            flat = _Planes(live, np.zeros((1, len(self.index))), np.zeros(1))
            self._by_states[stage, states] = self._by_rules.setdefault((stage, tuple(live)), flat)
        return self._by_states[stage, states]

    def _solve(self, stage: int, marking: Vector, planes: _Planes) -> tuple[float, Vector]:
        """Solve the dual: a price for each edge and stretch, of which no rule gains its cost."""
        size, passages = len(self.index), self.passages[stage:]
        if planes.prices is None:
            firsts = range(0, size * (len(passages) + 1), size)
            rows = [
                {first + self.index[q]: -n for q, n in self.net.effects[rule].items()}
                for first in firsts
                for rule in planes.rules
            ]
            rows += ({i: 1, i + size: -1} for i in range(firsts[-1]))
            limits = [self.costs[r] for r in planes.rules] * len(firsts) + [0] * firsts[-1]
            self.budget.spend(30 + len(rows) // 3)
            planes.prices = Polytope(firsts[-1] + size, rows, limits, _IMPOSSIBLE)
        changes = [marking]
        for passage in passages:
            changes[-1] = changes[-1] - self._vector(passage.need)
            changes.append(self._vector(passage.need) + self._vector(passage.effect))
        direction = np.concatenate(changes)
        prices = planes.prices.farthest(direction, self.budget)
        return float(prices @ direction), prices[:size]
