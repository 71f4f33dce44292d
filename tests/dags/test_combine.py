import random
from math import prod

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dagmata
from dagmata import Graph, expand, intersect, parse_automaton, union, weigh
from tests.oracles.runs import brute_runs
from tests.runs import builders
from tests.runs.strategies import queries, random_automaton, random_graph

multiset_variants = st.sampled_from(["plain", "starred", "classes"])


def runs_and_weight(automaton, graph):
    runs = brute_runs(automaton, graph, roots="multi")
    return len(runs), sum(weight for _, weight, _ in runs)


def measured(automaton, graph):
    """Weigh with the automaton as it comes back from a file."""
    saved = parse_automaton(dagmata.format_automaton(automaton))
    result = weigh(saved, graph, roots="multi", exact=True)
    return result.runs, result.weight


@settings(max_examples=150)
@given(st.integers(0, 2**32), multiset_variants, multiset_variants)
def test_weights_add_in_a_union_and_multiply_in_an_intersection(seed, one, other):
    rng = random.Random(seed)
    graph = random_graph(rng, most_edges=4)
    both = random_automaton(rng, graph, one), random_automaton(rng, graph, other)
    relabelled = Graph(rng.choices("abx", k=len(graph.labels)), graph.edges)
    either, common = union(*both), intersect(*both)
    for tried in graph, relabelled:
        runs, weights = zip(*(runs_and_weight(automaton, tried) for automaton in both), strict=True)
        assert measured(common, tried) == (prod(runs), prod(weights))
        # A graph without edges has one run at most, whatever accepts it.
        assert measured(either, tried) == (sum(runs) if tried.edges else max(runs), sum(weights))


def test_a_label_without_common_transitions_does_not_fall_back():
    first = parse_automaton("{p} -[a]-> {}\n{} -<*>-> {}")
    common = intersect(first, parse_automaton("{} -<*>-> {}"))
    assert [bool(dagmata.recognize(common, Graph(label))) for label in "ab"] == [False, True]


def test_a_named_fallback_can_serve_several_labels_in_a_union():
    either = union(parse_automaton("any: {} -<*>-> {}"), parse_automaton("{} -[x]-> {}"))
    assert [weigh(either, Graph(label), exact=True).weight for label in "xy"] == [2, 1]


def test_root_modes_and_planar_sides_are_never_mixed_silently():
    plain, planar = builders.example("example1"), builders.example("example6")
    single = dagmata.Automaton(plain.transitions, "single")
    assert intersect(plain, single).roots == "single"
    with pytest.raises(dagmata.InputError, match="root modes"):
        union(plain, single)
    for combine in union, intersect:
        with pytest.raises(dagmata.UnsupportedError, match="planar"):
            combine(single, planar)
    nested = builders.example_graphs("example2.mrp")["nested"]
    assert weigh(union(planar, planar), nested, exact=True).runs == 2


@given(queries("starred"))
def test_expansion_keeps_runs_and_weights_up_to_its_degree(query):
    automaton, graph, _ = query
    degree = max(len(i) + len(o) for i, o in zip(graph.incoming, graph.outgoing, strict=True))
    plain = expand(automaton, degree).automaton
    assert plain.is_plain
    assert measured(plain, graph) == runs_and_weight(automaton, graph)
