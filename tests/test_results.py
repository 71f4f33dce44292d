"""What holds for all public questions about languages: truth values, root modes and limits."""

import inspect
from fractions import Fraction

import pytest

import dagmata
from dagmata import Bounds, Graph, Interval, parse_automaton
from dagmata.core import limits as budget
from dagmata.core.limits import DEFAULT_TIMEOUT
from dagmata.proofs.prove import in_each_mode

PATHS = parse_automaton("{} -[a]-> {p}\n{p} -[b]-> {p} @ 1/2\n{p} -[e]-> {} @ 1/2")
TRIPLE = parse_automaton("{} -[a]-> {p, p, p}\n{p, p, p} -[e]-> {}")
PAIR = parse_automaton("{} -[a]-> {p}\n{p, p} -[j]-> {}")
NOTHING = parse_automaton("{} -[a]-> {p}")
PLANAR_RING = parse_automaton("() -[a]-> (p, p)\n(p, p) -[e]-> ()")
PATH = Graph("ae", [(0, 1)])


def forged():
    return dagmata.verify(TRIPLE, dagmata.prove(PATHS, "single").certificate)


YES = {
    "feasible": lambda: dagmata.prove(PATHS, "single"),
    "feasible in both": lambda: dagmata.prove(PATHS),
    "feasible within a bound": lambda: dagmata.prove(PATHS, "single", 4),
    "verified": lambda: dagmata.verify(TRIPLE, dagmata.prove(TRIPLE, "multi").certificate),
    "accepted": lambda: dagmata.recognize(PATHS, PATH),
    "weighed": lambda: dagmata.weigh(PATHS, PATH),
    "at least one": lambda: Bounds(1, None),
    "some mass": lambda: Interval(Fraction(1, 2), None),
}
NO = {
    "infeasible": lambda: dagmata.prove(TRIPLE, "multi"),
    "empty": lambda: dagmata.prove(PAIR, "single"),
    "empty in both": lambda: dagmata.prove(NOTHING),
    "empty within a bound": lambda: dagmata.prove(PATHS, "single", 1),
    "infeasible within a bound": lambda: dagmata.prove(PATHS, "single", 5, min_weight=1),
    "first infeasible": lambda: dagmata.smallest_infeasible_bound(PATHS, "single", min_weight=1),
    "not verified": forged,
    "rejected": lambda: dagmata.recognize(TRIPLE, PATH),
    "not weighed": lambda: dagmata.weigh(TRIPLE, PATH),
    "no mass": lambda: dagmata.total_mass(PAIR, "single").mass,
}
NEITHER = {
    "unknown": lambda: dagmata.prove(PATHS, "single", timeout=0),
    "unknown in both": lambda: dagmata.prove(PATHS, timeout=0),
    "unknown within a bound": lambda: dagmata.prove(PATHS, "single", 4, timeout=0),
    "summable": lambda: dagmata.prove(PLANAR_RING, "multi"),
    "modes at odds": lambda: dagmata.prove(TRIPLE),
    "total": lambda: dagmata.total_mass(TRIPLE, "multi"),
    "unknown mass": lambda: dagmata.total_mass(PATHS, "single", timeout=0).mass,
    "answer": lambda: dagmata.total_mass(PATHS, "single").probabilistic,
    "emptiness": lambda: dagmata.decide_emptiness(PAIR, "single"),
    "finiteness": lambda: dagmata.decide_finiteness(PATHS, "single"),
    "trimmed": lambda: dagmata.trim(PAIR, "single"),
    "count": lambda: dagmata.count(PAIR, "single", 3)[-1],
    "unknown count": lambda: dagmata.count(PATHS, "single", 3, timeout=0)[-1].graphs,
}


@pytest.mark.parametrize("name", [*YES, *NO, *NEITHER])
def test_only_a_yes_is_true(name):
    result = (YES | NO | NEITHER)[name]()
    if name in NEITHER:
        with pytest.raises(TypeError):
            bool(result)
    else:
        assert bool(result) == (name in YES)


def parameters_named(name):
    functions = {public: getattr(dagmata, public) for public in dagmata.__all__}
    signatures = {k: inspect.signature(f) for k, f in functions.items() if inspect.isfunction(f)}
    return {k: s.parameters[name] for k, s in signatures.items() if name in s.parameters}


def test_no_function_insists_on_a_root_mode_in_the_call():
    assert {parameter.default for parameter in parameters_named("roots").values()} == {None}


@pytest.mark.parametrize(
    "has_graphs",
    [
        lambda a, **k: dagmata.prove(a, **k).verdict != "empty",
        lambda a, **k: dagmata.prove(a, max_nodes=3, **k).verdict != "empty",
        lambda a, **k: dagmata.smallest_infeasible_bound(a, max_nodes=3, **k).verdict != "empty",
        lambda a, **k: dagmata.total_mass(a, **k).mass.high != 0,
        lambda a, **k: dagmata.decide_emptiness(a, **k).verdict == "nonempty",
        lambda a, **k: dagmata.decide_finiteness(a, **k).roots == "multi",
        lambda a, **k: not dagmata.trim(a, **k).removed,
        lambda a, **k: dagmata.count(a, max_nodes=3, **k)[-1].graphs == 1,
        lambda a, **k: 3 in dagmata.mass_by_size(a, max_nodes=3, **k),
        lambda a, **k: len(list(dagmata.enumerate_graphs(a, **k))) == 1,
    ],
)
def test_the_root_mode_is_that_of_the_call_or_else_of_the_file(has_graphs):
    single, multi = (dagmata.Automaton(PAIR.transitions, roots) for roots in ("single", "multi"))
    assert (has_graphs(single), has_graphs(multi)) == (False, True)
    assert (has_graphs(single, roots="multi"), has_graphs(multi, roots="single")) == (True, False)


@pytest.mark.parametrize("name", ["total_mass", "decide_emptiness", "decide_finiteness"])
def test_a_root_mode_is_never_guessed(name):
    with pytest.raises(dagmata.InputError, match="which language"):
        getattr(dagmata, name)(PAIR)


def test_every_search_of_a_language_has_a_limit_by_default():
    limits = parameters_named("timeout")
    names = "prove total_mass trim count normalize enumerate_graphs intersect union expand"
    assert {limits[name].default for name in names.split()} == {DEFAULT_TIMEOUT}


@pytest.mark.parametrize("is_bounded", [False, True])
@pytest.mark.parametrize("hard", ["single", "multi"])
def test_a_hard_root_mode_does_not_starve_the_other(monkeypatch, is_bounded, hard):
    limit = budget.Budget(8)
    start = budget.monotonic()
    monkeypatch.setattr(budget, "monotonic", lambda: start + limit.spent / 100_000)

    def answer(mode, part):
        try:
            part.spend(10)
            while mode == hard:
                part.spend(1000)
        except dagmata.TooCostlyError as error:
            return type(error)
        return mode

    expected = [dagmata.OutOfTimeError if mode == hard else mode for mode in ("single", "multi")]
    assert in_each_mode(answer, None, limit, is_bounded) == expected


def test_arithmetic_that_would_outlast_the_limit_is_not_begun(monkeypatch):
    monkeypatch.setattr(budget, "monotonic", lambda: 0.0)
    tiny = PATHS.with_weights([1, "1e-99999", 1])
    assert "too short" in dagmata.count(tiny, "single", 500, timeout=0.1)[-1].reason


def test_a_bounded_question_too_large_to_state_is_unknown():
    star = parse_automaton("{} -[a]-> {p*, q*}\n{p*, q*} -[e]-> {}")
    assert dagmata.prove(star, "single", 9, max_degree=10**5).verdict == "unknown"
