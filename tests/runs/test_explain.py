import dratify
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dagmata
from dagmata import Graph, parse_automaton, recognize
from tests.oracles.runs import brute_runs
from tests.runs import builders
from tests.runs.strategies import VARIANTS, queries


@pytest.mark.parametrize("variant", ["plain", "starred", "classes"])
@given(data=st.data())
def test_misfits_are_complete_and_conflicts_minimal(variant, data):
    def is_rejected_for_its_states(query):
        automaton, graph, arguments = query
        return graph.is_acyclic and not recognize(automaton, graph, pins=arguments["pins"])

    rejected = (queries(variant)).filter(lambda query: query[0].states)
    automaton, graph, arguments = data.draw(rejected.filter(is_rejected_for_its_states))
    explanation = recognize(automaton, graph, pins=arguments["pins"]).explain()

    def satisfiable(nodes, pins=arguments["pins"]):
        return bool(brute_runs(automaton, graph, pins=pins, only_nodes=nodes))

    misfits = tuple(node for node in range(len(graph.labels)) if not satisfiable([node], None))
    if misfits:
        assert (explanation.cause, explanation.nodes) == ("misfit", misfits)
    else:
        assert (explanation.cause, explanation.minimal) == ("conflict", True)
        assert not satisfiable(explanation.nodes)
        assert all(satisfiable(set(explanation.nodes) - {node}) for node in explanation.nodes)


def test_explanations_use_the_users_names():
    automaton = dagmata.induce(builders.example_graphs("harbour.amr").values())
    graphs = builders.example_graphs("harbour-new.amr")
    assert str(recognize(automaton, graphs["new.2"]).explain()) == (
        "no transition fits (b / boats): none has its label; nearest: {ARG1.out} -[boat]-> {mod.in}"
    )
    assert str(recognize(automaton, graphs["new.3"]).explain()) == (
        "no choice of states suits all of (n / net), (s :ARG0 n)"
    )


def test_faults_of_shape_are_explained():
    automaton = builders.example("example1")
    cycle = Graph("abb", [(0, 1), (1, 2), (2, 1)], names="xyz")
    assert (
        str(recognize(automaton, cycle).explain())
        == "cyclic: (y / b) -> (z / b) -> (y / b); see --allow-cycles"
    )
    assert recognize(automaton, Graph("aa"), roots="single").explain().nodes == (0, 1)
    assert recognize(automaton, Graph("aa"), roots="multi").explain().cause == "disconnected"


def test_a_planar_rejection_names_a_conflict_or_the_crossing():
    automaton, graphs = builders.example("example6"), builders.example_graphs("example2.mrp")
    assert recognize(automaton, graphs["crossed"]).explain().cause == "conflict"
    assert recognize(automaton, graphs["non-planar"]).explain().cause == "crossing"


def test_a_conflict_in_a_long_graph_is_found_near_where_propagation_fails():
    automaton = parse_automaton("{} -[a]-> {p}\n{p} -[b]-> {p}\n{q} -[c]-> {p}\n{p} -[e]-> {}")
    labels = "a" + "b" * 3000 + "c" + "b" * 3000 + "e"
    graph = Graph(labels, [(node, node + 1) for node in range(len(labels) - 1)])
    assert sorted(recognize(automaton, graph).explain().nodes) == [3000, 3001]


def test_a_conflict_is_never_called_minimal_when_time_runs_out():
    explanation = recognize(builders.COLOURING, builders.flower_snark(5)).explain(timeout=0)
    assert not explanation.minimal
    assert "limit" in str(explanation)


def proof_holds(cnf, drat):
    return dratify.check_proof(dratify.parse_dimacs(cnf), drat).ok


@pytest.mark.parametrize("variant", VARIANTS)
@given(data=st.data())
def test_an_independent_checker_accepts_the_proof_of_every_rejection(variant, data):
    automaton, graph, arguments = data.draw(queries(variant))
    proof = dagmata.refute(automaton, graph, **arguments)
    assert (proof is None) == bool(brute_runs(automaton, graph, **arguments))
    assert proof is None or proof_holds(*proof)


def test_the_proof_of_a_hard_rejection_is_needed_in_full():
    graph = builders.flower_snark(9)
    cnf, drat = dagmata.refute(builders.COLOURING, graph)
    assert cnf == dagmata.encode(builders.COLOURING, graph).text
    assert proof_holds(cnf, drat)
    assert not proof_holds(cnf, "".join(drat.splitlines(keepends=True)[:5]) + "0\n")
