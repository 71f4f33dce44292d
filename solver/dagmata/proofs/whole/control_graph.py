"""An automaton as a Petri net under finite control: a vector addition system with states (VASS).

States are places, and the open edges are the marking.
The control states are called *phases*, since "state" means the automaton's. Every accepting firing
sequence is a path of *moves* from a start phase to a final one.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from dagmata.backends.cones import ConeSolver
from dagmata.certificates.data import Move, Potential
from dagmata.core.components import strong_components
from dagmata.core.reachability import forward_chain
from dagmata.dags.automaton import Roots
from dagmata.dags.lowering.paths import PlainRule


class PetriNet:
    """Rules, by number, with the edges that each reads and writes and its effect on the marking.

    ``cones`` solves the linear programs about the net; with ``exact``, never by rounding. With
    ``has_paths``, some of the rules spell nodes with repeats as paths.
    """

    def __init__(
        self, rules: Iterable[PlainRule], exact: bool = False, has_paths: bool = False
    ) -> None:
        self.rules, self.cones, self.has_paths = tuple(rules), ConeSolver(exact), has_paths

    @cached_property
    def reads(self) -> list[dict[str, int]]:
        return [dict(Counter(rule.inputs)) for rule in self.rules]

    @cached_property
    def writes(self) -> list[dict[str, int]]:
        return [dict(Counter(rule.outputs)) for rule in self.rules]

    @cached_property
    def effects(self) -> list[dict[str, int]]:
        return [
            {q: n for q in (*reads, *writes) if (n := writes.get(q, 0) - reads.get(q, 0))}
            for reads, writes in zip(self.reads, self.writes, strict=True)
        ]

    @cached_property
    def mirror(self) -> "PetriNet":
        """The net that derives the same graphs from the leaves up."""
        return PetriNet(PlainRule(rule.outputs, rule.inputs) for rule in self.rules)

    def is_join(self, rule: int) -> bool:
        return len(self.rules[rule].inputs) > 1

    def first_writers(self, rules: Iterable[int]) -> dict[str, int]:
        """Return the states that the rules can produce from nothing, each with the first to do so.

        Counts are ignored: a rule fires once each of its inputs has been written.
        """
        return forward_chain({rule: self.rules[rule] for rule in rules}).givers


def covers(marking: Mapping[str, int], need: Mapping[str, int]) -> bool:
    """Return whether a marking has at least the needed edges in every state."""
    return all(marking.get(state, 0) >= n for state, n in need.items())


@dataclass(frozen=True)
class ControlGraph:
    """Moves between phases; ``counts`` has the open edges that a phase fixes, by state."""

    net: PetriNet
    starts: frozenset[int]
    finals: frozenset[int]
    moves: tuple[Move, ...]
    counts: Mapping[int, Mapping[str, int]] = field(default_factory=dict)

    @cached_property
    def leaving(self) -> dict[int, list[Move]]:
        moves = defaultdict(list)
        for move in self.moves:
            moves[move.source].append(move)
        return moves

    @cached_property
    def rules(self) -> list[int]:
        return sorted({move.rule for move in self.moves})

    @cached_property
    def states(self) -> list[str]:
        return sorted({q for rule in self.rules for side in self.net.rules[rule] for q in side})

    @cached_property
    def phases(self) -> list[int]:
        return sorted({phase for move in self.moves for phase in (move.source, move.target)})

    @cached_property
    def mirror(self) -> "ControlGraph":
        """The same derivations, from the leaves up."""
        moves = tuple(Move(*move[::-1]) for move in self.moves)
        return ControlGraph(self.net.mirror, self.finals, self.starts, moves, self.counts)

    @cached_property
    def component(self) -> dict[int, int]:
        """A number for each phase, shared by those that lead to each other."""
        parts = strong_components((move.source, move.target) for move in self.moves)
        return {phase: number for number, part in enumerate(parts) for phase in part}

    @cached_property
    def by_first_input(self) -> dict[str | None, list[int]]:
        rules = defaultdict(list)
        for rule in self.rules:
            rules[next(iter(self.net.reads[rule]), None)].append(rule)
        return rules

    def is_on_cycle(self, move: Move) -> bool:
        return self.component[move.source] == self.component[move.target]

    def descendants(self, phases: Iterable[int]) -> set[int]:
        """Return the phases that can follow, these included."""
        queue = list(phases)
        seen = set(queue)
        for phase in queue:
            for move in self.leaving[phase]:
                if move.target not in seen:
                    seen.add(move.target)
                    queue.append(move.target)
        return seen

    def ancestors(self, phases: Iterable[int]) -> set[int]:
        return self.mirror.descendants(phases)

    def keeping(self, moves: Iterable[Move]) -> "ControlGraph":
        """Return the graph with these moves, less those that no complete path makes."""
        graph = replace(self, moves=tuple(moves))
        live = graph.descendants(graph.starts) & graph.ancestors(graph.finals)
        kept = tuple(move for move in graph.moves if live.issuperset((move.source, move.target)))
        return ControlGraph(self.net, self.starts & live, self.finals & live, kept, self.counts)

    def gain(self, potential: Potential, move: Move) -> int:
        """Return what the move adds to the potential."""
        effect, states, phases = self.net.effects[move.rule], potential.states, potential.phases
        edges = sum(count * states.get(state, 0) for state, count in effect.items())
        return edges + phases.get(move.target, 0) - phases.get(move.source, 0)

    def total_gain(self, potential: Potential) -> int:
        """Return the most that a whole derivation adds to the potential."""
        level = potential.phases.get
        return max(level(p, 0) for p in self.finals) - min(level(p, 0) for p in self.starts)


def all_derivations(net: PetriNet, roots: Roots) -> ControlGraph:
    """Return the graph that every proof starts from."""
    last = int(roots == Roots.SINGLE)
    moves = [Move(last if reads else 0, rule, last) for rule, reads in enumerate(net.reads)]
    return ControlGraph(net, frozenset([0]), frozenset([last]), ()).keeping(moves)


def rooted_above(graph: ControlGraph, needed: int) -> ControlGraph:
    """Drop the roots from which no path leads to some input of a rule; there is only one root."""
    net = graph.net
    roots = {rule for rule in graph.rules if not net.reads[rule]}
    upward = {(r, q): ((q,), net.rules[r].inputs) for r in graph.rules for q in net.writes[r]}
    for state in net.reads[needed]:
        above = forward_chain({(-1, state): ((), (state,)), **upward}).givers
        roots = {rule for rule in roots if not above.keys().isdisjoint(net.writes[rule])}
    return graph.keeping(m for m in graph.moves if net.reads[m.rule] or m.rule in roots)


def derivations_using(graph: ControlGraph, needed: int) -> ControlGraph:
    """Return the derivations that fire a given rule: odd phases come after it."""
    moves = (
        Move(2 * source + fired, rule, 2 * target + (fired or rule == needed))
        for source, rule, target in graph.moves
        for fired in (0, 1)
    )
    starts = frozenset(2 * phase for phase in graph.starts)
    finals = frozenset(2 * phase + 1 for phase in graph.finals)
    return ControlGraph(graph.net, starts, finals, ()).keeping(moves)
