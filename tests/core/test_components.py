import networkx
from hypothesis import given, settings
from hypothesis import strategies as st

from dagmata.core.components import Components, strong_components

EDGES = st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), max_size=20)


@settings(max_examples=200)
@given(EDGES)
def test_strong_components_come_in_tarjans_order(edges):
    expected = networkx.strongly_connected_components(networkx.DiGraph(edges))
    assert list(strong_components(edges)) == list(expected)


@given(EDGES)
def test_an_edge_joins_what_no_path_did(edges):
    components, graph = Components(), networkx.empty_graph(10)
    for edge in edges:
        assert components.join(*edge) != networkx.has_path(graph, *edge)
        graph.add_edge(*edge)
    parts = sorted(networkx.connected_components(graph), key=min)
    number = {node: number for number, part in enumerate(parts) for node in part}
    assert components.numbers(range(10)) == [number[node] for node in range(10)]


def test_long_paths_need_no_recursion():
    path = [(node, node + 1) for node in range(50_000)]
    assert len(list(strong_components(path))) == 50_001
    assert set(Components(path).numbers(range(50_001))) == {0}
