"""Reading an automaton off a bank of graphs."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import lru_cache

from dagmata.core.limits import Progress
from dagmata.dags.automaton import Automaton
from dagmata.dags.definition import NodeRule, node_rules
from dagmata.dags.generalize import generalized
from dagmata.dags.graph import Graph
from dagmata.dags.networks import as_graph
from dagmata.dags.transition import Transition, as_name

_state_name = lru_cache(maxsize=100_000)(as_name)


def _warn(graph: Graph) -> None:
    warnings.warn(f"graph {graph.id} is cyclic, so it is left out", stacklevel=3)


def induce(
    graphs: Iterable[Graph],
    *,
    generalize: bool = False,
    allow_cycles: bool = False,
    on_cyclic: Callable[[Graph], object] = _warn,
    progress: Progress = None,
) -> Automaton:
    """Return an automaton that accepts every graph that it learns from.

    It has one transition per distinct node, weighted by its share of the nodes with the same
    incoming states. With ``generalize`` it has one per label, with optional and repeated edges,
    and label classes for words not seen. Without ``allow_cycles``, a cyclic graph is left out and
    passed to ``on_cyclic``. ``progress`` counts graphs.

    >>> for transition in induce([Graph(["cry", ":ARG0", "gull"], [(0, 1), (1, 2)])]).transitions:
    ...     print(transition)
    {ARG0.in} -[:ARG0]-> {ARG0.out}
    {} -[cry]-> {ARG0.in}
    {ARG0.out} -[gull]-> {}
    """
    counts: Counter[NodeRule] = Counter()
    roles: set[NodeRule] = set()
    for graph in map(as_graph, graphs):
        if allow_cycles or graph.is_acyclic:
            seen = list(node_rules(graph, edge_states(graph)))
            counts.update(seen)
            roles.update(map(seen.__getitem__, graph.role_nodes) if generalize else ())
        else:
            on_cyclic(graph)
        if progress:
            progress(1)
    if generalize:
        return generalized(counts, roles)
    totals: Counter[tuple[str, ...]] = Counter()
    for (inputs, _, _), count in counts.items():
        totals[inputs] += count
    rules = sorted(counts, key=lambda rule: (rule[1], rule))
    return Automaton(Transition(*rule, Fraction(counts[rule], totals[rule[0]])) for rule in rules)


def edge_states(graph: Graph) -> list[str]:
    """Name each edge by its role and its side of the role node, or else by its target's label."""
    states = []
    for source, target in graph.edges:
        if target in graph.role_nodes:
            states.append(f"{graph.labels[target].removeprefix(':')}.in")
        elif source in graph.role_nodes:
            states.append(f"{graph.labels[source].removeprefix(':')}.out")
        else:
            states.append(f"{graph.labels[target]}.node")
    return list(map(_state_name, states))
