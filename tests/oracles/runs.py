"""Runs by brute force: try every state on every edge. Shares no code with the engines."""

from collections import Counter
from fnmatch import fnmatchcase
from fractions import Fraction
from itertools import combinations_with_replacement, permutations, product
from math import prod

import networkx


def brute_runs(automaton, graph, roots=None, pins=None, allow_cycles=False, only_nodes=None):
    """List (states, weight, per node {transition position: weight}) for every run."""
    if only_nodes is None and not is_in_mode(graph, roots, allow_cycles):
        return []
    nodes = range(len(graph.labels)) if only_nodes is None else only_nodes
    choices = [
        [pins[e]] if e in (pins or {}) else automaton.states for e in range(len(graph.edges))
    ]
    runs = []
    for states in product(*choices):
        matches = [node_matches(automaton, graph, states, node) for node in nodes]
        if not all(matches):
            continue
        if not automaton.is_planar:
            runs.append((states, prod(sum(found.values()) for found in matches), matches))
            continue
        for picked in product(*(found.items() for found in matches)):
            if is_derivable(graph, states, [automaton.transitions[p] for p, _ in picked]):
                runs.append((states, prod(w for _, w in picked), [dict([pick]) for pick in picked]))
    return runs


def is_in_mode(graph, roots, allow_cycles=False):
    network = networkx.MultiDiGraph(list(graph.edges))
    network.add_nodes_from(range(len(graph.labels)))
    if not (allow_cycles or networkx.is_directed_acyclic_graph(network)):
        return False
    if roots is None:
        return True
    if not graph.labels or not networkx.is_weakly_connected(network):
        return False
    return roots == "multi" or sum(degree == 0 for _, degree in network.in_degree) <= 1


def node_matches(automaton, graph, states, node):
    into = Counter(q for q, (_, target) in zip(states, graph.edges, strict=True) if target == node)
    out_of = Counter(
        q for q, (source, _) in zip(states, graph.edges, strict=True) if source == node
    )
    found = {}
    for position in serving(automaton, graph.labels[node]):
        t = automaton.transitions[position]
        left = side_weight(into, t.inputs, t.more_inputs)
        right = side_weight(out_of, t.outputs, t.more_outputs)
        if left is not None and right is not None:
            found[position] = t.weight * left * right
    return found


def fits_its_degrees(automaton, graph, node):
    """Whether a node has a transition if each end of each edge may take any state."""

    def fits(edges, required, repeats):
        sides = combinations_with_replacement(automaton.states, len(edges))
        return any(side_weight(Counter(side), required, repeats) is not None for side in sides)

    return any(
        fits(graph.incoming[node], t.inputs, t.more_inputs)
        and fits(graph.outgoing[node], t.outputs, t.more_outputs)
        for t in (automaton.transitions[p] for p in serving(automaton, graph.labels[node]))
    )


def serving(automaton, label):
    def named(name, by_class):
        numbered = enumerate(automaton.transitions)
        return [p for p, t in numbered if (t.label, t.by_class) == (name, by_class)]

    if named(label, False):
        return named(label, False)
    for group in automaton.classes:
        patterns = (all(fnmatchcase(label, w) for w in pattern) for pattern in group.patterns)
        if label in group.labels or any(patterns):
            return named(group.name, True)
    return named("*", True)


def side_weight(seen, required, repeats):
    ranges = [range((seen.total() if r.limit is None else r.limit) + 1) for r in repeats]
    for counts in product(*ranges):
        taken = list(zip(repeats, counts, strict=True))
        if Counter(required) + Counter({r.state: n for r, n in taken}) == seen:
            return prod((r.weight**n for r, n in taken), start=Fraction(1))
    return None


def is_derivable(graph, states, transitions):
    """Search every order of nodes, place in the frontier and order of outgoing edges."""
    pending = [(frozenset(), ())]
    seen = set(pending)
    while pending:
        done, frontier = pending.pop()
        if len(done) == len(graph.labels):
            return True
        for node in set(range(len(graph.labels))) - done:
            width = len(graph.incoming[node])
            for start, out in product(range(len(frontier) + 1), permutations(graph.outgoing[node])):
                into = frontier[start : start + width]
                sides = tuple(states[e] for e in into), tuple(states[e] for e in out)
                wanted = transitions[node].inputs, transitions[node].outputs
                following = done | {node}, frontier[:start] + out + frontier[start + width :]
                if (
                    set(into) == set(graph.incoming[node])
                    and sides == wanted
                    and following not in seen
                ):
                    seen.add(following)
                    pending.append(following)
    return False
