"""Posterior probabilities of edges' states and nodes' transitions."""

from collections import defaultdict

from dagmata.runs.dp.circuit import Circuit

Posteriors = list[dict[int, float]]


def posteriors(circuit: Circuit) -> tuple[Posteriors, Posteriors]:
    """Return the states of each edge and the transitions of each node. The weight must not be 0."""
    network, chances = circuit.network, circuit.chances()

    states: Posteriors = [{} for _ in range(network.edge_count)]
    for table, scope, of_rows in zip(network.tables, network.scopes, chances, strict=False):
        circuit.budget.spend()
        for edge, column in zip(scope, table.columns, strict=True):
            if edge < network.edge_count and not states[edge]:
                found: dict[int, float] = defaultdict(float)
                domain = network.states_of(edge)
                for rank, chance in zip(column, of_rows, strict=True):
                    if chance:
                        found[domain[rank]] += chance
                states[edge] = found

    transitions: Posteriors = []
    for number in circuit.budget.each(range(network.node_count)):
        found = defaultdict(float)
        for used, chance in zip(network.tables[number].uses, chances[number], strict=True):
            if chance and isinstance(used, int):
                found[used] += chance
            elif chance and not isinstance(used, int):
                for position, share in used:
                    if share:
                        found[position] += chance * share
        transitions.append(found)
    return states, transitions
