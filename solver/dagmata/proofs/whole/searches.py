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
from dagmata.proofs.whole.control_graph import ControlGraph, PetriNet, covers
from dagmata.proofs.whole.flows import Counts, StateEquation
from dagmata.proofs.whole.potentials import simplify
from dagmata.proofs.whole.refinements import track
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
_MOST_TRACKED = 4000
_PASSAGE = -1
_TURN = 1000
"""The steps after which a search lets others have a turn."""
_CANDIDATES, _ORDERS = 3, 6
"""Of so many solutions, each in so many orders, the loops that borrow least are tried."""


def _best_first(
    actions: Callable[[Place], Iterable[tuple[Action, float]]],
    follow: Callable[[Place, Action], Place],
    start: Place,
    goal: Place,
    budget: Budget,
) -> Iterator[list[Action] | None]:
    """Yield a path of one action or more to the goal, by weighted A*.

    Each action comes with an estimate of the distance that it leaves. Most are never taken, so the
    place that one leads to is made only when its turn comes.
    """
    came_from: dict[Place, tuple[Place, Action]] = {}
    order = count()
    queue: list[tuple[float, int, int, Place, Action]] = []
    place, length, pause = start, 0, budget.spent
    while len(queue) + len(came_from) < MOST_FRONTIERS:
        for action, distance in actions(place):
            heapq.heappush(queue, (length / 2 + distance, -next(order), length + 1, place, action))
        while place == start or place in came_from:
            if not queue:
                return
            budget.spend()
            _, _, length, before, action = heapq.heappop(queue)
            if (place := follow(before, action)) == goal:
                path = [action]
                while before != start:
                    before, action = came_from[before]
                    path.append(action)
                yield path[::-1]
                return
        came_from[place] = before, action
        if budget.spent > pause + _TURN:
            yield None
            pause = budget.spent


def explore(
    graph: ControlGraph, sequences: Sequence[Sequence[int]], seed: int, budget: Budget
) -> Iterator[list[tuple[PlainRule, ...]] | None]:
    """Search the frontiers for a single-rooted derivation that fires each sequence in turn.

    It is yielded in parts: what comes before the first sequence, that sequence, and so on.
    """
    from dagmata.proofs.whole.distances import Distances, Passage

    net, by_first = graph.net, graph.by_first_input
    passages = [Passage(rules, *_summary(net, rules)) for rules in sequences]
    distances = Distances(graph, passages, seed, budget)

    def actions(place: Progress) -> Iterator[tuple[int, float]]:
        stage, edges = place[0], dict(place[1])
        if stage and not edges:
            return
        options = [rule for first in edges or [None] for rule in by_first[first]]
        rules = [rule for rule in options if covers(edges, net.reads[rule])]
        budget.spend(1 + len(options) // 12 + len(rules) // 8)
        here, *after = distances.after(stage, edges, rules)
        yield from zip(rules, after, strict=True)
        fits = stage < len(passages) and covers(edges, passages[stage].need)
        if fits and bool(edges) == bool(passages[stage].need):
            yield _PASSAGE, here - 1

    def follow(place: Progress, rule: int) -> Progress:
        stage, edges = place[0], dict(place[1])
        for state, n in (passages[stage].effect if rule == _PASSAGE else net.effects[rule]).items():
            edges[state] = edges.get(state, 0) + n
        return stage + (rule == _PASSAGE), tuple(sorted(item for item in edges.items() if item[1]))

    start: Progress = 0, ()
    for path in _best_first(actions, follow, start, (len(passages), ()), budget):
        parts: list[list[int]] = [[]]
        for rule in path or ():
            if rule == _PASSAGE:
                parts += [list(sequences[len(parts) // 2]), []]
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
        for parts in islice(search, 10 << seed if seed else 1):
            yield None if parts is None else FiringSequence(tuple(chain(*parts)))
        if next(search, False) is False:
            return


def explore_pumps(graph: ControlGraph, growth: bool, budget: Budget) -> Iterator[Pump | None]:
    """Take loops from the state equation, and look for a derivation that has room for them.

    Loops that found no room make their rules dearer, so the next ones differ.
    """
    tried: Counter[int] = Counter()
    with_loops: list[ControlGraph] = []
    for seed, part in enumerate(chain((graph, graph), _by_root(graph, budget), with_loops)):
        equation, random = StateEquation(part, budget, seed), Random(seed)
        for rule in part.rules:
            equation.costs[rule] *= 1 + 1.5 * tried[rule]
        found = []
        for loops in equation.piling_loops() if growth else equation.balanced_loop():
            yield None
            found += [loops] if loops else []
            if len(found) == (_CANDIDATES if seed > 1 else 1):
                break
        with_loops += [part] if found and seed > 1 else []
        small = [loops for loops in found if sum(sum(c.values()) for c in loops) <= MOST_NODES]
        orders = [_thrifty_order(graph.net, loops, random, budget) for loops in small * _ORDERS]
        if orders:
            _, loops_in_order = min(orders)
            tried.update(set(chain(*loops_in_order)))
            search = explore(graph, loops_in_order, seed, budget)
            for parts in islice(search, 8 + seed if seed else 1):
                yield None if parts is None else _marked(parts, growth)


def _by_root(graph: ControlGraph, budget: Budget) -> Iterator[ControlGraph]:
    """Yield what each root can use: loops must suit one root."""
    inner = [move for move in graph.moves if graph.net.reads[move.rule]]
    for root in (move for move in graph.moves if not graph.net.reads[move.rule]):
        _, part = simplify(graph.keeping([root, *inner]), budget)
        if part.moves and (found := track(part, False, _MOST_TRACKED, budget, coarse=True)):
            alive = set(found.cases[0].rules)
            _, part = simplify(part.keeping(m for m in part.moves if m.rule in alive), budget)
        if part.moves:
            yield part


def _thrifty_order(
    net: PetriNet, loops: list[Counts], random: Random, budget: Budget
) -> tuple[int, list[list[int]]]:
    """Order each loop so that it borrows few edges from the rest; return how many, too."""
    edges: Edges = defaultdict(int)

    def borrowed(rule: int) -> int:
        return sum(max(0, n - edges[state]) for state, n in net.reads[rule].items())

    orders: list[list[int]] = []
    debt = 0
    for counts in loops:
        budget.spend(sum(counts.values()) * len(counts) // 8)
        left = dict(counts)
        orders.append([])
        while urgency := {r: random.uniform(0, 1.5) * n / counts[r] for r, n in left.items() if n}:
            rule = min(urgency, key=lambda r: borrowed(r) - urgency[r])
            debt += borrowed(rule)
            left[rule] -= 1
            orders[-1].append(rule)
            for state, n in net.reads[rule].items():
                edges[state] = max(0, edges[state] - n)
            for state, n in net.writes[rule].items():
                edges[state] += n
    return debt, orders


def rewrite(
    rules: Sequence[PlainRule], roots: Roots, budget: Budget
) -> Iterator[PlanarDerivation | None]:
    """Look for a planar derivation, among short frontiers first."""
    by_first = defaultdict(list)
    for rule in rules:
        by_first[rule.inputs[:1]].append(rule)

    def actions(row: States) -> Iterator[tuple[tuple[PlainRule, int], int]]:
        for start in range(len(row) + 1):
            options = by_first[row[start : start + 1]] if start < len(row) else []
            options = options + (by_first[()] if roots == Roots.MULTI or not row else [])
            budget.spend(1 + len(options) // 8)
            for rule in options:
                if row[start : start + len(rule.inputs)] == rule.inputs:
                    yield (rule, start), len(row) - len(rule.inputs) + len(rule.outputs)

    def follow(row: States, action: tuple[PlainRule, int]) -> States:
        (inputs, outputs), start = action
        return row[:start] + outputs + row[start + len(inputs) :]

    empty: States = ()
    for path in _best_first(actions, follow, empty, empty, budget):
        yield None if path is None else PlanarDerivation(tuple(path))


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
