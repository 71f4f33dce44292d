"""Steps that add phases, for what the state equation cannot see: order, parity and whole counts.

Each returns nothing unless it gains some knowledge within the limit on moves.
"""

import heapq
import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import count
from operator import le
from typing import NamedTuple, TypeVar

from dagmata.certificates.data import Branch, Move, Observe, Potential, Step, Track
from dagmata.core.limits import Budget
from dagmata.proofs.whole.control_graph import ControlGraph
from dagmata.proofs.whole.potentials import exclusive_potential, rising_potential, simplify

Note = TypeVar("Note", bound=Hashable)
Marking = tuple[float, ...]

_MOST_LATTICE_STATES = 80
_FEW_PHASES = 4
_COVER_STEPS_PER_MOVE = 30


class Refinement(NamedTuple):
    """A step, the cases that it leaves (the last is handled first), and whether a move has gone."""

    step: Step
    cases: list[ControlGraph]
    prunes: bool = False


def refine(graph: ControlGraph, limit: int, has_goals: bool, budget: Budget) -> Refinement | None:
    """Return the first refinement that helps, trying those that remove moves first.

    Only emptiness ``has_goals``: in a language that has graphs, the choices are too many to part.
    """
    if found := _remainders(graph, limit, budget):
        return found
    # Alternative roots and goals blur the state equation, so they are told apart while few.
    is_early = len(graph.phases) <= _FEW_PHASES and not any(graph.counts.values())
    if is_early and (found := _branch(graph, budget)):
        return found
    if has_goals and len(graph.phases) <= 2 and (found := _alternatives(graph, limit, budget)):
        return found
    # Levels are few, and each rule that they remove shrinks the Karp-Miller graphs that follow.
    levels = _levels(graph, limit, budget)
    if levels and len(levels.cases[0].rules) < len(graph.rules):
        return levels
    informative = None
    for backward in (False, True):
        tracked = track(graph, backward, limit, budget)
        if tracked and tracked.prunes:
            return tracked
        informative = informative or tracked
    if is_early and (found := _cover(graph, limit, budget)):
        return found
    if not (informative or any(graph.counts.values())):
        informative = track(graph, False, 4 * limit, budget, coarse=True)
        if informative and informative.prunes:
            return informative
    if informative and not graph.counts:
        return informative
    found = levels or _branch(graph, budget) or informative
    return found if found or is_early else _cover(graph, limit, budget)


def _cover(graph: ControlGraph, limit: int, budget: Budget) -> Refinement | None:
    from dagmata.proofs.whole.coverability import find_cover

    for backward in (False, True):
        if found := find_cover(graph, backward, _COVER_STEPS_PER_MOVE * limit, budget):
            return Refinement(found[0], [graph.keeping(found[1])], True)
    return None


def _unfold(
    graph: ControlGraph,
    first: Callable[[int], Note],
    advance: Callable[[Note, Move, Iterator[tuple[int, Note]]], Note | None],
    limit: int,
    budget: Budget,
) -> tuple[list[tuple[int, Note]], tuple[Move, ...]] | None:
    """Pair phases with notes, breadth first; ``advance`` also sees the path so far, backward."""
    phases = [(start, first(start)) for start in sorted(graph.starts)]
    number = {phase: index for index, phase in enumerate(phases)}
    parents = [-1] * len(phases)

    def path(index: int) -> Iterator[tuple[int, Note]]:
        length = 0
        while index >= 0:
            yield phases[index]
            index, length = parents[index], length + 1
        budget.spend(length // 32 + len(graph.states) // 16)

    moves = []
    for index, (old, note) in enumerate(phases):
        budget.spend(1 + len(graph.leaving[old]) // 5)
        for move in graph.leaving[old]:
            if (following := advance(note, move, path(index))) is not None:
                phase = move.target, following
                if number.setdefault(phase, len(phases)) == len(phases):
                    phases.append(phase)
                    parents.append(index)
                moves.append(Move(index, move.rule, number[phase]))
        if len(moves) > limit:
            return None
    return phases, tuple(moves)


def _unfold_coarsely(
    graph: ControlGraph,
    first: Callable[[int], Marking],
    advance: Callable[[Marking, Move, Iterator[tuple[int, Marking]]], Marking | None],
    limit: int,
    budget: Budget,
) -> tuple[list[tuple[int, Marking]], tuple[Move, ...]] | None:
    """Do as `_unfold`, largest markings first, and let one that forgets more stand for another."""
    phases = [(start, first(start)) for start in sorted(graph.starts)]
    paths, moves, order = [[phase] for phase in phases], list[Move](), count()
    number = {phase: index for index, phase in enumerate(phases)}
    forgotten: dict[frozenset[int], None] = {frozenset(): None}
    queue: list[tuple[int, float, int, int, Move, Marking]] = []
    for index, (old, now) in enumerate(phases):
        for move in graph.leaving[old]:
            if (then := advance(now, move, iter(paths[index]))) is not None:
                budget.spend(2 + len(paths[index]) // 8 + len(forgotten) // 4)
                lateness = len(paths[index]) / 2 - sum(n for n in then if n != math.inf)
                heapq.heappush(
                    queue, (-then.count(math.inf), lateness, next(order), index, move, then)
                )
        if len(moves) + len(queue) > limit:
            return None
        while queue and len(phases) == index + 1:
            *_, source, move, then = heapq.heappop(queue)
            vaguer = (
                (move.target, tuple(math.inf if i in some else n for i, n in enumerate(then)))
                for some in reversed(forgotten)
            )
            phase = next((phase for phase in vaguer if phase in number), (move.target, then))
            if number.setdefault(phase, len(phases)) == len(phases):
                phases.append(phase)
                paths.append([phase, *paths[source]])
                forgotten[frozenset(i for i, n in enumerate(then) if n == math.inf)] = None
            moves.append(Move(source, move.rule, number[phase]))
    return phases, tuple(moves)


def _refined(graph: ControlGraph, step: Track | Observe, at_rest: Sequence[bool]) -> Refinement:
    """Return the case of a step's new phases, given which of them fit the empty frontier."""
    olds = [old for old, _ in step.phases]
    finals = frozenset(new for new, old in enumerate(olds) if old in graph.finals and at_rest[new])
    known = {new: graph.counts.get(old, {}) for new, old in enumerate(olds)}
    if isinstance(step, Track):
        known = {new: {**known[new], **counts} for new, (_, counts) in enumerate(step.phases)}
    starts = frozenset(range(len(graph.starts)))
    finer = ControlGraph(graph.net, starts, finals, (), known).keeping(step.moves)
    survivors = {(olds[source], rule, olds[target]) for source, rule, target in finer.moves}
    return Refinement(step, [finer], len(survivors) < len(set(graph.moves)))


def track(
    whole: ControlGraph, backward: bool, limit: int, budget: Budget, coarse: bool = False
) -> Refinement | None:
    """Build the Karp-Miller graph, in which a count that a loop can raise is forgotten.

    A ``coarse`` one knows less, but is often smaller by far.
    """
    graph = whole.mirror if backward else whole
    states = graph.states

    @cache
    def vectors(rule: int) -> list[list[int]]:
        return [
            [side[rule].get(q, 0) for q in states] for side in (graph.net.reads, graph.net.effects)
        ]

    def advance(now: Marking, move: Move, path: Iterator[tuple[int, Marking]]) -> Marking | None:
        needs, effect = vectors(move.rule)
        if not all(map(le, needs, now)):
            return None
        then = tuple(a + b for a, b in zip(now, effect, strict=True))
        for phase, earlier in path:
            if phase == move.target and all(map(le, earlier, then)):
                then = tuple(b if a == b else math.inf for a, b in zip(earlier, then, strict=True))
        return then

    empty: Marking = (0,) * len(states)
    unfold = _unfold_coarsely if coarse else _unfold
    unfolded = unfold(graph, lambda start: empty, advance, limit, budget)
    if unfolded is None:
        return None
    markings, moves = unfolded
    phases = tuple(
        (old, {state: int(n) for state, n in zip(states, marking, strict=True) if n != math.inf})
        for old, marking in markings
    )
    at_rest = [not any(counts.values()) for _, counts in phases]
    step, [finer], prunes = _refined(graph, Track(backward, phases, moves), at_rest)
    live = (phases[new] for new in finer.phases)
    if not (prunes or any(counts.keys() - graph.counts.get(old, {}) for old, counts in live)):
        return None
    return Refinement(step, [replace(finer.mirror, net=whole.net) if backward else finer], prunes)


def _observe(
    graph: ControlGraph, potential: Potential, modulus: int, limit: int, budget: Budget
) -> Refinement | None:
    gains = {move: graph.gain(potential, move) for move in graph.moves}
    last = max(potential.phases.get(phase, 0) for phase in graph.finals)

    def resting(phase: int) -> int:
        value = potential.phases.get(phase, 0)
        return value % modulus if modulus else value

    def advance(value: int, move: Move, path: object) -> int | None:
        value += gains[move]
        return value % modulus if modulus else value if value <= last else None

    unfolded = _unfold(graph, resting, advance, limit, budget)
    if unfolded is None:
        return None
    phases, moves = unfolded
    at_rest = [value == resting(old) for old, value in phases]
    return _refined(graph, Observe(potential, modulus, tuple(phases), moves), at_rest)


def _levels(graph: ControlGraph, limit: int, budget: Budget) -> Refinement | None:
    """Unroll the cycles that can be taken only so often."""
    potential = rising_potential(graph, budget, cycles_only=True)
    if not any(graph.is_on_cycle(move) and graph.gain(potential, move) for move in graph.moves):
        return None
    return _observe(graph, potential, 0, limit, budget)


def _alternatives(graph: ControlGraph, limit: int, budget: Budget) -> Refinement | None:
    """Take rules that exclude each other off their cycles, so that `_branch` can part them.

    That copies the other moves, so it is done only if choosing one of them rules out more.
    """
    potential = exclusive_potential(graph, budget)
    gaining = (m for m in graph.moves if graph.is_on_cycle(m) and graph.gain(potential, m))
    options = list(dict.fromkeys(move.rule for move in gaining))
    for chosen in (options[0], options[-1]) if len(options) > 1 else ():
        others = set(options) - {chosen}
        alone = graph.keeping(move for move in graph.moves if move.rule not in others)
        if len(simplify(alone, budget)[1].rules) < len(alone.rules):
            return _observe(graph, potential, 0, limit, budget)
    return None


def _remainders(graph: ControlGraph, limit: int, budget: Budget) -> Refinement | None:
    """Follow a remainder that no cycle changes, such as the parity of the open edges."""
    if len(graph.states) > _MOST_LATTICE_STATES:
        return None
    budget.spend(len(graph.moves) * (8 + len(graph.states)) // 50)
    for numbers, modulus in _torsion(_cycle_effects(graph), len(graph.states), budget):
        states = {q: n % modulus for q, n in zip(graph.states, numbers, strict=True) if n % modulus}
        observed = _observe(graph, Potential(states, {}), modulus, limit, budget)
        if observed and observed.prunes:
            return observed
    return None


def _cycle_effects(graph: ControlGraph) -> list[list[int]]:
    """Return vectors that span, over the integers, the effects of all cycles."""
    offsets: dict[int, list[int]] = {}
    effects = set()
    for first in graph.phases:
        queue = [] if first in offsets else [first]
        offsets.setdefault(first, [0] * len(graph.states))
        for phase in queue:
            for move in filter(graph.is_on_cycle, graph.leaving[phase]):
                effect = graph.net.effects[move.rule]
                then = [
                    n + effect.get(q, 0) for q, n in zip(graph.states, offsets[phase], strict=True)
                ]
                if move.target not in offsets:
                    offsets[move.target] = then
                    queue.append(move.target)
                effects.add(tuple(a - b for a, b in zip(then, offsets[move.target], strict=True)))
    return list(map(list, sorted(effects)))


def _torsion(rows: list[list[int]], size: int, budget: Budget) -> Iterator[tuple[list[int], int]]:
    """Diagonalise the rows, yielding each vector whose product with all is a multiple of m > 1."""
    # The column operations act on these rows too, which so record them.
    record = [[int(i == j) for j in range(size)] for i in range(size)]
    while rows := [row for row in rows if any(row)]:
        budget.spend(1 + len(rows) * size // 30)
        _, i, j = min((abs(a), i, j) for i, row in enumerate(rows) for j, a in enumerate(row) if a)
        pivot = rows.pop(i)
        for row in rows:
            if factor := row[j] // pivot[j]:
                row[:] = [a - factor * b for a, b in zip(row, pivot, strict=True)]
        for column in range(size):
            if column != j and (factor := pivot[column] // pivot[j]):
                for row in (pivot, *rows, *record):
                    row[column] -= factor * row[j]
        if any(row[j] for row in rows) or sum(map(bool, pivot)) > 1:
            rows.append(pivot)
        elif abs(pivot[j]) > 1:
            yield [row[j] for row in record], abs(pivot[j])


def _branch(graph: ControlGraph, budget: Budget) -> Refinement | None:
    """Separate two ways through the components, so that each gets potentials of its own."""
    for move in graph.moves:
        if not graph.is_on_cycle(move):
            budget.spend(len(graph.moves) // 3)
            early, late = graph.ancestors([move.source]), graph.descendants([move.target])
            ends = replace(graph, starts=graph.starts & early, finals=graph.finals & late)
            making = ends.keeping(
                m for m in graph.moves if m == move or m.target in early or m.source in late
            )
            avoiding = graph.keeping(other for other in graph.moves if other != move)
            sizes = [(len(g.moves), len(g.starts), len(g.finals)) for g in (making, graph)]
            if sizes[0] != sizes[1]:
                return Refinement(Branch(move), [avoiding, making])
    return None
