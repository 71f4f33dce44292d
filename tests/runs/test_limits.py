"""Searches end at their limits, and what they return then cannot pass for an answer."""

import inspect
from fractions import Fraction
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dagmata
from dagmata import Graph, all_runs, parse_automaton, weigh
from dagmata.core import limits
from dagmata.runs import encoding
from tests.runs import builders
from tests.strategies import VARIANTS, queries

K4 = Graph("xxxx", [(a, b) for b in range(4) for a in range(b)])
TINY = parse_automaton("{} -[a]-> {p}\n{p} -[b]-> {p} @ 1e-400\n{p} -[e]-> {}")


def chain(length):
    return Graph("a" + "b" * length + "e", [(node, node + 1) for node in range(length + 1)])


class Clock:
    """Stands still, or moves by ``step`` at each look."""

    now = step = 0.0

    def __call__(self):
        self.now += self.step
        return self.now


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(limits, "monotonic", clock)
    return clock


@pytest.mark.parametrize(
    "name",
    [
        "recognize",
        "recognize_all",
        "all_runs",
        "weigh",
        "weigh_all",
        "encode",
        "refute",
        "coverage",
    ],
)
def test_every_search_has_a_limit_by_default(name):
    timeout = inspect.signature(getattr(dagmata, name)).parameters["timeout"]
    assert timeout.default == limits.DEFAULT_TIMEOUT


def test_only_an_accepted_graph_is_true():
    assert weigh(builders.COLOURING, K4)
    assert weigh(builders.COLOURING.with_weights([0] * 8), K4)
    assert all_runs(builders.COLOURING, K4)
    assert not weigh(builders.COLOURING, Graph("x"))
    assert not all_runs(builders.COLOURING, Graph("x"))
    with pytest.raises(TypeError, match="no verdict"):
        bool(weigh(builders.COLOURING, K4, best=1, max_products=0))


def test_runs_that_were_cut_short_never_look_complete():
    runs = all_runs(builders.COLOURING, K4, timeout=0)
    for ask in bool, list, list:
        with pytest.raises(dagmata.OutOfTimeError):
            ask(runs)


@pytest.mark.parametrize("engine", list(dagmata.Engine))
def test_a_slow_reader_of_runs_uses_none_of_the_limit(clock, engine):
    runs = all_runs(builders.COLOURING, K4, engine=engine, timeout=100)
    clock.now += 1000
    assert runs
    found = set()
    for run in runs:
        found.add(run)
        clock.now += 1000
    assert len(found) == 6


def test_the_time_for_all_runs_adds_up(clock):
    runs = all_runs(builders.star_automaton((5, 5)), builders.star(10), timeout=300)
    clock.step = 1
    next(runs)
    with pytest.raises(dagmata.OutOfTimeError):
        list(runs)


def test_coverage_counts_undecided_graphs_apart():
    graphs = [K4, Graph("x")]
    assert dagmata.coverage(builders.COLOURING, graphs) == (2, 1, 0, 0, 0)
    assert dagmata.coverage(builders.COLOURING, graphs, timeout=0) == (0, 0, 0, 0, 2)


def test_long_exact_weights_are_given_or_refused_by_their_price(clock):
    result = weigh(TINY, chain(300), exact=True, best=1, timeout=0.001)
    assert result.weight == result.best[0].weight == Fraction(1, 10**120_000)
    halves = TINY.with_weights([1, Fraction(1, 2**10_000), 1])
    assert weigh(halves, chain(3000), exact=True).weight.denominator == 1 << 30_000_000
    assert "too short" in weigh(halves, chain(3000), exact=True, timeout=1).reason
    assert "digits" in weigh(halves, chain(7000), exact=True, timeout=None).reason


def test_recognition_computes_no_weights():
    automaton = parse_automaton("{} -[r]-> {q* @ 1e-90000}\n{q} -[l]-> {}")
    assert dagmata.recognize(automaton, builders.star(2000))
    assert weigh(automaton, builders.star(2000))
    assert "bits" in weigh(automaton, builders.star(2000), best=1).reason


def test_more_best_runs_than_can_be_held_are_refused_if_there_are_so_many():
    assert len(weigh(builders.COLOURING, K4, best=10**9).best) == 6
    result = weigh(builders.star_automaton((20, 20)), builders.star(40), best=10**9, timeout=None)
    assert "best runs" in result.reason


@pytest.mark.parametrize("format", ["dimacs", "smtlib"])
def test_a_formula_stops_growing_inside_one_node(monkeypatch, format):
    encode = partial(dagmata.encode, builders.star_automaton([20] * 10), builders.star(200), format)
    with pytest.raises(dagmata.OutOfTimeError):
        encode(timeout=0)
    monkeypatch.setattr(encoding, "MAX_CLAUSES", 5000)
    monkeypatch.setattr(encoding, "MAX_SCRIPT_TERMS", 5000)
    with pytest.raises(dagmata.TooCostlyError, match="over 5,000"):
        encode()


def test_a_picture_of_a_rejection_keeps_to_its_limit():
    rejection = dagmata.recognize(builders.COLOURING, builders.flower_snark(3))
    assert "limit" in dagmata.picture(rejection, timeout=0).dot
    assert "limit" not in dagmata.picture(rejection).dot


@given(st.sampled_from(VARIANTS).flatmap(queries))
def test_steps_depend_neither_on_caches_nor_on_numpy(query):
    automaton, graph, arguments = query
    outcomes = []
    for on_numpy in False, True:
        budget = limits.Budget()
        with builders.loops(on_numpy):
            wanted = {"exact": True, "best": 3, "marginals": True}
            result = weigh(automaton, graph, timeout=budget, **wanted, **arguments)
        outcomes.append((result, budget.spent))
    assert outcomes[0] == outcomes[1]
    assert result.verdict != "unknown"


@pytest.mark.parametrize(
    "ask",
    [
        weigh,
        partial(weigh, best=1, max_products=0),
        partial(dagmata.recognize, engine="sat"),
        partial(dagmata.recognize, engine="dp"),
    ],
)
def test_a_search_fits_in_the_steps_that_it_spends_and_no_fewer(ask):
    ask, budget = partial(ask, builders.COLOURING, builders.flower_snark(5)), limits.Budget()
    assert ask(timeout=budget).verdict == "rejected"
    steps = budget.spent
    assert ask(timeout=budget.part(steps)).verdict == "rejected"
    assert ask(timeout=budget.part(steps - 1)).verdict == "unknown"


def test_a_node_is_too_wide_whether_or_not_it_was_weighed_before():
    ask = partial(weigh, builders.star_automaton((5, 5)), builders.star(10))
    before = ask(max_products=100)
    assert "a node is too wide" in before.reason
    assert ask()
    assert ask(max_products=100) == before


def test_an_unfinished_plan_is_never_carried_out(monkeypatch):
    automaton = parse_automaton("{p?, q?, r?} -[x]-> {p? @ 1/2, q? @ 1/3, r? @ 1/5}")
    right = [(at, at + 1) for at in range(25) if at % 5 < 4]
    grid = Graph("x" * 25, [*right, *((at, at + 5) for at in range(20))])
    assert weigh(automaton, grid).log_weight < 0
    monkeypatch.setattr("dagmata.runs.dp.planning._HOPELESS", 3000)
    assert weigh(automaton, grid).log_weight is None
