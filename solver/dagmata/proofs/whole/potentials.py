"""The steps that linear programming finds: Farkas duals of the state equation.

Why each is sound is in "The steps of a certificate", docs/internals/theorems.md.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence

from dagmata.backends.cones import rounded, value_of
from dagmata.certificates.data import (
    Bound,
    Ceiling,
    Discard,
    Hubs,
    Move,
    Potential,
    Rank,
    Siphon,
    Step,
)
from dagmata.core.limits import Budget
from dagmata.core.reachability import forward_chain
from dagmata.dags.lowering.paths import is_link
from dagmata.proofs.whole.control_graph import ControlGraph

_MOST_CEILINGS = 12

_RADIUS = 1000


class Unknowns:
    """The variables of one potential, numbered from ``first`` up to ``end``."""

    def __init__(self, graph: ControlGraph, first: int = 0) -> None:
        self.graph = graph
        self.state = {state: i for i, state in enumerate(graph.states, first)}
        self.phase = {phase: i for i, phase in enumerate(graph.phases, first + len(self.state))}
        self.end = first + len(self.state) + len(self.phase)

    def gain(self, move: Move, sign: int = 1) -> dict[int, int]:
        effect = self.graph.net.effects[move.rule]
        row = {self.state[state]: sign * count for state, count in effect.items()}
        if move.source != move.target:
            row |= {self.phase[move.target]: sign, self.phase[move.source]: -sign}
        return row

    def read(self, point: Sequence[int]) -> Potential:
        return Potential(
            {state: point[i] for state, i in self.state.items() if point[i]},
            {phase: point[i] for phase, i in self.phase.items() if point[i]},
        )


def simplify(graph: ControlGraph, budget: Budget) -> tuple[list[Step], ControlGraph]:
    """Remove moves by siphons, traps and the state equation until none of them removes more."""
    steps: list[Step] = []
    while graph.moves:
        budget.spend(2 * len(graph.moves))
        found = _siphon(graph, False) or _siphon(graph, True) or _discard(graph, budget)
        if found is None:
            break
        steps.append(found[0])
        graph = graph.keeping(found[1])
    return steps, graph


def _siphon(graph: ControlGraph, backward: bool) -> tuple[Step, list[Move]] | None:
    net = graph.net.mirror if backward else graph.net
    never = set(graph.states).difference(net.first_writers(graph.rules))
    kept = [move for move in graph.moves if never.isdisjoint(net.reads[move.rule])]
    return (Siphon(tuple(sorted(never)), backward), kept) if never else None


def _discard(graph: ControlGraph, budget: Budget) -> tuple[Step, list[Move]] | None:
    unknowns = Unknowns(graph)
    deficit = unknowns.end
    ends = [{unknowns.phase[phase]: 1} for phase in graph.starts]
    ends += ({unknowns.phase[phase]: -1, deficit: -1} for phase in graph.finals)
    wanted = [{deficit: 1}, *map(unknowns.gain, graph.moves)]
    potential = unknowns.read(graph.net.cones.widest_point(deficit + 1, ends, wanted, budget))
    most = graph.total_gain(potential)
    kept = [move for move in graph.moves if graph.gain(potential, move) <= most]
    return (Discard(potential), kept) if len(kept) < len(graph.moves) else None


def rising_potential(graph: ControlGraph, budget: Budget, cycles_only: bool = False) -> Potential:
    """Return a potential that never falls, and rises with every move whose count it can limit.

    With ``cycles_only`` it need rise on cycles alone, which makes fewer levels.
    """
    unknowns = Unknowns(graph)
    spared = {move for move in graph.moves if cycles_only and not graph.is_on_cycle(move)}
    rows = [unknowns.gain(move) for move in graph.moves if move in spared]
    wanted = [unknowns.gain(move) for move in graph.moves if move not in spared]
    return unknowns.read(graph.net.cones.widest_point(unknowns.end, rows, wanted, budget))


def exclusive_potential(graph: ControlGraph, budget: Budget) -> Potential:
    """Return a potential that never falls, and that at most one move of a path raises."""
    unknowns = Unknowns(graph)
    rows = [unknowns.gain(move, -1) for move in graph.moves]
    rows += ({unknowns.phase[phase]: -1} for phase in sorted(graph.starts))
    tops = [{unknowns.phase[phase]: 1} for phase in sorted(graph.finals)]
    tops += map(unknowns.gain, graph.moves)
    direction = [0.0] * unknowns.end
    for move in filter(graph.is_on_cycle, graph.moves):
        for variable, factor in unknowns.gain(move).items():
            direction[variable] += factor
    from dagmata.backends.polytopes import Polytope

    polytope = Polytope(unknowns.end, rows + tops, [0] * len(rows) + [1] * len(tops), _RADIUS)
    potential = unknowns.read(rounded(polytope.farthest(direction, budget).tolist()))
    most = graph.total_gain(potential)
    is_stepwise = all(graph.gain(potential, move) in (0, most) for move in graph.moves)
    return potential if most >= 0 and is_stepwise else Potential({}, {})


def find_rank(graph: ControlGraph, finite: bool, budget: Budget) -> Rank | None:
    """Show that no graph has more edges than nodes (Theorem 5), or that all are small (7b)."""
    unknowns = Unknowns(graph)
    scale = unknowns.end
    rows = [
        unknowns.gain(Move(0, rule, 0), -1) | {scale: 2 - sum(map(len, graph.net.rules[rule]))}
        for rule in graph.rules
    ]
    wanted = [{scale: 1}, *rows] if finite else [{scale: 1}]
    point = graph.net.cones.widest_point(scale + 1, [] if finite else rows, wanted, budget)
    if all(value_of(row, point) > 0 for row in wanted):
        return Rank(point[scale], unknowns.read(point).states)
    return None


def find_bound(graph: ControlGraph, finite: bool, budget: Budget) -> Bound | Hubs | None:
    """Show that few edges ever wait for joins (Theorem 2) or, with ``finite``, few nodes."""
    potential = rising_potential(graph, budget)
    if finite and not all(graph.gain(potential, move) for move in graph.moves):
        return None
    if (ceilings := _ceilings(graph, potential, (), budget)) is not None:
        return Bound(potential, ceilings)
    states = _written_by_hubs(graph, potential) if graph.net.has_paths else set()
    if states and (ceilings := _ceilings(graph, potential, states, budget)) is not None:
        return Hubs(potential, ceilings, tuple(sorted(states)))
    return None


def _written_by_hubs(graph: ControlGraph, potential: Potential) -> set[str]:
    """Return the states that are written only by a gaining move, or later on the same path."""
    free = {m.rule: graph.net.rules[m.rule] for m in graph.moves if not graph.gain(potential, m)}
    paths = {r: (list(filter(is_link, inputs)), outputs) for r, (inputs, outputs) in free.items()}
    return set(graph.states).difference(forward_chain(paths).givers)


def _ceilings(
    graph: ControlGraph, potential: Potential, of_hubs: Collection[str], budget: Budget
) -> tuple[Ceiling, ...] | None:
    """Bound each state wherever any number of joins may still read it."""
    budget.spend(len(graph.moves) * (50 + len(graph.states)) // 200)
    needs = defaultdict(set)
    for state, phases in _joined_later(graph, potential, of_hubs).items():
        for phase in phases:
            if state not in graph.counts.get(phase, ()):
                needs[phase].add(state)
    ceilings: list[Ceiling] = []
    phases = set(needs)
    while needs:
        wanted = set().union(*(needs[phase] for phase in phases))
        ceiling = _ceiling(graph, phases, wanted, budget)
        ceilings.append(ceiling)
        for phase in phases:
            needs[phase] = {state for state in needs[phase] if not _height(ceiling, state)}
            if not needs[phase]:
                del needs[phase]
        if needs:
            # One ceiling for all phases has failed, so each component gets its own.
            parts = {graph.component[phase] for phase in needs}
            had_its_own = len({graph.component[phase] for phase in phases}) == 1
            if (had_its_own and phases & needs.keys()) or len(parts) > _MOST_CEILINGS:
                return None
            phases = {phase for phase in needs if graph.component[phase] == min(parts)}
    return tuple(ceilings)


def _joined_later(
    graph: ControlGraph, potential: Potential, of_hubs: Collection[str] = ()
) -> dict[str, set[int]]:
    """Return, for each state, the phases after which any number of joins may read it."""
    sources = defaultdict(set)
    for move in graph.moves:
        inputs = graph.net.rules[move.rule].inputs
        waiting = [state for state in inputs if state not in of_hubs]
        is_hub = any(is_link(state) for state in inputs if state in of_hubs)
        if len(waiting) > 1 and not is_hub and not graph.gain(potential, move):
            for state in waiting:
                sources[state].add(move.source)
    return {state: graph.ancestors(phases) for state, phases in sources.items()}


def _ceiling(graph: ControlGraph, phases: set[int], states: set[str], budget: Budget) -> Ceiling:
    before = Unknowns(graph)
    after = Unknowns(graph, before.end)
    early, late = graph.ancestors(phases), graph.descendants(phases)
    rows = [before.gain(move, -1) for move in graph.moves if move.target in early]
    rows += (after.gain(move) for move in graph.moves if move.source in late)
    heights = {state: {before.state[state]: 1, after.state[state]: 1} for state in graph.states}
    rows += (row for state, row in heights.items() if state not in states)
    point = graph.net.cones.widest_point(
        after.end, rows, [heights[state] for state in sorted(states)], budget
    )
    return Ceiling(tuple(sorted(phases)), before.read(point), after.read(point))


def _height(ceiling: Ceiling, state: str) -> int:
    return ceiling.before.states.get(state, 0) + ceiling.after.states.get(state, 0)


def waiting_limit(graph: ControlGraph, bound: Bound) -> int:
    """Return a number that the edges of a frontier which enter joins never exceed."""
    net, potential = graph.net, bound.potential
    most = graph.total_gain(potential)
    gains = ((move.rule, graph.gain(potential, move)) for move in graph.moves)
    rare = (most * len(net.rules[r].inputs) // gain for r, gain in gains if gain and net.is_join(r))
    open_edges: dict[int, int] = defaultdict(int)
    for state, phases in _joined_later(graph, potential).items():
        for phase in phases:
            known = graph.counts.get(phase, {})
            limits = (
                _room(graph, ceiling, phase) // height
                for ceiling in bound.ceilings
                if phase in ceiling.phases and (height := _height(ceiling, state))
            )
            open_edges[phase] += known[state] if state in known else max(0, min(limits))
    return max(rare, default=0) + max(open_edges.values(), default=0)


def _room(graph: ControlGraph, ceiling: Ceiling, phase: int) -> int:
    before, after = ceiling.before.phases.get, ceiling.after.phases.get
    first = max(before(start, 0) for start in graph.starts)
    last = max(after(final, 0) for final in graph.finals)
    return first - before(phase, 0) + last - after(phase, 0)
