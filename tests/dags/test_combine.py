from itertools import product
from math import prod

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dagmata
from dagmata import Graph, expand, intersect, parse_automaton, union, weigh
from dagmata.core.limits import Budget
from dagmata.dags.side_products import SideProducts
from tests.oracles.runs import brute_runs
from tests.runs import builders
from tests.strategies import WEIGHTS, automata, graphs, queries, several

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
@given(st.data(), multiset_variants, multiset_variants)
def test_weights_add_in_a_union_and_multiply_in_an_intersection(data, one, other):
    graph = data.draw(graphs(most_edges=4))
    both = [data.draw(automata(kind, graph=graph, weights=WEIGHTS)) for kind in (one, other)]
    relabelled = Graph(data.draw(several("abx", len(graph.labels))), graph.edges)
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


RANGES = st.tuples(st.integers(0, 2), st.none() | st.integers(0, 2)).map(
    lambda r: (r[0], None if r[1] is None else r[0] + r[1])
)


@given(
    st.dictionaries(st.sampled_from("abc"), RANGES),
    st.dictionaries(st.sampled_from("xyz"), RANGES, max_size=2),
    st.sets(st.tuples(st.sampled_from("abc"), st.sampled_from("xyz")), max_size=2),
    st.booleans(),
)
def test_side_products_hold_each_table_once_and_are_counted_right(rows, columns, barred, turn):
    if turn:
        rows, columns, barred = columns, rows, {pair[::-1] for pair in barred}
    products = SideProducts(rows, columns, lambda p, q: (p, q) not in barred, Budget())
    sides = list(products)
    assert products.count(10**9) == len(sides)
    cells = [pair for pair in product(rows, columns) if pair not in barred]

    def within(count, span):
        return span[0] <= count and (span[1] is None or count <= span[1])

    for counts in product(range(3 if len(cells) > 4 else 5), repeat=len(cells)):
        table = dict(zip(cells, counts, strict=True))
        suits = all(
            within(sum(n for pair, n in table.items() if pair[part] == state), span)
            for part, margins in enumerate((rows, columns))
            for state, span in margins.items()
        )
        holders = (all(within(n, s.get(c, (0, 0))) for c, n in table.items()) for s in sides)
        assert sum(holders) == suits


OPTIONAL = parse_automaton("{} -[r]-> {" + ", ".join(f"s{n}?" for n in range(60)) + "}")
READER = parse_automaton("{" + ", ".join(f"s{n}?" for n in range(60)) + "} -[e]-> {}")
WIDE = dagmata.Automaton(OPTIONAL.transitions + READER.transitions)


def test_optional_edges_stay_optional_where_the_other_side_allows_any_number():
    anything = parse_automaton("{p*} -<*>-> {p*}")
    assert len(intersect(WIDE, anything).transitions) == 2
    assert len(intersect(anything, WIDE).transitions) == 2


def test_a_result_is_priced_before_it_is_made(monkeypatch):
    two_states = parse_automaton("{p*, q*} -<*>-> {p*, q*}")
    star = parse_automaton("{} -[r]-> {p*}")
    monkeypatch.setattr(dagmata.Transition, "__init__", None)
    with pytest.raises(dagmata.TooCostlyError, match=r"at least [\d,]+ transitions"):
        intersect(WIDE, two_states)
    for automaton, degree in (WIDE, 8), (star, 10**5), (star, 10**12):
        with pytest.raises(dagmata.TooCostlyError, match="lower it"):
            expand(automaton, degree)


@pytest.mark.parametrize("combine", [union, intersect])
def test_combining_keeps_to_a_time_limit(combine):
    with pytest.raises(dagmata.OutOfTimeError):
        combine(WIDE, WIDE, timeout=0)
