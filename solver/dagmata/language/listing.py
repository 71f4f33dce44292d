"""The graphs of one size: depth first and lazily, or level by level with their weights."""

from collections.abc import Hashable, Iterator
from itertools import chain, islice
from math import prod
from typing import NamedTuple

from dagmata.core.errors import TooCostlyError
from dagmata.core.limits import Budget
from dagmata.language.canonical import orderings
from dagmata.language.frontier import FrontierMove, Frontiers
from dagmata.language.limits import MAX_GRAPHS
from dagmata.language.partial_graphs import GraphBuilder, IsomorphismClasses, PartialGraph
from dagmata.language.polynomial import Monomial, Polynomial, Rational
from dagmata.language.rules import PlainRules

MAX_LISTED_NODES = 5000
"""A search keeps every prefix of a graph, which takes memory quadratic in its nodes."""

_PARTIALS_PER_GRAPH = 5
_STEPS_PER_GRAPH = 2

_NODES_PER_GRAPH = 64
"""Larger graphs count against the limit by their nodes, since memory does."""

_Entry = tuple[PartialGraph, dict[Monomial, int]]
"""A partial graph, and the number of its derivations by the rules they use."""


class ListedGraph(NamedTuple):
    """A graph, and its weight as a polynomial in the weights of the rules."""

    graph: PartialGraph
    weight: Polynomial


def too_many_graphs(nodes: int, max_graphs: int) -> TooCostlyError:
    """Return the error that gives up on the graphs of one size."""
    return TooCostlyError(
        f"listing the graphs of {nodes} nodes passes the limit of {max_graphs:,} graphs"
    )


def walk(
    frontiers: Frontiers, nodes: int, may_repeat: bool, budget: Budget
) -> Iterator[PartialGraph]:
    """Yield each graph of the size once. Unless derivations ``may_repeat`` one, keep no record."""
    builder = GraphBuilder(frontiers.rules)
    seen = IsomorphismClasses(builder)
    stack = [iter([(PartialGraph(), 1)])]
    while stack:
        for partial, _ in stack[-1]:
            budget.spend(_STEPS_PER_GRAPH)
            # Ruling out a move can take far longer than finding the first graphs.
            later = _onward(frontiers, partial, nodes, budget)
            moves = list(islice(later, 2))
            is_compared = may_repeat and not _is_forced(frontiers, moves)
            if is_compared and seen.count > seen.number(partial):
                continue
            if moves:
                stack.append(builder.children(partial, chain(moves, later)))
                break
            if len(partial.rules) == nodes:
                yield partial
        else:
            stack.pop()


def weighed_graphs(
    frontiers: Frontiers, nodes: int, room: int, max_graphs: int, budget: Budget
) -> list[ListedGraph]:
    """Return each graph of the size once, with its weight; give up past ``room`` graphs.

    ``room`` is what the smaller sizes have left of the user's limit, ``max_graphs``.
    """
    rules = frontiers.rules
    builder = GraphBuilder(rules, by_run=rules.is_planar)
    level: list[_Entry] = [(PartialGraph(), {(): 1})]
    most_held = max(MAX_GRAPHS, max_graphs) * _NODES_PER_GRAPH // nodes
    for left in reversed(range(nodes)):
        classes = IsomorphismClasses(builder)
        merged: list[_Entry] = []
        forced: list[_Entry] = []
        for partial, derivations in level:
            moves = _onward(frontiers, partial, nodes, budget)
            for child, ways in builder.children(partial, moves):
                budget.spend(_STEPS_PER_GRAPH)
                onward = list(islice(_onward(frontiers, child, nodes, budget), 2))
                if left and not onward:
                    continue
                entries = forced if _is_forced(frontiers, onward) else merged
                number = len(forced) if entries is forced else classes.number(child)
                if number == len(entries):
                    entries.append((child, {}))
                    if number > max(10_000, _PARTIALS_PER_GRAPH * room):
                        raise too_many_graphs(nodes, max_graphs)
                    if number > most_held:
                        raise TooCostlyError(
                            f"listing the graphs of {nodes} nodes holds over {most_held:,} partial "
                            "graphs in memory; a higher limit on graphs allows more"
                        )
                total, rule = entries[number][1], child.rules[-1]
                for monomial, count in derivations.items():
                    longer = tuple(sorted((*monomial, rule)))
                    total[longer] = total.get(longer, 0) + count * ways
        level = merged + forced
    weigh = _from_planar_runs if rules.is_planar else _from_derivations
    listed = weigh(rules, builder, level, budget)
    if len(listed) > room:
        raise too_many_graphs(nodes, max_graphs)
    return listed


def _onward(
    frontiers: Frontiers, partial: PartialGraph, nodes: int, budget: Budget
) -> Iterator[FrontierMove]:
    left = nodes - len(partial.rules)
    moves = frontiers.onward(partial.frontier, left, len(partial.parts), budget)
    if nodes > MAX_LISTED_NODES and any(moves):
        raise TooCostlyError(f"graphs of more than {MAX_LISTED_NODES:,} nodes are not listed")
    return moves


def _is_forced(frontiers: Frontiers, moves: list[FrontierMove]) -> bool:
    """Whether there is just one next step, so that the search for a duplicate can wait."""
    if len(moves) != 1:
        return False
    return moves[0].ways == 1 and len(frontiers.rules.shapes[moves[0].shape].rules) == 1


def _from_derivations(
    rules: PlainRules, builder: GraphBuilder, level: list[_Entry], budget: Budget
) -> list[ListedGraph]:
    """Runs are derivations times the graph's symmetries, over the orders of twins and roots."""
    orders: dict[Monomial, int] = {}
    listed = []
    for graph, derivations in level:
        budget.spend(_STEPS_PER_GRAPH)
        symmetries = builder.coloured(graph).symmetries()
        runs: dict[Monomial, Rational] = {}
        for monomial, count in derivations.items():
            if monomial not in orders:
                shapes = [rules.shape_of[rule] for rule in monomial]
                roots = orderings(shape.outputs for shape in shapes if not shape.inputs)
                orders[monomial] = roots * prod(shape.twins for shape in shapes)
            runs[monomial] = count * symmetries // orders[monomial]
        listed.append(ListedGraph(graph, Polynomial(runs)))
    return listed


def _from_planar_runs(
    rules: PlainRules, builder: GraphBuilder, level: list[_Entry], budget: Budget
) -> list[ListedGraph]:
    """Each entry is a run up to symmetry, and stands for its orbit under the graph's symmetries."""
    graphs: dict[Hashable, tuple[PartialGraph, int, dict[Monomial, Rational]]] = {}
    for run, (monomial,) in level:
        budget.spend(_STEPS_PER_GRAPH)
        bare = builder.coloured_graph(builder.graph(run))
        form = bare.form()
        if form not in graphs:
            graphs[form] = run, bare.symmetries(), {}
        _, symmetries, runs = graphs[form]
        runs[monomial] = runs.get(monomial, 0) + symmetries // builder.coloured(run).symmetries()
    return [ListedGraph(graph, Polynomial(runs)) for graph, _, runs in graphs.values()]
