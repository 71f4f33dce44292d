from fractions import Fraction

from hypothesis import assume, given, settings

from dagmata import parse_automaton
from dagmata.core.limits import Budget
from dagmata.language.count import count
from dagmata.language.distribution import Geometric
from dagmata.language.size_bound import most_nodes
from dagmata.proofs.enumerate import enumerate_graphs
from dagmata.proofs.normalize import normalize
from dagmata.proofs.prove import smallest_infeasible_bound
from tests.language.cases import case
from tests.oracles.language import brute_graphs
from tests.strategies import automata


@settings(max_examples=25)
@given(automata())
def test_no_graph_passes_the_bound_on_nodes(automaton):
    most = most_nodes(automaton.transitions, Budget())
    assume(most is not None)
    assert all(len(graph.labels) <= most for graph in brute_graphs(automaton, "multi", 5))


def test_parallel_edges_leave_the_size_open():
    assert most_nodes(case("double_edge").transitions, Budget()) is None


def test_a_finite_language_with_many_roots_comes_to_an_end():
    automaton = case("needs_two_roots")
    assert len(list(enumerate_graphs(automaton, "multi", timeout=5))) == 1
    assert list(normalize(automaton, "multi", sizes=Geometric(), timeout=5).sizes()) == [(3, 1)]
    proof = smallest_infeasible_bound(automaton, "multi", min_weight=Fraction(1, 2), timeout=20)
    assert (proof.verdict, proof.max_nodes) == ("feasible", 1000)


def test_a_generous_degree_limit_costs_nothing():
    fans = parse_automaton("{} -[r]-> {p*, q*}\n{p} -[l]-> {}\n{q} -[l]-> {}")
    rows = count(fans, "single", 6, max_degree=10_000)
    assert [(row.graphs, row.runs) for row in rows] == [(1, 2**n) for n in range(6)]


def test_the_lowered_degree_limit_leaves_room_for_parallel_edges():
    fans = parse_automaton("{} -[r]-> {p*}\n{p, p, p} -[l]-> {}")
    assert [row.graphs for row in count(fans, "single", 4, max_degree=100)] == [1, 1, 1, 1]
