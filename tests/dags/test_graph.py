import pickle
from dataclasses import FrozenInstanceError, replace
from fractions import Fraction
from itertools import combinations, pairwise

import networkx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dagmata
from dagmata import Graph
from tests.runs import builders

graphs = st.integers(1, 7).flatmap(
    lambda n: st.lists(st.tuples(*[st.integers(0, n - 1)] * 2), max_size=18).map(
        lambda edges: Graph("x" * n, edges)
    )
)


@given(graphs)
def test_stats_and_cycles_agree_with_networkx(graph):
    network, found = dagmata.to_networkx(graph), dagmata.stats(graph)
    assert found.acyclic == networkx.is_directed_acyclic_graph(network)
    assert found.connected == networkx.is_weakly_connected(network)
    assert found.planar == networkx.is_planar(network.to_undirected())
    cycle = graph.find_cycle()
    assert bool(cycle) != found.acyclic
    assert set(pairwise(cycle + cycle[:1])) <= set(graph.edges)


@given(st.sets(st.sampled_from(list(combinations(range(7), 2))), min_size=8), st.randoms())
def test_planarity_of_dense_graphs_with_paths_for_edges(pairs, chance):
    edges, size = [], 7
    for source, target in sorted(pairs):
        length = chance.randrange(3)
        edges += pairwise([source, *range(size, size + length), target])
        size += length
    assert dagmata.stats(Graph("x" * size, edges)).planar == networkx.is_planar(
        networkx.Graph(edges)
    )


def test_networkx_edges_with_labels_become_nodes():
    network = networkx.MultiDiGraph(id="n")
    network.add_nodes_from([("c", {"label": "cry"}), ("g", {"label": "gull"})])
    network.add_edges_from([("c", "g", {"label": ":ARG0"}), ("c", "g", {})])
    graph = dagmata.from_networkx(network)
    assert (graph.labels, graph.edges) == (("cry", "gull", ":ARG0"), ((0, 2), (2, 1), (0, 1)))
    assert dagmata.recognize(dagmata.induce([network]), network).id == "n"
    network.add_node("unlabelled")
    for bad in network, networkx.Graph():
        with pytest.raises(dagmata.InputError, match=r"unlabelled|undirected"):
            dagmata.from_networkx(bad)


def test_networkx_data_become_attributes_and_survive_graphml():
    network = networkx.DiGraph(id="n", snt="Gulls cry")
    network.add_nodes_from([("c", {"label": "cry", "top": True}), ("g", {"label": "gull", "n": 2})])
    network.add_edge("c", "g", label="ARG0", weight=0.5)
    graph = dagmata.from_networkx(network)
    assert (graph.top, graph.sentence) == (0, "Gulls cry")
    assert graph.attributes == [{}, {"n": 2}, {"weight": 0.5}]
    anchored = replace(graph, attributes=[{"anchors": [{"from": 6, "to": 9}]}, {}, {}])
    text = "".join(networkx.generate_graphml(dagmata.to_networkx(anchored)))
    assert dagmata.from_networkx(networkx.parse_graphml(text)).word(0) == "cry"


def test_roles_are_inferred_only_if_not_given_and_outlast_relabelling():
    labels, edges = ["a", ":r", "b"], [(0, 1), (1, 2)]
    assert not Graph(labels, edges, role_nodes=()).role_nodes
    graph = Graph(labels, edges, tops=[2], metadata={"snt": "A b"}).relabelled("xyz")
    assert (graph.labels, graph.role_nodes, graph.top) == (("x", "y", "z"), {1}, 2)
    assert graph.sentence == "A b"
    for bad in {"role_nodes": [0]}, {"tops": [3]}, {"constants": [-1]}, {"lines": [1]}:
        with pytest.raises(dagmata.InputError):
            Graph(labels, edges, **bad)


def test_graphs_and_automata_are_immutable_values():
    graph, automaton = Graph("ae", [(0, 1)], "g"), builders.example("example1")
    assert pickle.loads(pickle.dumps((graph, automaton))) == (graph, automaton)
    assert len({graph, Graph(["a", "e"], [[0, 1]])}) == 1
    for value in graph, automaton:
        with pytest.raises(FrozenInstanceError):
            setattr(value, next(iter(value.__dataclass_fields__)), ())
    with pytest.raises(dagmata.InputError, match="leaves the 1 nodes"):
        Graph("a", [(0, 1)])


def test_induced_weights_are_shares_of_the_nodes_with_the_same_inputs():
    bank = [Graph(labels, [(0, 1)]) for labels in ("ax", "ax", "bx")]
    weights = {t.label: t.weight for t in dagmata.induce(bank).transitions}
    assert weights == {"a": Fraction(2, 3), "b": Fraction(1, 3), "x": 1}


@pytest.mark.parametrize("generalize", [False, True])
@given(
    st.lists(graphs, max_size=4),
    st.lists(st.sampled_from(["a", ":r", "b c", '"{"', "go-01"]), min_size=7),
)
def test_an_induced_automaton_accepts_its_bank_after_saving(generalize, shapes, labels):
    bank = [Graph(labels[: len(g.labels)], [e for e in g.edges if e[0] < e[1]]) for g in shapes]
    text = dagmata.format_automaton(dagmata.induce(bank, generalize=generalize))
    assert all(dagmata.recognize_all(dagmata.parse_automaton(text), bank))
