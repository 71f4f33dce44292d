from fractions import Fraction
from math import factorial, inf

import pytest
from hypothesis import given, settings

import dagmata
from dagmata import InputError, TooCostlyError, parse_automaton
from dagmata.core.intervals import Interval
from dagmata.core.limits import Budget
from dagmata.language.bounded import BoundedLanguage
from dagmata.language.count import count, mass_by_size
from dagmata.language.polynomial import Polynomial
from tests.language.cases import EXAMPLE_6, EXPECTED, FEW_REPEATS, case
from tests.oracles.language import brute_language
from tests.strategies import automata, root_modes


def amounts(row):
    return row.graphs, row.runs, row.mass


def assert_bounded(rough, exact):
    for bounds, value in zip(amounts(rough), amounts(exact), strict=True):
        least, most = (bounds.least, bounds.most) if isinstance(bounds, Interval) else [bounds] * 2
        assert least <= value
        assert most is None or value <= most


def assert_counts(automaton, roots, max_nodes, max_degree=None):
    language = brute_language(automaton, roots, max_nodes, max_degree)
    rows = count(automaton, roots, max_nodes, max_degree=max_degree)
    rough = count(automaton, roots, max_nodes, max_degree=max_degree, max_graphs=0)
    polynomials = mass_by_size(automaton, roots, max_nodes, max_degree=max_degree)
    repeats = [r for t in automaton.transitions for r in t.repeats]
    weights = [item.weight for item in (*automaton.transitions, *repeats)]
    for row, bounds in zip(rows, rough, strict=True):
        sized = [item for item in language if len(item[0].labels) == row.nodes]
        assert amounts(row) == (len(sized), sum(x[1] for x in sized), sum(x[2] for x in sized))
        assert polynomials.get(row.nodes, Polynomial({})).at(weights) == row.mass
        assert_bounded(bounds, row)


@pytest.mark.parametrize("roots", ["single", "multi"])
def test_every_case_has_its_expected_counts(roots):
    for name, expected in EXPECTED.items():
        size = len(expected[roots]["graphs"])
        rows = count(case(name), roots, size)
        assert {str(row.nodes): row.graphs for row in rows} == expected[roots]["graphs"], name
        assert {str(row.nodes): row.runs for row in rows} == expected[roots]["runs"], name
        for rough, row in zip(count(case(name), roots, size, max_graphs=0), rows, strict=True):
            assert_bounded(rough, row)


@given(automata(), root_modes)
def test_plain_automata_agree_with_brute_force(automaton, roots):
    assert_counts(automaton, roots, 5)


@settings(max_examples=40)
@given(automata("planar"), root_modes)
def test_planar_automata_agree_with_brute_force(automaton, roots):
    assert_counts(automaton, roots, 5)


@settings(max_examples=25)
@given(FEW_REPEATS, root_modes)
def test_starred_automata_agree_with_brute_force(automaton, roots):
    assert_counts(automaton, roots, 4, max_degree=3)


@given(automata(), root_modes)
def test_the_recurrence_is_mass_over_symmetries(automaton, roots):
    language = BoundedLanguage(automaton, roots, timeout=Budget())
    weights = language.rules.weights()
    for nodes, mass in enumerate(language.recurrence(weights, 6)):
        listed = language.listed(nodes)
        symmetries = [language.builder.coloured(graph).symmetries() for graph, _ in listed]
        if language.is_recurrence_exact:
            symmetries = [1] * len(listed)
        assert mass == sum(
            g.weight.at(weights) / n for g, n in zip(listed, symmetries, strict=True)
        )


def test_theorem_1_has_n_factorial_graphs_without_listing_any():
    rows = count(case("theorem1"), "single", 203, max_graphs=0)
    assert [row.graphs for row in rows[2::2]] == [factorial(n) for n in range(101)]
    assert not any(row.graphs for row in rows[1::2])


def test_unordered_trees_are_counted_without_listing_any():
    # The 30th Wedderburn-Etherington number, and the rooted trees of 12 nodes.
    assert count(case("binary_trees"), "single", 60, max_graphs=0)[-1].graphs == 1406818759
    trees = parse_automaton("{} -[n]-> {p*}\n{p} -[n]-> {p*}")
    assert count(trees, "single", 12, max_degree=12, max_graphs=0)[-1].graphs == 4766


def test_example_6_has_the_masses_of_a_geometric_distribution():
    rows = count(EXAMPLE_6, "single", 41)
    assert list(map(amounts, rows[2::2])) == [(1, 1, Fraction(1, 2**n)) for n in range(1, 21)]


def test_past_the_limit_on_graphs_come_labelled_bounds():
    rows = count(case("diamond_tree"), "single", 10, max_graphs=10)
    assert [row.is_exact for row in rows[1::2]] == [True, True, True, False, False]
    assert "limit of 10 graphs" in rows[-1].reason
    with pytest.raises(TooCostlyError):
        mass_by_size(case("diamond_tree"), "single", 10, max_graphs=10)


def test_without_time_nothing_is_claimed():
    for row in count(case("theorem1"), "single", 5, timeout=0):
        assert (row.graphs, "time limit" in row.reason) == (Interval(0, None), True)


def test_a_limit_on_steps_leaves_the_small_sizes_exact_and_the_next_ones_bounded():
    rows = count(case("theorem1"), "multi", 2000, timeout=Budget().part(30_000))
    assert rows[:10] == count(case("theorem1"), "multi", 10)
    assert 0 < rows[16].graphs.width < inf
    assert rows[-1].graphs.high is None


def test_progress_hears_of_the_graphs_listed():
    heard = []
    rows = count(case("diamond_tree"), "multi", 8, progress=heard.append)
    assert heard[-2:] == [rows[5].graphs, rows[7].graphs]


@pytest.mark.parametrize("max_nodes", [0, -1, 10**9])
def test_a_senseless_bound_is_refused(max_nodes):
    with pytest.raises(InputError, match="bound on nodes"):
        count(case("theorem1"), "single", max_nodes)


def test_an_ambiguous_automaton_is_seen_to_have_too_many_graphs_without_listing():
    row = count(case("binary_counter"), "single", 783)[-1]
    assert 10**100 < row.graphs.least <= factorial(255)
    assert "limit of 200,000 graphs" in row.reason


def test_large_graphs_count_against_the_limit_by_their_nodes(monkeypatch):
    monkeypatch.setattr("dagmata.language.listing.MAX_GRAPHS", 0)
    monkeypatch.setattr("dagmata.language.listing._NODES_PER_GRAPH", 1)
    with pytest.raises(TooCostlyError, match="in memory"):
        mass_by_size(case("diamond_tree"), "single", 10, max_graphs=60)


@pytest.mark.parametrize("roots", ["single", "multi"])
def test_a_listed_class_counts_as_its_labels_spelled_out(roots):
    rest = "{} -[r]-> {p, p}\n{p, p} -[z]-> {}\n"
    by_class = dagmata.parse_automaton(f"class a: [x], [y], [z]\n{rest}{{p}} -<a>-> {{}} @ 1/3")
    spelled = dagmata.parse_automaton(rest + "{p} -[x]-> {} @ 1/3\n{p} -[y]-> {} @ 1/3")
    assert dagmata.count(by_class, roots, 6) == dagmata.count(spelled, roots, 6)
    assert dagmata.prove(by_class, roots, 2, local=True).weights["t3"] == Fraction(1, 2)
