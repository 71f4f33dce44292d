"""Every derivation of a graph, by brute force, and other ways to write a graph."""

from itertools import combinations, groupby, permutations, product

import networkx as nx

from dagmata.dags.roles import LinkedGraph, arcs_of, unfold
from dagmata.graph_models import tokens as t
from dagmata.graph_models.spanning import GraphDerivation


def all_derivations(graph):
    """Yield the derivations of a connected graph with one top; symmetries repeat some."""
    nodes, arcs = arcs_of(graph)
    label = {
        node: (t.constant_token if node in graph.constants else t.concept_token)(graph.labels[node])
        for node in nodes
    }
    for chosen in combinations(range(len(arcs)), len(nodes) - 1):
        tree = nx.Graph([(arcs[i].source, arcs[i].target) for i in chosen])
        tree.add_node(graph.top)
        depth = nx.shortest_path_length(tree, graph.top)
        if len(depth) < len(nodes):
            continue
        steps = {node: [] for node in nodes}
        for index, (source, role, target, _) in enumerate(arcs):
            if index not in chosen:
                steps[source].append((t.role_token(role, t.POINTER), "", target))
            elif depth[source] < depth[target]:
                way = t.CONSTANT if target in graph.constants else t.CHILD
                steps[source].append((t.role_token(role, way), label[target], target))
            else:
                steps[target].append((t.role_token(role, t.PARENT), label[source], source))
        for orders in product(*(_orders(steps[node]) for node in nodes)):
            yield _written(graph, label, dict(zip(nodes, orders, strict=True)))


def _orders(steps):
    """Steps come sorted by their tokens, and those with equal tokens in any order."""
    groups = [list(group) for _, group in groupby(sorted(steps), lambda step: step[:2])]
    return [sum(parts, ()) for parts in product(*map(permutations, groups))]


def _written(graph, label, steps):
    tokens, concepts, pointed = [t.TOP], [], []

    def visit(node):
        tokens.append(label[node])
        if node not in graph.constants:
            concepts.append(node)
            for way, _, other in steps[node]:
                tokens.append(way)
                pointed.append(other) if way[-1] == t.POINTER else visit(other)
            tokens.append(t.STOP)

    visit(graph.top)
    return GraphDerivation([*tokens, t.LAST_PIECE], [concepts.index(node) + 1 for node in pointed])


def distinct(derivations):
    return list({key(derivation): derivation for derivation in derivations}.values())


def key(derivation):
    return (*derivation.tokens, *derivation.targets)


def linked(labels, links, tops=(0,), constants=()):
    """Build a graph from its labels and its (source, role, target) links."""
    names = [f"v{node}" for node in range(len(labels))]
    return unfold(LinkedGraph(labels, names, links), "g", tops=tops, constants=constants)


def rewritten(graph, random):
    """Return the same graph with its nodes, its edges and its tops in another order."""
    nodes, arcs = arcs_of(graph)
    random.shuffle(nodes)
    random.shuffle(arcs)
    number = {node: index for index, node in enumerate(nodes)}
    return linked(
        [graph.labels[node] for node in nodes],
        [(number[source], role, number[target]) for source, role, target, _ in arcs],
        random.sample([number[node] for node in graph.tops], len(graph.tops)),
        [number[node] for node in graph.constants],
    )


def are_isomorphic(one, other):
    """Compare two graphs with their tops and constants."""

    def network(graph):
        result = nx.MultiDiGraph()
        for node, label in enumerate(graph.labels):
            result.add_node(node, mark=(label, node in graph.tops, node in graph.constants))
        result.add_edges_from(graph.edges)
        return result

    return nx.is_isomorphic(network(one), network(other), node_match=dict.__eq__)
