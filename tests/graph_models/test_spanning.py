"""The chosen derivation builds the graph, and does not depend on how the graph is written."""

import os
import random
import subprocess
import sys

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dagmata
from dagmata.graph_models.spanning import derivation_of, graph_of
from tests.oracles.derivations import all_derivations, are_isomorphic, key, linked, rewritten
from tests.strategies import linked_graphs


@settings(max_examples=300)
@given(linked_graphs(), st.randoms(use_true_random=False))
def test_any_graph_is_rebuilt_from_one_derivation_however_written(graph, chance):
    derivation = derivation_of(graph)
    assert are_isomorphic(graph_of(derivation, "", None), graph)
    assert key(derivation_of(rewritten(graph, chance))) == key(derivation)


@given(linked_graphs(rooted=True, most_nodes=5))
def test_the_chosen_derivation_is_one_of_the_graph_s(graph):
    assert key(derivation_of(graph)) in map(key, all_derivations(graph))


SYMMETRIC = {
    "petersen": nx.petersen_graph(),
    "frucht": nx.frucht_graph(),
    "grid": nx.grid_2d_graph(4, 4),
    "tree": nx.balanced_tree(2, 4),
    # Counting neighbours cannot tell the triangles from the hexagon.
    "rings": nx.disjoint_union_all(map(nx.cycle_graph, (3, 3, 6))),
}


@pytest.mark.parametrize("name", SYMMETRIC)
@pytest.mark.parametrize("tops", [(), (0,), (0, 5), range(10)])
def test_ties_among_equal_labels_are_broken_alike(name, tops):
    network = nx.convert_node_labels_to_integers(SYMMETRIC[name]).to_directed()
    graph = linked("a" * len(network), [(s, "r", t) for s, t in network.edges], tops)
    chance = random.Random(0)
    assert len({key(derivation_of(rewritten(graph, chance))) for _ in range(8)}) == 1


def test_variables_order_and_place_of_definition_change_no_score(model, tmp_path):
    (tmp_path / "g.amr").write_text(
        "(w / want-01 :ARG0 (s / sailor) :ARG1 (m / mend-01 :ARG0 s :ARG1 (n / net)))\n"
        "(x / want-01 :ARG1 (y / mend-01 :ARG1 (z / net) :ARG0 (q / sailor)) :ARG0 q)\n"
        "(w / want-01 :ARG1 m :ARG0 (s / sailor :ARG0-of (m / mend-01 :ARG1 (n / net))))\n"
    )
    assert len(set(map(model.log_probability, dagmata.read_graphs(tmp_path / "g.amr")))) == 1


def test_the_derivation_is_the_same_in_every_process():
    program = (
        "from dagmata import Graph; from dagmata.graph_models.spanning import derivation_of;"
        "edges = [(0, n) for n in range(1, 7)] + [(n, n + 6) for n in range(1, 7)];"
        "print(derivation_of(Graph('aaaaaaauvwxyz', edges, tops=[0])))"
    )
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", program], env={**os.environ, "PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(outputs) == 1
