"""Backward coverability: rules whose inputs are never open all at once.

From the inputs of a rule, the search collects the least frontiers that can lead to them. By
Dickson's lemma they are finitely many. One that the state equation rules out is not followed, as in
Blondin, Finkel, Haase and Haddad, *Approaching the coverability problem continuously* (2016).
"""

import heapq
from collections import Counter, defaultdict
from itertools import count
from random import Random

import numpy as np
from numpy.typing import NDArray

from dagmata.backends.cones import rounded, value_of
from dagmata.backends.polytopes import Polytope
from dagmata.certificates.data import Cover, Move, Potential
from dagmata.core.limits import Budget
from dagmata.proofs.whole.control_graph import ControlGraph, covers
from dagmata.proofs.whole.potentials import Unknowns

Markings = NDArray[np.int64]
"""A frontier, or one to a row, as the open edges in each state."""
Basis = dict[int, Markings]
"""Frontiers by phase. Each stands for all that have at least its edges."""

_WALKS, _WALK_LENGTH = 12, 30
_FEWEST_STEPS = 300
_LARGEST_FACTOR = 10**9
"""Products with the factors of a potential must fit into 64 bits."""


def find_cover(
    whole: ControlGraph, backward: bool, steps: int, budget: Budget
) -> tuple[Cover, list[Move]] | None:
    """Return a step that removes some moves, and those that stay.

    Each rule in turn may take half of the steps that are left.
    """
    graph, start = whole.mirror if backward else whole, budget.spent
    search = _Search(graph, budget)
    for rule in search.doubtful_rules():
        if (left := start + steps - budget.spent) < _FEWEST_STEPS:
            break
        with budget.attempt(left // 2) as turn:
            if search.rule_out(rule, turn):
                # What is gone may take much along, so the other rules get no more than it took.
                steps = min(steps, 2 * (budget.spent - start))
    kept = [
        old
        for old, (source, rule, _) in zip(whole.moves, budget.each(graph.moves), strict=True)
        if not search.is_ruled_out(search.basis, source, search.reads[rule], budget)
    ]
    if len(kept) == len(whole.moves):
        return None
    frontiers = tuple(
        (phase, {q: n for q, n in zip(graph.states, marking, strict=True) if n})
        for phase, markings in search.basis.items()
        for marking in markings.tolist()
    )
    return Cover(backward, frontiers, tuple(search.potentials)), kept


class _Search:
    """What the searches for all rules share: frontiers that were reached, and potentials."""

    def __init__(self, graph: ControlGraph, budget: Budget) -> None:
        self.graph, self.budget, self.unknowns = graph, budget, Unknowns(graph)
        budget.spend(len(graph.moves) + len(graph.rules) * len(graph.states) // 40)
        self.reads, self.writes = (
            np.array([[edges.get(q, 0) for q in graph.states] for edges in side], np.int64)
            for side in (graph.net.reads, graph.net.writes)
        )
        self.nothing = self.reads[:0]
        self.reached: Basis = defaultdict(lambda: self.nothing)
        self.basis: Basis = {}
        self.potentials: list[Potential] = []
        self._factors = np.zeros((0, self.unknowns.end), np.int64)
        # No row may be positive: no move gains, no state is negative, and no start is above 0.
        self._rows = [self.unknowns.gain(move) for move in graph.moves]
        self._rows += ({i: -1} for i in self.unknowns.state.values())
        self._rows += ({self.unknowns.phase[phase]: 1} for phase in sorted(graph.starts))
        self._cone: Polytope | None = None

    def doubtful_rules(self) -> list[int]:
        """Take some random walks, and return the rules that they never find enabled.

        A rule comes early if it is one of few that open a state which many read.
        """
        graph, choose, enabled = self.graph, Random(0).choice, set[int]()
        seen = defaultdict(set, {p: {(0,) * len(graph.states)} for p in graph.starts})
        for _ in range(_WALKS):
            phase, marking = choose(sorted(graph.starts)), np.zeros(len(graph.states), np.int64)
            for _ in range(_WALK_LENGTH):
                self.budget.spend(2 + len(graph.leaving[phase]) // 12)
                edges = dict(zip(graph.states, marking.tolist(), strict=True))
                moves = [m for m in graph.leaving[phase] if covers(edges, graph.net.reads[m.rule])]
                if not moves:
                    break
                enabled.update(move.rule for move in moves)
                _, rule, phase = choose(moves)
                marking = marking - self.reads[rule] + self.writes[rule]
                seen[phase].add(tuple(marking.tolist()))
        self.reached.update({phase: np.array(sorted(rows)) for phase, rows in seen.items()})
        net = graph.net
        opened = {r: [q for q in net.writes[r] if q not in net.reads[r]] for r in graph.rules}
        readers = Counter(q for rule in graph.rules for q in net.reads[rule])
        openers = Counter(q for states in opened.values() for q in states)
        doubtful = (rule for rule in graph.rules if rule not in enabled)
        return sorted(doubtful, key=lambda r: -sum(readers[q] / openers[q] for q in opened[r]))

    def rule_out(self, rule: int, budget: Budget) -> bool:
        """Extend the basis so that it excludes a rule's inputs, unless they can be reached."""
        basis, order = dict(self.basis), count()
        sources = sorted({move.source for move in self.graph.moves if move.rule == rule})
        queue = [(0, next(order), phase, self.reads[rule]) for phase in sources]
        while queue:
            _, _, phase, marking = heapq.heappop(queue)
            if self.is_ruled_out(basis, phase, marking, budget):
                continue
            if (self.reached[phase] >= marking).all(axis=1).any():
                return False
            if self._learn_potential(phase, marking, budget):
                continue
            known = basis.get(phase, self.nothing)
            basis[phase] = np.vstack([known[(known < marking).any(axis=1)], marking])
            moves = self.graph.mirror.leaving[phase]
            budget.spend(4 + len(moves) // 4)
            rules = [move.rule for move in moves]
            earlier = self.reads[rules] + np.maximum(0, marking - self.writes[rules])
            for move, is_less, need in zip(moves, (earlier < marking).any(1), earlier, strict=True):
                if is_less or move.target != phase:
                    heapq.heappush(queue, (need.sum(), next(order), move.target, need.copy()))
        self.basis = basis
        return True

    def is_ruled_out(self, basis: Basis, phase: int, marking: Markings, budget: Budget) -> bool:
        """Return whether a frontier is above one of the basis, or too high for a potential."""
        known = basis.get(phase, self.nothing)
        budget.spend(2 + (known.size + self._factors.size) // 5000)
        values = self._factors[:, : len(marking)] @ marking
        too_high = values + self._factors[:, self.unknowns.phase[phase]] > 0
        return bool(too_high.any() or (known <= marking).all(axis=1).any())

    def _learn_potential(self, phase: int, marking: Markings, budget: Budget) -> bool:
        """Look for a potential that never rises above 0, yet is positive at this frontier."""
        self._cone = self._cone or Polytope(self.unknowns.end, self._rows, [0] * len(self._rows), 1)
        value = dict(enumerate(marking.tolist())) | {self.unknowns.phase[phase]: 1}
        direction = np.array([value.get(i, 0) for i in range(self.unknowns.end)], float)
        found = self._cone.farthest(direction, budget)
        if found @ direction < 1e-6:
            return False
        point = rounded(found.tolist())
        holds = all(value_of(row, point) <= 0 for row in self._rows)
        if not holds or value_of(value, point) <= 0 or max(map(abs, point)) > _LARGEST_FACTOR:
            return False
        self.potentials.append(self.unknowns.read(point))
        self._factors = np.vstack([self._factors, point])
        return True
