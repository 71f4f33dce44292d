"""Seeded automata and graphs to time."""

import random
from fractions import Fraction

import networkx

from dagmata import Automaton, Graph, Transition
from dagmata.dags.definition import node_rules
from dagmata.dags.induce import edge_states
from dagmata.runs.coverage import role_labels, with_role_replaced


def split_automaton(graphs, k, seed):
    """Split each role's states k ways; take the transitions of k random annotations per graph."""
    rng = random.Random(seed)
    found = {}
    for graph in graphs:
        if not graph.is_acyclic:
            continue
        roles = edge_states(graph)
        for _ in range(k):
            run = [f"{role}.{rng.randrange(k)}" for role in roles]
            for rule in node_rules(graph, run):
                found[rule] = Fraction(rng.randint(1, 9), 10)
    return Automaton(Transition(*sides, weight) for sides, weight in found.items())


def corrupt_quarter(graphs, seed):
    """Replace one role in some graphs, so that about a quarter of the bank is rejected."""
    rng = random.Random(seed)
    roles = role_labels(graphs)
    return [(rng.random() < 0.29 and with_role_replaced(g, roles, rng)) or g for g in graphs]


def ladder(nodes):
    """A circular ladder: cubic, 3-edge-colourable and narrow."""
    edges = networkx.circular_ladder_graph(nodes // 2).edges
    return Graph(["x"] * nodes, [(min(edge), max(edge)) for edge in edges])


def random_cubic(nodes, seed):
    """A random 3-regular graph with its edges pointing to the larger node."""
    edges = networkx.random_regular_graph(3, nodes, seed).edges
    return Graph(["x"] * nodes, [(min(edge), max(edge)) for edge in edges], f"cubic-{nodes}-{seed}")
