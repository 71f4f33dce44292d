import math
import subprocess
import sys
from collections import Counter
from fractions import Fraction
from functools import partial

import networkx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dagmata
from benchmarks.workloads import split_automaton
from dagmata import Graph, parse_automaton, weigh
from dagmata.core.limits import Budget
from dagmata.runs.dp import circuit, network, planning, sweeps, tables
from dagmata.runs.dp.network import decomposition_order
from tests.oracles.runs import brute_runs
from tests.paths import ROOT
from tests.runs import builders
from tests.strategies import VARIANTS, queries


def assert_matches_brute_force(automaton, graph, arguments):
    runs = brute_runs(automaton, graph, **arguments)
    total = sum(weight for _, weight, _ in runs)
    result = weigh(automaton, graph, exact=True, best=6, marginals=True, **arguments)
    assert (result.runs, result.weight) == (len(runs), total)
    assert result.verdict == ("accepted" if runs else "rejected")
    assert result.log_weight == pytest.approx(math.log(total) if total else -math.inf, abs=1e-12)
    assert weigh(automaton, graph, **arguments).log_weight == result.log_weight
    assert_are_the_heaviest(result.best, runs)
    if not total:
        assert result.marginals is None
        return
    edges, nodes = [Counter() for _ in graph.edges], [Counter() for _ in graph.labels]
    for states, weight, matches in (run for run in runs if run[1]):
        for posterior, state in zip(edges, states, strict=True):
            posterior[state] += weight / total
        for posterior, match in zip(nodes, matches, strict=True):
            for position, part in match.items():
                posterior[automaton.names[position]] += weight / total * part / sum(match.values())
    for found, expected in zip(sum(result.marginals, ()), edges + nodes, strict=True):
        assert found == pytest.approx({key: float(value) for key, value in (+expected).items()})


def assert_are_the_heaviest(best, runs):
    assert [found.weight for found in best] == sorted((run[1] for run in runs), reverse=True)[:6]
    assert Counter(map(tuple, best)) <= Counter(run[:2] for run in runs)


@pytest.mark.parametrize("variant", VARIANTS)
@given(data=st.data())
def test_every_semiring_matches_brute_force(variant, data):
    assert_matches_brute_force(*data.draw(queries(variant)))


@pytest.mark.parametrize("variant", ["plain", "cyclic starred"])
@pytest.mark.parametrize("on_numpy", [False, True], ids=["python", "numpy"])
@given(st.data(), st.booleans(), st.booleans(), st.booleans())
def test_every_method_matches_brute_force(variant, on_numpy, data, by_logs, unpadded, by_chains):
    with builders.loops(on_numpy), pytest.MonkeyPatch.context() as patch:
        if by_logs:
            patch.setattr(network, "_LEAST_SAFE_LOG", math.inf)
        if unpadded:
            patch.setattr(sys.modules[weigh.__module__], "_FEW_NODES", 0)
        if by_chains:
            patch.setattr(tables, "_SURELY_FEW_EDGES", 0)
        assert_matches_brute_force(*data.draw(queries(variant)))


@given(queries("plain"), st.integers(0, 20))
def test_every_plan_gives_the_same_answers(query, trial):
    def plan(topology, max_products, effort, tick):
        return planning.greedy_plan(topology, trial, tick)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(planning, "plan_joins", plan)
        assert_matches_brute_force(*query)


@pytest.mark.parametrize("k", [2, 5, 9])
def test_split_states_weigh_the_same_by_every_method(k):
    """Real graphs have dense role nodes and reentrancies, which small random ones seldom do."""
    graphs = list(builders.example_graphs("harbour.amr").values())
    automaton = split_automaton(graphs * k, k, seed=k)
    ask = partial(weigh, automaton, exact=True, best=3, marginals=True)
    for graph in graphs:
        padded = ask(graph)
        assert weigh(automaton, graph).log_weight == padded.log_weight
        assert padded.log_weight == pytest.approx(math.log(padded.weight))
        for on_numpy in False, True:
            with builders.loops(on_numpy):
                assert ask(graph) == padded
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys.modules[weigh.__module__], "_FEW_NODES", 0)
            patch.setattr(tables, "_SURELY_FEW_EDGES", 0)
            plain = weigh(dagmata.Automaton(automaton.transitions), graph, exact=True)
        assert (plain.runs, plain.weight) == (padded.runs, padded.weight)


def test_a_run_far_lighter_than_its_nodes_allow_is_not_lost():
    text = "{} -[a]-> {p} @ 1e-200\n{} -[a]-> {q}\n{p} -[b]-> {p} @ 1e-200\n{q} -[b]-> {q}\n"
    automaton = parse_automaton(text + "{p} -[e]-> {}\n{q} -[e]-> {} @ 0")
    result = weigh(automaton, Graph("abbe", [(0, 1), (1, 2), (2, 3)]), marginals=True)
    assert result.log_weight == pytest.approx(-600 * math.log(10))
    assert result.marginals.edges == (pytest.approx({"p": 1}),) * 3


def test_more_runs_than_a_float_can_count():
    automaton = parse_automaton("{} -[r]-> {p*, q*}\n{p} -[l]-> {}\n{q} -[l]-> {}")
    assert weigh(automaton, builders.star(1500)).log_weight == pytest.approx(1500 * math.log(2))


@pytest.mark.parametrize("variant", [v for v in VARIANTS if "planar" not in v])
@given(data=st.data())
def test_maxsat_finds_the_heaviest_runs(variant, data):
    automaton, graph, arguments = data.draw(queries(variant))
    result = weigh(automaton, graph, best=6, max_products=0, **arguments)
    assert_are_the_heaviest(result.best, brute_runs(automaton, graph, **arguments))


@given(queries("cyclic starred"))
def test_long_sweeps_give_the_same_exact_numbers(query):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sweeps, "_PRODUCTS_PER_TICK", 2)
        patch.setattr(sweeps, "_STEPS_PER_TICK", 2)
        patch.setattr(circuit, "_SHORT_BITS", 0)
        assert_matches_brute_force(*query)


def test_maxsat_agrees_with_the_dynamic_program_where_cores_are_long():
    automaton = parse_automaton("{p?, q?, r?} -[x]-> {p? @ 1/2, q? @ 1/3, r? @ 1/5}")
    grid = builders.oriented(networkx.convert_node_labels_to_integers(networkx.grid_2d_graph(6, 6)))
    exact, wide = (weigh(automaton, grid, best=3, max_products=most) for most in (10**7, 0))
    assert (exact.verdict, wide.verdict) == ("accepted", "unknown")
    assert [run.weight for run in wide.best] == [run.weight for run in exact.best]


def test_maxsat_with_a_pin_that_no_repeat_has_room_for():
    automaton = parse_automaton("{} -[a]-> {p, q*}\n{p, q*} -[b]-> {}")
    result = weigh(automaton, Graph("ab", [(0, 1)]), pins={0: "q"}, best=1, max_products=0)
    assert result.verdict == "rejected"


def test_example_4_weighs_an_eighth():
    graph = builders.example_graphs("example4.mrp")["example4"]
    result = weigh(builders.example("example3"), graph, exact=True)
    assert (result.runs, result.weight) == (1, Fraction(1, 8))


def test_interchangeable_edges_are_counted_not_listed():
    result = weigh(builders.star_automaton((10, 10, 10)), builders.star(30), exact=True)
    assert result.runs == math.factorial(30) // math.factorial(10) ** 3


def test_a_starred_root_with_300_leaves():
    automaton = parse_automaton("{} -[r]-> {p*, q* @ 1/2}\n{p} -[l]-> {}\n{q} -[l]-> {}")
    result = weigh(automaton, builders.star(300), exact=True, max_products=10_000)
    assert (result.runs, result.weight) == (2**300, Fraction(3, 2) ** 300)


def test_a_long_graph_neither_underflows_nor_recurses():
    text = "{} -[a]-> {p}\n{p} -[b]-> {p} @ 1e-9\n{p} -[b]-> {q} @ 1e-9\n{q} -[b]-> {q} @ 1e-9"
    size = 5000
    graph = Graph("a" + "b" * size + "e", [(node, node + 1) for node in range(size + 1)])
    result = weigh(parse_automaton(text + "\n{q} -[e]-> {}"), graph, exact=True, best=2)
    assert (result.runs, len(result.best)) == (size, 2)
    assert result.log_weight == pytest.approx(math.log(size) + size * math.log(1e-9))


def test_a_hub_reads_its_edges_in_the_order_of_the_decomposition():
    rim = 60
    spokes = [(0, 1 + (37 * step) % rim) for step in range(rim)]
    fan = Graph("r" + "l" * rim, spokes + [(node, node + 1) for node in range(1, rim)])
    automaton = parse_automaton("{} -[r]-> {p{30}, q{30}}\n{p*, q*} -[l]-> {p?, q?}")
    assert len(decomposition_order(fan, Budget())) == len(fan.edges)
    result = weigh(automaton, fan, exact=True, max_products=200_000)
    assert result.runs == math.comb(60, 30) * 2 ** (rim - 1)


def test_a_wide_graph_is_refused_with_the_reason_but_has_a_best_run():
    graph = builders.oriented(networkx.random_regular_graph(3, 120, seed=2))
    weights = [2 if t.inputs == ("r",) else 1 for t in builders.COLOURING.transitions]
    plain = weigh(builders.COLOURING.with_weights(weights), graph)
    assert (plain.verdict, plain.log_weight) == ("unknown", None)
    assert "too wide" in plain.reason
    assert len({found.run for found in weigh(builders.COLOURING, graph, best=2).best}) == 2
    hard = weigh(builders.COLOURING.with_weights(weights), graph, best=10_000, timeout=0.2)
    assert (hard.verdict, hard.best) == ("unknown", None)


def test_numpy_is_loaded_by_work_or_by_warming_up_and_numba_never():
    script = """if True:
        import sys, dagmata
        from tests.runs.builders import COLOURING, flower_snark, star, star_automaton
        dagmata.weigh(COLOURING, flower_snark(5), exact=True, best=1, marginals=True)
        assert "numpy" not in sys.modules
        {}
        assert "numpy" in sys.modules and "numba" not in sys.modules
    """
    work = "for _ in range(9): dagmata.weigh(star_automaton([6] * 5), star(30))"
    for step in work, "dagmata.warm_up()":
        subprocess.run([sys.executable, "-c", script.format(step)], check=True, cwd=ROOT)
