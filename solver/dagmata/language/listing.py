"""The graphs of one size: depth first and lazily, or level by level with their weights."""

from collections import Counter
from collections.abc import Hashable, Iterator
from math import factorial, prod
from typing import NamedTuple

from dagmata.deadline import Deadline
from dagmata.language.frontier import Frontiers
from dagmata.language.limits import Limits
from dagmata.language.partial import Builder, Classes, Partial
from dagmata.language.polynomial import Monomial, Polynomial, Rational
from dagmata.language.rules import Rules

_PARTIALS_PER_GRAPH = 5


class Listed(NamedTuple):
    """A graph, and its weight as a polynomial in the weights of the rules."""

    graph: Partial
    weight: Polynomial


def walk(
    frontiers: Frontiers, nodes: int, may_repeat: bool, deadline: Deadline
) -> Iterator[Partial]:
    """Yield each graph of the size once. Unless derivations ``may_repeat`` one, keep no record."""
    builder = Builder(frontiers.rules)
    seen = Classes(builder)

    def children(partial: Partial) -> Iterator[tuple[Partial, int]]:
        deadline.check()
        left = nodes - len(partial.rules)
        moves = frontiers.onward(partial.frontier, left, len(partial.parts), deadline)
        return builder.children(partial, moves)

    stack = [children(Partial())]
    while stack:
        for partial, _ in stack[-1]:
            if may_repeat and seen.count > seen.number(partial):
                deadline.check()
            elif len(partial.rules) == nodes:
                yield partial
            else:
                stack.append(children(partial))
                break
        else:
            stack.pop()


def weighed_graphs(frontiers: Frontiers, nodes: int, limits: Limits, room: int) -> list[Listed]:
    """Return each graph of the size once, with its weight; give up past ``room`` graphs."""
    rules = frontiers.rules
    builder = Builder(rules, by_run=rules.is_planar)
    level: list[tuple[Partial, dict[Monomial, int]]] = [(Partial(), {(): 1})]
    for left in range(nodes, 0, -1):
        classes = Classes(builder)
        following: list[tuple[Partial, dict[Monomial, int]]] = []
        for partial, derivations in level:
            moves = frontiers.onward(partial.frontier, left, len(partial.parts), limits.deadline)
            for child, ways in builder.children(partial, moves):
                limits.deadline.check()
                number = classes.number(child)
                if number == len(following):
                    following.append((child, {}))
                    if number > max(10_000, _PARTIALS_PER_GRAPH * room):
                        limits.too_many_graphs(nodes)
                merged, rule = following[number][1], child.rules[-1]
                for monomial, count in derivations.items():
                    longer = tuple(sorted((*monomial, rule)))
                    merged[longer] = merged.get(longer, 0) + count * ways
        level = following
    weigh = _from_planar_runs if rules.is_planar else _from_derivations
    listed = weigh(rules, builder, level, limits.deadline)
    if len(listed) > room:
        limits.too_many_graphs(nodes)
    return listed


def _from_derivations(
    rules: Rules,
    builder: Builder,
    level: list[tuple[Partial, dict[Monomial, int]]],
    deadline: Deadline,
) -> list[Listed]:
    """Runs are derivations times the graph's symmetries, over the orders of twins and roots."""
    orders: dict[Monomial, int] = {}
    listed = []
    for graph, derivations in level:
        deadline.check()
        symmetries = builder.coloured(graph).symmetries()
        runs: dict[Monomial, Rational] = {}
        for monomial, count in derivations.items():
            if monomial not in orders:
                shapes = [rules.shape_of[rule] for rule in monomial]
                roots = Counter(shape.outputs for shape in shapes if not shape.inputs)
                twins = prod(shape.twins for shape in shapes)
                orders[monomial] = twins * prod(map(factorial, roots.values()))
            runs[monomial] = count * symmetries // orders[monomial]
        listed.append(Listed(graph, Polynomial(runs)))
    return listed


def _from_planar_runs(
    rules: Rules,
    builder: Builder,
    level: list[tuple[Partial, dict[Monomial, int]]],
    deadline: Deadline,
) -> list[Listed]:
    """Each entry is a run up to symmetry, and stands for its orbit under the graph's symmetries."""
    graphs: dict[Hashable, tuple[Partial, int, dict[Monomial, Rational]]] = {}
    for run, (monomial,) in level:
        deadline.check()
        bare = builder.coloured_graph(builder.graph(run))
        form = bare.form()
        if form not in graphs:
            graphs[form] = run, bare.symmetries(), {}
        _, symmetries, runs = graphs[form]
        runs[monomial] = runs.get(monomial, 0) + symmetries // builder.coloured(run).symmetries()
    return [Listed(graph, Polynomial(runs)) for graph, _, runs in graphs.values()]
