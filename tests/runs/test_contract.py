"""What every engine must do, for every variant of automaton."""

import gc
import os
import signal
import threading
from functools import partial
from itertools import islice

import networkx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dagmata
from dagmata import Graph, all_runs, parse_automaton, recognize, recognize_all
from dagmata.runs import engines
from dagmata.runs.query import NumberedRun
from tests.oracles.runs import brute_runs
from tests.runs import builders
from tests.strategies import VARIANTS, queries

every_engine = pytest.mark.parametrize("engine", list(dagmata.Engine))


@every_engine
@pytest.mark.parametrize("variant", VARIANTS)
@given(data=st.data())
def test_runs_are_those_of_brute_force(engine, variant, data):
    automaton, graph, arguments = data.draw(queries(variant))
    expected = sorted(states for states, _, _ in brute_runs(automaton, graph, **arguments))
    try:
        found = sorted(all_runs(automaton, graph, engine=engine, **arguments))
        result = recognize(automaton, graph, engine=engine, **arguments)
    except dagmata.UnsupportedError:
        assert (engine, automaton.is_planar, graph.is_acyclic) == ("dp", True, True)
        assert max(map(len, graph.incoming)) > 1
        return
    assert found == expected
    assert result.verdict == ("accepted" if expected else "rejected")
    assert result.run in (expected or [None])


@every_engine
def test_the_graphs_of_example_2_have_one_run_each(engine):
    automaton, graphs = builders.example("example1"), builders.example_graphs("example2.mrp")
    spine = ("p", "p", "p", "p'", "p'", "p'")
    for name in "nested", "crossed":
        assert list(all_runs(automaton, graphs[name], engine=engine)) == [(*spine, "q", "q")]
    assert not dagmata.stats(graphs["non-planar"]).planar
    assert recognize(automaton, graphs["non-planar"], roots="single", engine=engine)
    assert not recognize(automaton, graphs["stranded"], engine=engine)


@pytest.mark.parametrize("engine", ["auto", "sat", "smt"])
def test_example_6_accepts_only_the_nested_graph(engine):
    graphs = builders.example_graphs("example2.mrp").values()
    results = recognize_all(builders.example("example6"), graphs, engine=engine)
    assert [result.id for result in results if result] == ["nested"]


@pytest.mark.parametrize("engine", ["auto", "sat", "smt"])
def test_planar_automata_reject_k33_whatever_their_states(engine):
    k33 = builders.oriented(networkx.complete_bipartite_graph(3, 3))
    text = "{} -[x]-> {p, p, p}\n{p, p, p} -[x]-> {}"
    assert recognize(parse_automaton(text), k33, engine=engine)
    planar = parse_automaton(text.replace("{", "(").replace("}", ")"))
    assert not recognize(planar, k33, engine=engine)


@every_engine
@pytest.mark.parametrize("counts", [(19,), (10, 9), (5, 5, 5, 4)])
def test_nineteen_interchangeable_edges(engine, counts):
    automaton, graph = builders.star_automaton(counts), builders.star(19)
    run = recognize(automaton, graph, engine=engine).run
    assert tuple(run.count(f"q{i}") for i in range(len(counts))) == counts
    crowded = dict.fromkeys(range(counts[0] + 1), "q0") if len(counts) > 1 else None
    assert not crowded or not recognize(automaton, graph, pins=crowded, engine=engine)


@pytest.mark.parametrize("engine", ["auto", "sat", "smt"])
def test_nineteen_different_states_and_a_pigeonhole(engine):
    automaton = builders.star_automaton([1] * 19)
    assert len(set(islice(all_runs(automaton, builders.star(19), engine="sat"), 3))) == 3
    assert recognize(automaton, builders.star(19), engine=engine)
    picky = [dagmata.Transition([f"q{i}"], "m", []) for i in range(16)]
    graph = Graph("r" + "m" * 17 + "ll", builders.star(19).edges)
    assert not recognize(dagmata.Automaton([*automaton.transitions, *picky]), graph, engine=engine)


@every_engine
def test_root_modes(engine):
    automaton = parse_automaton("{} -[a]-> {p}\n{p, p} -[j]-> {}\n{p} -[e]-> {}")
    graphs = Graph("ae", [(0, 1)]), Graph("aaj", [(0, 2), (1, 2)]), Graph("aeae", [(0, 1), (2, 3)])
    for roots, expected in ("single", 1), ("multi", 2), (None, 3):
        results = recognize_all(automaton, graphs, roots=roots, engine=engine)
        assert list(map(bool, results)) == [position < expected for position in range(3)]


@every_engine
def test_a_graph_without_nodes_is_rejected(engine):
    result = recognize(builders.example("example1"), Graph([]), engine=engine)
    assert str(result.explain()) == "the graph has no node"


@every_engine
def test_planar_automata_take_trees_of_any_size(engine):
    automaton = parse_automaton("() -[r]-> (p)\n(p) -[a]-> (p)\n(p) -[e]-> ()")
    chain = Graph("r" + "a" * 998 + "e", [(node, node + 1) for node in range(999)])
    assert recognize(automaton, chain, engine=engine)


@every_engine
def test_edge_colourings(engine):
    k33 = builders.oriented(networkx.complete_bipartite_graph(3, 3))
    assert len(list(all_runs(builders.COLOURING, k33, engine=engine))) == 12
    assert not recognize(builders.COLOURING, builders.flower_snark(5), engine=engine)


def test_auto_turns_to_the_dynamic_program_where_sat_is_slow():
    assert not recognize(builders.COLOURING, builders.flower_snark(151), timeout=30)


@every_engine
def test_running_out_of_time_is_unknown_and_never_no(engine):
    result = recognize(builders.COLOURING, builders.flower_snark(3001), engine=engine, timeout=0.02)
    assert (result.verdict, result.run) == ("unknown", None)
    assert "time limit" in result.reason
    for doubtful in result, result.verdict:
        with pytest.raises(TypeError):
            bool(doubtful)
    with pytest.raises(dagmata.OutOfTimeError):
        list(all_runs(builders.COLOURING, builders.flower_snark(5), engine=engine, timeout=0))


def test_a_graph_too_wide_for_dp_is_unknown_there_and_decided_by_default():
    graph = builders.oriented(networkx.random_regular_graph(3, 200, seed=1))
    assert "too wide" in recognize(builders.COLOURING, graph, engine="dp").reason
    assert recognize(builders.COLOURING, graph)


@pytest.mark.parametrize("engine", ["sat", "smt"])
def test_ctrl_c_interrupts_a_search_every_time(engine, request):
    # Hypothesis times garbage collection in a callback, which would swallow the interrupt.
    request.addfinalizer(partial(gc.callbacks.extend, gc.callbacks.copy()))
    gc.callbacks.clear()
    # A shell starts background jobs with Ctrl-C ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    graph = builders.flower_snark(3001)
    for delay in 0.8, 0.3:
        threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT)).start()
        with pytest.raises(KeyboardInterrupt):
            recognize(builders.COLOURING, graph, engine=engine, timeout=60)


def test_a_wrong_run_is_never_reported(monkeypatch):
    monkeypatch.setitem(engines._ENGINES, "smt", lambda *_: iter([NumberedRun([0] * 8)]))
    graph = builders.example_graphs("example2.mrp")["nested"]
    with pytest.raises(AssertionError, match="a bug in dagmata"):
        recognize(builders.example("example1"), graph, engine="smt")


def test_bad_arguments_are_named():
    automaton, graph = builders.example("example1"), Graph("ace", [(0, 1), (1, 2)])
    for arguments in {"pins": {2: "p"}}, {"pins": {0: "z"}}, {"engine": "z"}, {"roots": "z"}:
        with pytest.raises(dagmata.InputError, match=r"edge 2|'z'"):
            recognize(automaton, graph, **arguments)


def test_banks_stream_lazily_and_in_order_on_any_number_of_jobs():
    automaton, graphs = builders.example("example1"), builders.example_graphs("example2.mrp")
    bank = list(graphs.values()) * 50
    stream = iter(bank)
    next(recognize_all(automaton, stream))
    assert len(list(stream)) == len(bank) - 1
    assert list(recognize_all(automaton, bank, jobs=2)) == list(recognize_all(automaton, bank))
    assert list(dagmata.weigh_all(automaton, bank, jobs=2)) == list(
        dagmata.weigh_all(automaton, bank)
    )
