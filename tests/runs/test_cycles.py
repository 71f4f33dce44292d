"""What ``allow_cycles`` means. The contract suite holds the engines to brute force on it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dagmata
from dagmata import Graph, parse_automaton, recognize
from tests.strategies import graphs, several

ANYTHING = parse_automaton("{p*} -[x]-> {p*}")


@pytest.mark.parametrize("engine", list(dagmata.Engine))
def test_both_ends_of_a_self_loop_are_in_one_state(engine):
    loop = Graph("x", [(0, 0)])
    swap = "{p} -[x]-> {q}\n{q} -[x]-> {p}\n"
    assert not recognize(parse_automaton(swap), loop, engine=engine, allow_cycles=True)
    stay = parse_automaton(swap + "{p} -[x]-> {p}")
    assert recognize(stay, loop, engine=engine, allow_cycles=True).run == ("p",)


def test_many_self_loops_are_counted_not_listed():
    automaton = parse_automaton("{p{20}, q{20}} -[x]-> {p*, q*}")
    result = dagmata.weigh(automaton, Graph("x", [(0, 0)] * 40), exact=True, allow_cycles=True)
    assert result.runs == 137_846_528_820  # 40 choose 20


@pytest.mark.parametrize(
    ("edges", "single", "multi"),
    [
        ([(0, 1), (1, 2), (2, 0)], None, None),
        ([(0, 1), (1, 2), (2, 1)], None, None),
        ([(0, 2), (1, 2), (2, 2)], "roots", None),
        ([(0, 1), (2, 2)], "disconnected", "disconnected"),
    ],
)
def test_one_root_means_connected_with_at_most_one(edges, single, multi):
    for roots, cause in ("single", single), ("multi", multi), (None, None):
        result = recognize(ANYTHING, Graph("xxx", edges), roots=roots, allow_cycles=True)
        assert (None if result else result.explain().cause) == cause


def test_a_planar_automaton_derives_no_cycle():
    result = recognize(parse_automaton("(p) -[x]-> (p)"), Graph("x", [(0, 0)]), allow_cycles=True)
    assert str(result.explain()) == "cyclic: (0 / x) -> (0 / x); no planar run has a cycle"


@given(st.data(), st.booleans())
def test_an_induced_automaton_accepts_its_cyclic_graphs(data, generalize):
    drawn = [data.draw(graphs(cyclic=True, most_nodes=4)) for _ in range(4)]
    bank = [Graph(data.draw(several(["a", ":r", ":s"], len(g.labels))), g.edges) for g in drawn]
    automaton = dagmata.induce(bank, generalize=generalize, allow_cycles=True)
    assert dagmata.coverage(automaton, bank, allow_cycles=True)[:2] == (4, 4)
