from collections import Counter
from fractions import Fraction
from itertools import islice
from math import factorial

import pytest
from hypothesis import assume, given, settings
from scipy.stats import chisquare

from dagmata import Graph, InputError, UnsupportedError, parse_automaton, recognize, weigh
from dagmata.core.limits import Budget
from dagmata.language.distribution import Geometric
from dagmata.proofs.enumerate import enumerate_graphs
from dagmata.proofs.normalize import normalize
from tests.language.cases import EXAMPLE_6, case, form
from tests.oracles.language import brute_language
from tests.strategies import automata, root_modes

FANS = (
    "{} -[a]-> {p* @ 1/2}\n{p} -[x]-> {} @ 2/3\n{p} -[y]-> {}\n{p} -[f]-> {p, p, q}\n{q} -[z]-> {}"
)
CHOICES = """
    {} -[a]-> {p} @ 2
    {} -[A]-> {p} @ 1/3
    {p} -[b]-> {p, q} @ 3/2
    {p} -[c]-> {r}
    {r, q} -[d]-> {r} @ 1/2
    {q} -[x]-> {} @ 1/5
    {r} -[e]-> {}
"""


@pytest.mark.parametrize(
    ("automaton", "roots", "max_nodes", "options"),
    [
        pytest.param(parse_automaton(CHOICES), "single", 7, {}, id="by-moves"),
        pytest.param(case("theorem1"), "single", 11, {"sizes": Geometric("2/3")}, id="by-size"),
        pytest.param(
            case("binary_trees"), "single", 14, {"sizes": {8: 0.25, 14: 0.75}}, id="trees"
        ),
        pytest.param(parse_automaton(FANS), "single", 6, {"max_degree": 4}, id="starred"),
        pytest.param(case("ambiguous_trees"), "single", 10, {}, id="ambiguous"),
        pytest.param(case("parity_even"), "multi", 6, {}, id="symmetric"),
        pytest.param(EXAMPLE_6, "single", 11, {}, id="planar"),
    ],
)
def test_frequencies_agree_with_exact_probabilities(automaton, roots, max_nodes, options):
    distribution = normalize(automaton, roots, max_nodes, **options)
    graphs = enumerate_graphs(automaton, roots, max_nodes, max_degree=options.get("max_degree"))
    chances = {form(graph): p for graph in graphs if (p := distribution.probability(graph))}
    assert sum(chances.values()) == 1
    drawn = Counter(map(form, distribution.sample(3000, seed=1)))
    assert drawn.keys() <= chances.keys()
    expected = [float(3000 * chance) for chance in chances.values()]
    assert chisquare([drawn[key] for key in chances], expected).pvalue > 0.001


@settings(max_examples=25)
@given(automata(), root_modes)
def test_rescaling_agrees_with_brute_force(automaton, roots):
    language = brute_language(automaton, roots, 4)
    assume(language)
    distribution = normalize(automaton, roots, 4)
    total = sum(weight for _, _, weight in language)
    assert all(distribution.probability(graph) == w / total for graph, _, w in language)


def test_conditioning_on_size_gives_the_distribution_after_theorem_1():
    automaton = case("theorem1")
    distribution = normalize(automaton, "single", sizes=Geometric())
    for n in 0, 1, 2, 30:
        graph = next(enumerate_graphs(automaton, "single", min_nodes=2 * n + 3))
        assert distribution.probability(graph) == Fraction(1, 2 ** (n + 1) * factorial(n))


def test_the_largest_size_keeps_what_is_left():
    bounded = normalize(case("theorem1"), "single", 8, sizes=Geometric())
    assert dict(bounded.sizes()) == {3: 0.5, 5: 0.25, 7: 0.25}
    assert dict(normalize(case("finite_trees"), "single", sizes=Geometric()).sizes()) == {3: 1}


def test_sizes_whose_graphs_weigh_nothing_are_skipped():
    automaton = case("theorem1").with_weights([1, 0, 1, 1, 1])
    assert list(islice(normalize(automaton, "single", sizes=Geometric()).sizes(), 3)) == [(3, 1)]


@pytest.mark.parametrize(("name", "nodes"), [("theorem1", 101), ("binary_trees", 100)])
def test_large_graphs_are_drawn_without_listing(name, nodes):
    distribution = normalize(case(name), "single", sizes={nodes: 1}, max_graphs=0)
    first, second = distribution.sample(2, seed=5)
    assert len(first.labels) == nodes
    assert recognize(case(name), first, roots="single").verdict == "accepted"
    assert first != second
    assert list(distribution.sample(2, seed=5)) == [first, second]


def test_graphs_outside_the_language_or_the_bound_have_probability_0():
    distribution = normalize(case("theorem1"), "single", 3)
    larger = next(enumerate_graphs(case("theorem1"), "single", min_nodes=5))
    assert [distribution.probability(g) for g in (larger, Graph("a"), Graph(""))] == [0, 0, 0]


def test_the_rescaled_automaton_weighs_graphs_by_their_probability():
    distribution = normalize(case("example3"), "single", 6)
    for graph in enumerate_graphs(case("example3"), "single", 6):
        weight = weigh(distribution.automaton(), graph, exact=True).weight
        assert weight == distribution.probability(graph)
    with pytest.raises(UnsupportedError, match="many roots"):
        normalize(case("example3"), "multi", 6).automaton()
    with pytest.raises(UnsupportedError, match="conditioned"):
        normalize(case("example3"), "single", sizes=Geometric()).automaton()


@pytest.mark.parametrize(
    ("max_nodes", "sizes", "message"),
    [
        (None, None, "give a bound"),
        (2, None, "no graph of at most 2 nodes"),
        (None, {3: "1/2"}, "sum to 1/2"),
        (None, {3: 2, 5: -1}, "negative"),
        (None, {4: 1}, "no graph of 4 nodes"),
        (4, {5: 1}, "past the bound"),
    ],
)
def test_what_is_no_distribution_is_refused(max_nodes, sizes, message):
    with pytest.raises(InputError, match=message):
        normalize(case("theorem1"), "single", max_nodes, sizes=sizes)


@pytest.mark.parametrize(
    ("text", "nodes"),
    [
        pytest.param(CHOICES.replace("{p, q} @", "{p, q, q} @"), 6, id="twins"),
        pytest.param(
            "{} -[a]-> {p, p, q}\n{p} -[b]-> {p, q} @ 1/2\n{q} -[b]-> {p} @ 3\n"
            "{p, p} -[e]-> {}\n{p, q} -[e]-> {} @ 2\n{p} -[e]-> {}",
            4,
            id="parallel-and-ambiguous",
        ),
    ],
)
def test_draws_are_exact_where_symmetric_graphs_are_too_many_to_list(text, nodes):
    automaton = parse_automaton(text)
    language = brute_language(automaton, "single", nodes)
    weights = {form(graph): w for graph, _, w in language if len(graph.labels) == nodes}
    unlisted = normalize(automaton, "single", sizes={nodes: 1}, max_graphs=0)
    drawn = Counter(map(form, unlisted.sample(2000, seed=1)))
    assert drawn.keys() <= weights.keys()
    expected = [float(2000 * weight / sum(weights.values())) for weight in weights.values()]
    assert chisquare([drawn[key] for key in weights], expected).pvalue > 0.001


@pytest.mark.parametrize(
    ("max_nodes", "sizes"), [(None, Geometric()), (50_000, None), (None, {50_000: 1})]
)
def test_an_empty_language_is_refused_at_once(max_nodes, sizes):
    odd_edges = "{} -[a]-> {p}\n{p} -[b]-> {p, q, q}\n{p} -[c]-> {q}\n{q, q} -[d]-> {}"
    steps = Budget().part(100_000)
    with pytest.raises(InputError, match="no graph"):
        normalize(parse_automaton(odd_edges), "single", max_nodes, sizes=sizes, timeout=steps)
