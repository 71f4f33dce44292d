"""The mass from lists of graphs: all of them if they are few, else the smallest and a tail."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import islice, takewhile
from typing import cast

from dagmata.core.intervals import ANYTHING, ZERO, Interval
from dagmata.core.limits import Budget
from dagmata.dags.automaton import Automaton, Roots
from dagmata.language.bounded import BoundedLanguage
from dagmata.language.count import count
from dagmata.mass.bounds import TOLERANCE, SummableLanguage
from dagmata.mass.equations import DivergesError, Term, bound_sums
from dagmata.mass.hanging_trees import DOWN, UP, Arrivals, States, WeightedNode

_MOST_WEIGHED = 1000
_MOST_LISTED = 3000
_MOST_NODES = 5000
_WEIGHING_STEPS = 200_000
_FIRST_STEPS = 10_000
_RAISES = (Fraction(1), Fraction(5, 4), *(Fraction(2 ** (2**n)) for n in range(12)))


def graph_weights(
    automaton: Automaton, roots: Roots, most_nodes: int | None, budget: Budget
) -> list[Fraction] | None:
    """Return the weight of every accepted graph, given their largest size, if they are few."""
    if not most_nodes or automaton.has_repeats or automaton.has_classes:
        return None
    with budget.attempt(_WEIGHING_STEPS) as part:
        language = BoundedLanguage(automaton, roots, None, lambda *_: most_nodes, timeout=part)
        listing = map(language.builder.graph, language.graphs(1, None))
        graphs = list(islice(listing, _MOST_WEIGHED + 1))
        if len(graphs) > _MOST_WEIGHED:
            return None
        from dagmata.runs.weigh import weigh

        weights = []
        for graph in graphs:
            weighed = weigh(automaton, graph, exact=True, roots=roots, timeout=part)
            part.spend(10 * len(graph.labels))
            if weighed.weight is None:
                return None
            weights.append(weighed.weight)
        return weights
    return None


def listing_bounds(
    language: SummableLanguage, weights: Sequence[Fraction], steps: int, budget: Budget
) -> Interval:
    """Return the mass up to some size plus a tail, if the weights are low enough to bound one.

    If weights r times as high have a mass of at most M, the graphs of more than n nodes weigh at
    most M / r^(n + 1).
    """
    raised = {}
    for factor in _RAISES:
        if (most := overcount(language, [factor * weight for weight in weights], budget)) is None:
            break
        raised[factor] = most
    mass = ANYTHING
    for size, low in sums_by_size(language, weights, steps, budget) if raised else ():
        tail = min(most / factor ** (size + 1) for factor, most in raised.items())
        mass &= Interval(low, low + tail)
        if mass.is_within(TOLERANCE):
            break
    return mass


def sums_by_size(
    language: SummableLanguage, weights: Sequence[Fraction], steps: int, budget: Budget
) -> Iterator[tuple[int, Fraction]]:
    """Yield ever larger sizes, each with the exact mass up to it, for as long as the steps last."""
    automaton = language.automaton.with_weights(weights)
    nodes, share, end = 4, _FIRST_STEPS, budget.spent + steps
    while (left := end - budget.spent) > 0 and nodes <= _MOST_NODES and share < 4 * steps:
        part = budget.part(min(share, left))
        rows = count(automaton, language.roots, nodes, max_graphs=_MOST_LISTED, timeout=part)
        # `count` answers with intervals when the time is up, but that must end the job.
        budget.spend(0)
        masses = [row.mass for row in rows]
        exact = list(takewhile(lambda mass: not isinstance(mass, Interval), masses))
        yield len(exact), sum(cast("list[Fraction]", exact), ZERO)
        nodes, share = (nodes + nodes // 2, share) if len(exact) == nodes else (nodes, 4 * share)


def overcount(
    language: SummableLanguage, weights: Sequence[Fraction], budget: Budget
) -> Fraction | None:
    """Return an upper bound on the mass, which for low weights is finite; else None.

    Each graph is a spanning tree with marks that say where other edges go (Theorems 2, 5 and 8).
    """
    nodes, one_root = language.nodes(weights), language.has_one_root
    waiting = 1 if language.is_planar else max(language.waiting, 1)
    arrivals = [Arrivals(nodes, direction) for direction in (UP, DOWN)]
    joined = {q for node in nodes if len(node.sides[UP]) > 1 for q in node.sides[UP]}

    def edge(direction: int, state: str) -> Iterator[Term]:
        if not one_root or state in joined:
            # With many roots a mark opens or closes an edge; with one, the edge waits.
            yield (1 if one_root else 2), []
        for reached in arrivals[direction].by_state[state].values():
            yield from onward(reached)

    def onward(reached: Sequence[WeightedNode]) -> Iterator[Term]:
        by_sides: dict[tuple[States, States], Fraction] = defaultdict(Fraction)
        for node in reached:
            by_sides[node.sides] += node.weight
        for (inputs, outputs), weight in by_sides.items():
            below = [(edge, DOWN, state) for state in outputs]
            if one_root:
                yield weight * math.factorial(len(outputs)) * waiting ** len(inputs), below
            else:
                above = [(edge, UP, state) for state in inputs]
                yield weight * math.factorial(len(inputs + outputs) + 1), above + below

    firsts = tuple(node for node in nodes if not (one_root and node.sides[UP]))
    with suppress(DivergesError):
        return bound_sums([(onward, firsts)], budget, budget)[0].high
    return None
