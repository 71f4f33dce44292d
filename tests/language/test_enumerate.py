from collections import Counter
from itertools import islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dagmata import (
    InputError,
    OutOfTimeError,
    Roots,
    UnsupportedError,
    load_automaton,
    parse_automaton,
    recognize,
)
from dagmata.core import limits as budget
from dagmata.core.limits import Budget
from dagmata.language.bounded import BoundedLanguage
from dagmata.language.canonical import ColouredGraph
from dagmata.proofs.enumerate import enumerate_graphs, proved_most_nodes
from tests.language.cases import EXAMPLE_6, EXPECTED, FEW_REPEATS, case
from tests.oracles.language import are_isomorphic, brute_language
from tests.paths import CASES
from tests.strategies import automata, root_modes
from tests.strategies import graphs as multigraphs


def assert_lists_the_language(automaton, roots, max_nodes, max_degree=None):
    found = list(enumerate_graphs(automaton, roots, max_nodes, max_degree=max_degree))
    expected = brute_language(automaton, roots, max_nodes, max_degree)
    assert len(found) == len(expected)
    assert [len(g.labels) for g in found] == sorted(len(g.labels) for g in found)
    for graph, _, _ in expected:
        rivals = (g for g in found if sorted(g.labels) == sorted(graph.labels))
        assert any(are_isomorphic(graph, rival) for rival in rivals)


@pytest.mark.parametrize("roots", ["single", "multi"])
def test_every_case_has_its_expected_graphs(roots):
    for name, expected in EXPECTED.items():
        counts = {int(size): n for size, n in expected[roots]["graphs"].items()}
        sizes = Counter(len(g.labels) for g in enumerate_graphs(case(name), roots, max(counts)))
        assert sizes == +Counter(counts), name


@settings(max_examples=40)
@given(automata(), root_modes)
def test_plain_automata_agree_with_brute_force(automaton, roots):
    assert_lists_the_language(automaton, roots, 5)


@settings(max_examples=40)
@given(automata("planar"), root_modes)
def test_planar_automata_agree_with_brute_force(automaton, roots):
    assert_lists_the_language(automaton, roots, 5)


@settings(max_examples=25)
@given(FEW_REPEATS, root_modes)
def test_starred_automata_agree_with_brute_force(automaton, roots):
    assert_lists_the_language(automaton, roots, 4, max_degree=3)


def test_example_6_has_one_graph_of_each_odd_size():
    graphs = list(enumerate_graphs(EXAMPLE_6, "single", 41))
    assert [len(graph.labels) for graph in graphs] == list(range(3, 42, 2))
    assert all(recognize(EXAMPLE_6, graph).verdict == "accepted" for graph in graphs[:5])


def test_the_first_of_100_factorial_graphs_come_at_once():
    automaton = case("theorem1")
    first, second = islice(enumerate_graphs(automaton, "single", min_nodes=203), 2)
    assert (first.id, second.id, len(first.labels)) == ("203.1", "203.2", 203)
    assert recognize(automaton, second, roots="single").verdict == "accepted"


def test_interchangeable_edges_are_not_ordered():
    text = "{} -[a]-> {p{19}}\n{p} -[r]-> {q}\n{q} -[x]-> {}\n{q} -[y]-> {}"
    assert len(list(enumerate_graphs(parse_automaton(text), "single", 39, timeout=30))) == 20


def test_a_finite_language_ends_without_a_bound():
    assert len(list(enumerate_graphs(case("finite_trees"), "multi", timeout=30))) == 3
    assert list(enumerate_graphs(case("empty_no_leaf"), "single", timeout=30)) == []


CROSSED = "() -[a]-> (p, q)\n(p) -[b]-> (p)\n(q, p) -[c]-> ()"


def test_a_search_without_end_raises_instead_of_stopping():
    with pytest.raises(OutOfTimeError):
        list(enumerate_graphs(parse_automaton(CROSSED), "multi", timeout=0.05))


def test_a_degree_limit_holds_for_plain_automata_too():
    graphs = enumerate_graphs(case("theorem1"), "single", 9, max_degree=2)
    assert [graph.labels for graph in graphs] == [("a", "c", "e")]


@pytest.mark.parametrize(
    ("text", "roots", "error", "message"),
    [
        ("{} -[a]-> {p*}", "single", UnsupportedError, "max-degree"),
        ("{} -<*>-> {}", "single", UnsupportedError, "does not name"),
        ("{} -[a]-> {}", None, InputError, "which language"),
    ],
)
def test_refusals_come_before_the_first_graph_is_asked_for(text, roots, error, message):
    with pytest.raises(error, match=message):
        enumerate_graphs(parse_automaton(text), roots, 3)


@settings(max_examples=20)
@given(st.lists(multigraphs(most_edges=4), min_size=8, max_size=12), st.data())
def test_canonical_forms_tell_exactly_the_isomorphic_multigraphs(graphs, data):
    classes = {}
    for graph in graphs:
        form = ColouredGraph(graph.labels, [(*edge, 0) for edge in graph.edges]).form()
        assert are_isomorphic(classes.setdefault(form, graph), graph)
        new = data.draw(st.permutations(range(len(graph.labels))))
        labels = [graph.labels[new.index(node)] for node in range(len(new))]
        assert ColouredGraph(labels, [(new[s], new[t], 0) for s, t in graph.edges]).form() == form


def test_an_empty_range_of_sizes_is_refused():
    with pytest.raises(InputError, match="at least 5 and at most 3"):
        enumerate_graphs(case("theorem1"), "single", 3, min_nodes=5)


def test_the_first_large_graph_of_a_real_automaton_comes_at_once(shared):
    automaton = load_automaton(shared / "workloads" / "prince-k1.dga")
    graph = next(enumerate_graphs(automaton, "single", min_nodes=15, timeout=20))
    assert (len(graph.labels), recognize(automaton, graph).verdict) == (15, "accepted")


ODD_EDGES = "{} -[a]-> {p}\n{p} -[b]-> {p, q, q}\n{p} -[c]-> {q}\n{q, q} -[d]-> {}"


@pytest.mark.parametrize("max_nodes", [None, 100_000])
@pytest.mark.parametrize(
    ("text", "min_nodes", "graphs"),
    [
        (CROSSED, 1, 0),
        (CROSSED + "\n() -[x]-> ()", 1, 1),
        (ODD_EDGES, 1, 0),
        (ODD_EDGES, 1000, 0),
        (ODD_EDGES + "\n{} -[x]-> {r{12}}\n{r} -[y]-> {}\n{} -[z]-> {}", 1, 2),
    ],
)
def test_the_list_ends_where_it_is_shown_complete(text, min_nodes, graphs, max_nodes):
    listed = enumerate_graphs(parse_automaton(text), "single", max_nodes, min_nodes=min_nodes)
    assert len(list(listed)) == graphs


@pytest.mark.parametrize("roots", ["single", "multi"])
def test_no_graph_passes_the_size_that_is_proved(roots):
    bounded = 0
    for path in sorted(CASES.glob("*.dga")):
        automaton = load_automaton(path)
        if automaton.is_plain and len(automaton.transitions) < 10:
            most = proved_most_nodes(automaton, Roots(roots), Budget(30))
            if most is not None and most < 12:
                bounded += 1
                assert not list(BoundedLanguage(automaton, roots).graphs(most + 1, most + 6))
    assert bounded > 3


def test_the_time_between_graphs_is_the_callers_own(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(budget, "monotonic", lambda: now[0])
    graphs = enumerate_graphs(case("theorem1"), "single", 9, timeout=1)
    now[0] += 100
    for _ in graphs:
        now[0] += 100
    assert now[0] == 100 * (1 + 10)
