"""Searches for witnesses with one root, and for planar derivations.

Each is a generator that yields None now and then, so that it can take turns with others.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain, count, islice
from random import Random
from typing import TypeVar

from dagmata.backends.smt import SmtSolver
from dagmata.certificates.data import FiringSequence, PlanarDerivation, Pump
from dagmata.core.limits import Budget
from dagmata.dags.automaton import Roots
from dagmata.dags.lowering.paths import PlainRule
from dagmata.proofs.whole.control_graph import FAR, ControlGraph, PetriNet, covers
from dagmata.proofs.whole.flows import Counts, StateEquation
from dagmata_encodings import pumps

Place = TypeVar("Place", bound=Hashable)
Action = TypeVar("Action")
Edges = dict[str, int]
States = tuple[str, ...]
Progress = tuple[int, tuple[tuple[str, int], ...]]
"""How many passages have fired, and the open edges."""

MOST_FRONTIERS = 1_000_000
"""The most frontiers that one search keeps in memory."""
MOST_NODES = 20_000
"""The largest graph that is spelled out from a solver's counts."""

_MOST_SOLVER_RULES = 300
_PASSAGE = -1


def _best_first(
    successors: Callable[[Place], Iterable[tuple[Action, Place, float]]],
    start: Place,
    goal: Place,
    budget: Budget,
) -> Iterator[list[Action] | None]:
    """Yield a path of one action or more to the goal, by weighted A*.

    Each successor comes with an estimate of its distance from the goal.
    """
    came_from: dict[Place, tuple[Place, Action] | None] = {start: None}
    order = count()
    queue = [(0.0, next(order), 0, start)]
    work = 0
    while queue and len(came_from) < MOST_FRONTIERS:
        _, _, length, place = heapq.heappop(queue)
        for action, following, distance in successors(place):
            if following == goal:
                path = [action]
                while link := came_from[place]:
                    place, action = link
                    path.append(action)
                yield path[::-1]
                return
            if following not in came_from:
                came_from[following] = place, action
                heapq.heappush(queue, (length / 2 + distance, next(order), length + 1, following))
            work += 1
            if work % 512 == 0:
                budget.spend(512)
                yield None


def _noisy(costs: dict[str, float], seed: int) -> dict[str, float]:
    noise = Random(seed).uniform
    return {state: cost * noise(0.5, 1.5) for state, cost in costs.items()} if seed else costs


def explore(
    graph: ControlGraph, passages: Sequence[Sequence[int]], seed: int, budget: Budget
) -> Iterator[list[tuple[PlainRule, ...]] | None]:
    """Search the frontiers for a single-rooted derivation that fires each passage in turn.

    It is yielded in parts: what comes before the first passage, that passage, and so on.
    """
    net, by_first = graph.net, graph.by_first_input
    closing, opening = (_noisy(side.closing_costs, seed) for side in (graph, graph.mirror))
    needs, effects = zip(*(_summary(net, passage) for passage in passages), ({}, {}), strict=True)

    def advance(stage: int, edges: Edges, effect: Edges) -> tuple[Progress, float]:
        after = edges | {state: edges.get(state, 0) + n for state, n in effect.items()}
        need = needs[stage]
        lacking = sum(opening[q] * max(0, n - after.get(q, 0)) for q, n in need.items())
        spare = sum(closing[q] * max(0, n - need.get(q, 0)) for q, n in after.items())
        distance = FAR * (len(passages) - stage) + (2 * lacking + spare / 2 if need else spare)
        return (stage, tuple(sorted(item for item in after.items() if item[1]))), distance

    def successors(place: Progress) -> Iterator[tuple[int, Progress, float]]:
        stage, edges = place[0], dict(place[1])
        budget.spend(1 + sum(len(by_first[state]) for state in edges) // 12)
        if stage and not edges:
            return
        fits = stage < len(passages) and covers(edges, needs[stage])
        if fits and bool(edges) == bool(net.reads[passages[stage][0]]):
            yield _PASSAGE, *advance(stage + 1, edges, effects[stage])
        for first in edges or [None]:
            for rule in by_first[first]:
                if covers(edges, net.reads[rule]):
                    yield rule, *advance(stage, edges, net.effects[rule])

    start: Progress = 0, ()
    for path in _best_first(successors, start, (len(passages), ()), budget):
        parts: list[list[int]] = [[]]
        for rule in path or ():
            if rule == _PASSAGE:
                parts += [list(passages[len(parts) // 2]), []]
            else:
                parts[-1].append(rule)
        yield None if path is None else [tuple(net.rules[rule] for rule in part) for part in parts]


def _summary(net: PetriNet, rules: Sequence[int]) -> tuple[Edges, Edges]:
    """Return the least frontier from which the rules fire in order, and their effect."""
    need: Edges = {}
    effect: Counter[str] = Counter()
    for rule in rules:
        for state, n in net.reads[rule].items():
            if n - effect[state] > need.get(state, 0):
                need[state] = n - effect[state]
        effect.update(net.effects[rule])
    return need, dict(effect)


def explore_runs(
    graph: ControlGraph, using: int | None, budget: Budget
) -> Iterator[FiringSequence | None]:
    """Look for an accepted graph with one root, and with a given rule if there is one."""
    for seed in count():
        search = explore(graph, [] if using is None else [[using]], seed, budget)
        for parts in islice(search, 20 << seed):
            yield None if parts is None else FiringSequence(tuple(chain(*parts)))
        if next(search, False) is False:
            return


def explore_pumps(graph: ControlGraph, growth: bool, budget: Budget) -> Iterator[Pump | None]:
    """Take loops from the state equation, and look for a derivation that has room for them."""
    for seed in count():
        equation = StateEquation(graph, budget, seed)
        for loops in equation.piling_loops() if growth else equation.balanced_loop():
            yield None
            if loops and sum(sum(loop.values()) for loop in loops) <= MOST_NODES:
                search = explore(graph, _thrifty_orders(graph.net, loops, budget), seed, budget)
                for parts in islice(search, 8 + 4 * seed):
                    yield None if parts is None else _marked(parts, growth)
                break
        yield None


def _thrifty_orders(net: PetriNet, loops: list[Counts], budget: Budget) -> list[list[int]]:
    """Order each loop so that it borrows few edges from the rest of the derivation."""
    edges: Edges = defaultdict(int)

    def borrowed(rule: int) -> int:
        return sum(max(0, n - edges[state]) for state, n in net.reads[rule].items())

    orders: list[list[int]] = []
    for counts in loops:
        budget.spend(sum(counts.values()) * len(counts) // 8)
        left = dict(counts)
        orders.append([])
        while ranked := [(borrowed(r), -n / counts[r], r) for r, n in left.items() if n]:
            rule = min(ranked)[2]
            left[rule] -= 1
            orders[-1].append(rule)
            for state, n in net.reads[rule].items():
                edges[state] = max(0, edges[state] - n)
            for state, n in net.writes[rule].items():
                edges[state] += n
    return orders


def rewrite(
    rules: Sequence[PlainRule], roots: Roots, budget: Budget
) -> Iterator[PlanarDerivation | None]:
    """Look for a planar derivation, among short frontiers first."""
    by_first = defaultdict(list)
    for rule in rules:
        by_first[rule.inputs[:1]].append(rule)

    def successors(row: States) -> Iterator[tuple[tuple[PlainRule, int], States, int]]:
        for start in range(len(row) + 1):
            options = by_first[row[start : start + 1]] if start < len(row) else []
            for rule in options + (by_first[()] if roots == Roots.MULTI or not row else []):
                end = start + len(rule.inputs)
                if row[start:end] == rule.inputs:
                    after = row[:start] + rule.outputs + row[end:]
                    yield (rule, start), after, len(after)

    empty: States = ()
    for path in _best_first(successors, empty, empty, budget):
        yield None if path is None else PlanarDerivation(tuple(path))


def solve_runs(
    graph: ControlGraph, using: int | None, budget: Budget
) -> Iterator[FiringSequence | None]:
    """Have z3 look for an accepted graph with one root, and with a given rule if there is one."""
    for attempt in count() if len(graph.rules) <= _MOST_SOLVER_RULES else ():
        problem = _problem(graph, 0, 4 << min(attempt // 2, 5))
        demand = "" if using is None else pumps.uses(problem, [graph.rules.index(using)])
        parts = _solve(graph, problem, demand, attempt, budget)
        yield None if parts is None else FiringSequence(parts[0])


def solve_pumps(graph: ControlGraph, growth: bool, budget: Budget) -> Iterator[Pump | None]:
    """Have z3 look for loops that can be repeated; with ``growth``, for factorial ones."""
    for attempt in count() if len(graph.rules) <= _MOST_SOLVER_RULES else ():
        problem = _problem(graph, *_shape(attempt))
        demand = (pumps.piles_up if growth else pumps.repeats)(problem)
        parts = _solve(graph, problem, demand, attempt, budget)
        yield None if parts is None else _marked(parts, growth)


def _shape(attempt: int) -> tuple[int, int]:
    """Return a number of loops and a depth; every shape is in time contained in one of these."""
    early = [(2, 2), (2, 4), (3, 3), (2, 7), (4, 3), (3, 6)]
    if attempt < len(early):
        return early[attempt]
    return (2, 2 * attempt) if attempt % 2 else (attempt // 2, attempt // 2 + 2)


def _problem(graph: ControlGraph, loops: int, depth: int) -> pumps.PumpProblem:
    number = {state: index for index, state in enumerate(graph.states)}
    inputs, outputs = (
        [{number[state]: n for state, n in side[rule].items()} for rule in graph.rules]
        for side in (graph.net.reads, graph.net.writes)
    )
    return pumps.PumpProblem(inputs, outputs, loops, depth)


def _solve(
    graph: ControlGraph, problem: pumps.PumpProblem, demand: str, attempt: int, budget: Budget
) -> list[tuple[PlainRule, ...]] | None:
    """Return a derivation if z3 finds one in its turn, made as small as a little more allows."""
    script = pumps.derivation(problem) + demand + pumps.at_most(problem, MOST_NODES)
    budget.spend(300 + len(script) // 40)
    solver, parts = SmtSolver(script, "QF_LIA"), None
    with budget.attempt(15_000 * 1.4 ** min(attempt, 30)) as turn:
        while solver.check(turn):
            if parts is None:
                turn = budget.part(5000 + turn.spent)
            parts = pumps.decode_parts(problem, solver.values())
            turn.spend(len(script) // 50)
            size = sum(map(len, parts))
            solver.add(pumps.at_most(problem, size // 2 if size > 40 else size - 1))
    rules = [graph.net.rules[rule] for rule in graph.rules]
    return [tuple(rules[index] for index in part) for part in parts] if parts else None


def _marked(found: list[tuple[PlainRule, ...]], growth: bool) -> Pump:
    """Drop the empty loops and, for ``growth``, name a state that piles up."""
    parts = found[:1]
    for loop, rest in zip(found[1::2], found[2::2], strict=True):
        parts[-1:] = [parts[-1], loop, rest] if loop else [parts[-1] + rest]
    surplus: Counter[str] = Counter()
    for mark, loop in enumerate(parts[1::2] if growth else (), 1):
        for rule in loop:
            surplus.update(rule.outputs)
            surplus.subtract(rule.inputs)
        joins = (rule for later in parts[2 * mark + 1 :: 2] for rule in later if rule.inputs[1:])
        if piling := [state for rule in joins for state in rule.inputs if surplus[state] > 0]:
            return Pump(tuple(parts), piling[0], mark)
    return Pump(tuple(parts))
