"""Posterior probabilities of edges' states and nodes' transitions, by inside and outside values."""

import math
from collections import defaultdict
from itertools import accumulate

from dagmata.runs.dp.circuit import Circuit

Posteriors = list[dict[int, float]]


def posteriors(circuit: Circuit) -> tuple[Posteriors, Posteriors]:
    """Return the states of each edge and the transitions of each node. The weight must not be 0."""
    network = circuit.network
    inside = circuit.inside()
    outside = circuit.outside(inside)
    total = inside[circuit.final]
    starts = list(accumulate(circuit.rows, initial=0))
    slots = circuit.budget.each(range(starts[-1]))
    chances = [math.exp(inside[slot] + outside[slot] - total) for slot in slots]

    states: Posteriors = [{} for _ in range(network.edge_count)]
    for table, scope, start in zip(network.tables, network.scopes, starts, strict=False):
        circuit.budget.spend()
        for column, edge in enumerate(scope):
            if edge < network.edge_count and not states[edge]:
                found: dict[int, float] = defaultdict(float)
                for slot, state in enumerate(table.cells[column :: len(scope)], start):
                    if chances[slot]:
                        found[state] += chances[slot]
                states[edge] = found

    transitions: Posteriors = []
    for number in circuit.budget.each(network.last_tables):
        found = defaultdict(float)
        for slot, used in enumerate(network.tables[number].uses, starts[number]):
            for position, share in [(used, 1)] if isinstance(used, int) else used:
                if chances[slot] and share:
                    found[position] += chances[slot] * share
        transitions.append(found)
    return states, transitions
