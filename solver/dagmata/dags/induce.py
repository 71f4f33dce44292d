"""Reading an automaton off a bank of graphs."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import cache, lru_cache
from operator import itemgetter

from dagmata.core.limits import Progress
from dagmata.dags.automaton import Automaton, NodeRule
from dagmata.dags.definition import node_rules
from dagmata.dags.generalize import Bank, CrossValidation, Profiles, cross_validate
from dagmata.dags.graph import Graph
from dagmata.dags.networks import as_graph
from dagmata.dags.transition import as_name, unchecked_transition


def _warn(graph: Graph) -> None:
    warnings.warn(f"graph {graph.id} is cyclic, so it is left out", stacklevel=3)


def induce(
    graphs: Iterable[Graph],
    *,
    generalize: bool = False,
    allow_cycles: bool = False,
    on_cyclic: Callable[[Graph], object] = _warn,
    on_validated: Callable[[CrossValidation], object] | None = None,
    progress: Progress = None,
) -> Automaton:
    """Return an automaton that accepts every graph that it learns from.

    It has one transition per distinct node, weighted by its share of the nodes with the same
    incoming states. With ``generalize`` it has one per label, with optional and repeated edges,
    and label classes for words and roles not seen. Cross-validation decides how much these allow,
    and its result is passed to ``on_validated``. Without ``allow_cycles``, a cyclic graph is left
    out and passed to ``on_cyclic``. ``progress`` counts graphs.

    >>> for transition in induce([Graph(["cry", ":ARG0", "gull"], [(0, 1), (1, 2)])]).transitions:
    ...     print(transition)
    {ARG0.in} -[:ARG0]-> {ARG0.out}
    {} -[cry]-> {ARG0.in}
    {ARG0.out} -[gull]-> {}
    """
    counts: Counter[NodeRule] = Counter()
    bank = Bank()
    for graph in map(as_graph, graphs):
        if not (allow_cycles or graph.is_acyclic):
            on_cyclic(graph)
        elif generalize:
            bank.add(node_rules(graph, edge_states(graph)), graph.role_nodes)
        else:
            counts.update(node_rules(graph, edge_states(graph)))
        if progress:
            progress(1)
    if any(bank.graphs) or bank.roles:
        chosen = cross_validate(list(bank.graphs))
        if on_validated:
            on_validated(chosen)
        return Profiles(bank.graphs).automaton(bank.roles, chosen.threshold)
    totals: dict[tuple[str, ...], int] = defaultdict(int)
    for rule, count in counts.items():
        totals[rule[0]] += count
    share = cache(Fraction)
    rules = sorted(counts, key=itemgetter(1, 0, 2))
    return Automaton(
        [unchecked_transition(*rule, share(counts[rule], totals[rule[0]])) for rule in rules]
    )


def edge_states(graph: Graph) -> list[str]:
    """Name each edge by its role and its side of the role node, or else by its target's label."""
    labels, roles = graph.labels, graph.role_nodes
    return [
        _state_into_role(labels[target])
        if target in roles
        else _state_out_of_role(labels[source])
        if source in roles
        else _state_into_node(labels[target])
        for source, target in graph.edges
    ]


def _state_namer(prefix: str, suffix: str) -> Callable[[str], str]:
    return lru_cache(maxsize=100_000)(lambda label: as_name(label.removeprefix(prefix) + suffix))


_state_into_role, _state_out_of_role = _state_namer(":", ".in"), _state_namer(":", ".out")
_state_into_node = _state_namer("", ".node")
