"""How well an automaton covers graphs that it was not made from, and how little else."""

import random
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dagmata.dags.automaton import Automaton
from dagmata.dags.graph import Graph
from dagmata.dags.networks import as_graph
from dagmata.dags.roles import is_role_node
from dagmata.runs.recognize import recognize_all


class Coverage(NamedTuple):
    """Held-out graphs and how many are accepted; corrupted copies of those, and the same."""

    graphs: int
    accepted: int
    corrupted: int
    corrupted_accepted: int


def coverage(automaton: Automaton, graphs: Iterable[Graph], *, seed: int = 0) -> Coverage:
    """Recognise graphs, then each accepted one again with one role replaced by another.

    The new role is drawn by its frequency in ``graphs``. A cyclic graph counts as not accepted.
    """
    held_out = list(map(as_graph, graphs))
    accepted = [found.graph for found in recognize_all(automaton, held_out) if found]
    rng = random.Random(seed)
    roles = role_labels(held_out)
    copies = (with_role_replaced(graph, roles, rng) for graph in accepted)
    corrupted = [copy for copy in copies if copy is not None]
    passed = sum(map(bool, recognize_all(automaton, corrupted)))
    return Coverage(len(held_out), len(accepted), len(corrupted), passed)


def role_labels(graphs: Iterable[Graph]) -> list[str]:
    """List the label of every role node, or nothing where there are not two to choose from."""
    roles = [label for g in graphs for node, label in enumerate(g.labels) if is_role_node(g, node)]
    return roles if len(set(roles)) > 1 else []


def with_role_replaced(graph: Graph, roles: Sequence[str], rng: random.Random) -> Graph | None:
    """Return a copy in which one role node has another of ``roles``, if there is one to change."""
    nodes = [node for node in range(len(graph.labels)) if is_role_node(graph, node)]
    if not nodes or not roles:
        return None
    node = rng.choice(nodes)
    labels = list(graph.labels)
    while labels[node] == graph.labels[node]:
        labels[node] = rng.choice(roles)
    return Graph(labels, graph.edges, graph.id, graph.names)
