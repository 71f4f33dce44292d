"""Bounded languages by brute force: fire any transition on any open edges, in any order.

Duplicates are removed with networkx. Shares no code with `dagmata.language`.
"""

from itertools import combinations, product

import networkx

from dagmata import Graph
from tests.oracles.runs import brute_runs

_SAME_LABEL = networkx.isomorphism.categorical_node_match("label", None)


def brute_language(automaton, roots, max_nodes, max_degree=None):
    """List (graph, runs, weight) once for each isomorphism class, for any variant."""
    found = []
    for graph in brute_graphs(automaton, roots, max_nodes, max_degree):
        if runs := brute_runs(automaton, graph, roots):
            found.append((graph, len(runs), sum(weight for _, weight, _ in runs)))
    return found


def brute_graphs(automaton, roots, max_nodes, max_degree=None, merge_early=True):
    """List the graphs that the transitions derive as multisets; a planar automaton has fewer.

    Duplicates go after every node or, without ``merge_early``, only among finished graphs.
    """
    rules = {
        (inputs, t.label, outputs)
        for t in automaton.transitions
        for inputs in _sides(t.inputs, t.more_inputs, max_degree)
        for outputs in _sides(t.outputs, t.more_outputs, max_degree)
        if max_degree is None or len(inputs + outputs) <= max_degree
    }
    most_inputs = max((len(inputs) for inputs, _, _ in rules), default=0)
    finished, level = [], [((), (), ())]
    for left in reversed(range(max_nodes)):
        grown = [
            partial
            for earlier in level
            for partial in _successors(*earlier, sorted(rules), roots)
            if len(partial[2]) <= left * most_inputs
        ]
        closed = [p for p in grown if not p[2] and networkx.is_weakly_connected(_network(*p))]
        finished += _distinct(closed)
        level = [partial for partial in grown if partial[2]]
        if merge_early:
            level = _distinct(level)
    return [Graph(labels, edges) for labels, edges, _ in finished]


def are_isomorphic(first, second):
    networks = (_network(graph.labels, graph.edges) for graph in (first, second))
    return networkx.is_isomorphic(*networks, node_match=_SAME_LABEL)


def _sides(states, repeats, max_degree):
    counts = product(*(range((r.limit or max_degree) + 1) for r in repeats))
    more = ([r.state for r, n in zip(repeats, ns, strict=True) for _ in range(n)] for ns in counts)
    return [tuple(sorted([*states, *extra])) for extra in more]


def _successors(labels, edges, open_edges, rules, roots):
    node = len(labels)
    for inputs, label, outputs in rules:
        if node and not inputs and roots == "single":
            continue
        for taken in combinations(range(len(open_edges)), len(inputs)):
            if tuple(sorted(open_edges[n][1] for n in taken)) == inputs:
                joined = tuple((open_edges[n][0], node) for n in taken)
                rest = tuple(edge for n, edge in enumerate(open_edges) if n not in taken)
                yield (*labels, label), edges + joined, rest + tuple((node, q) for q in outputs)


def _network(labels, edges, open_edges=()):
    network = networkx.MultiDiGraph()
    for node, label in enumerate(labels):
        network.add_node(node, label=(label, *sorted(q for n, q in open_edges if n == node)))
    network.add_edges_from(edges)
    return network


def _distinct(partials):
    """Test for isomorphism only among graphs that three rounds of colour refinement confuse."""
    buckets, kept = {}, []
    for partial in partials:
        network = _network(*partial)
        colour = {node: hash(label) for node, label in network.nodes(data="label")}
        sides = [(n, list(network.pred[n]), list(network.succ[n])) for n in network]
        for _ in range(3):
            colour = {
                node: hash((colour[node], *(tuple(sorted(map(colour.get, s))) for s in around)))
                for node, *around in sides
            }
        rivals = buckets.setdefault(tuple(sorted(colour.values())), [])
        if not any(networkx.is_isomorphic(network, rival, _SAME_LABEL) for rival in rivals):
            rivals.append(network)
            kept.append(partial)
    return kept
