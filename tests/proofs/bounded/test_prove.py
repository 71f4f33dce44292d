from collections import Counter
from fractions import Fraction
from math import factorial, isclose

import pytest
import z3
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import dagmata
from dagmata import Graph, InputError, UnsupportedError, parse_automaton
from dagmata.core.errors import OutOfTimeError, TooCostlyError
from dagmata.core.limits import Budget
from dagmata.language.count import count
from dagmata.language.polynomial import Polynomial
from dagmata.proofs.bounded.algebraic import Algebraic
from dagmata.proofs.bounded.conditions import Condition, script_of, solve
from dagmata.proofs.enumerate import enumerate_graphs
from dagmata.proofs.prove import prove, smallest_infeasible_bound
from tests.language.cases import EXAMPLE_6, case
from tests.oracles.language import brute_language
from tests.strategies import POSITIVE, automata, root_modes

THEOREM_1 = case("theorem1")


def z3_says(script):
    solver = z3.Solver(ctx=z3.Context())
    solver.set(timeout=20_000)
    solver.from_string(script)
    return str(solver.check())


def near_weights(automaton, proof):
    return automaton.with_weights([getattr(w, "low", w) for w in proof.weights.values()])


def test_theorem_1_turns_infeasible_at_9_nodes():
    feasible = prove(THEOREM_1, "single", 8, min_weight="3/4")
    assert (feasible.verdict, feasible.max_nodes) == ("feasible", 8)
    assert min(feasible.weights.values()) >= Fraction(3, 4)
    assert sum(w for _, _, w in brute_language(feasible.weighted_automaton(), "single", 8)) == 1
    assert z3_says(feasible.formula(with_weights=True)) == "sat"
    infeasible = prove(THEOREM_1, "single", 9, min_weight="3/4")
    assert (infeasible.verdict, infeasible.weights) == ("infeasible", None)
    assert infeasible.conflict == ("every weight is at least 3/4",)
    assert z3_says(infeasible.smtlib) == z3_says(infeasible.formula()) == "unsat"


@pytest.mark.parametrize(("floor", "nodes"), [("3/4", 9), ("1/2", 25), ("1/4", 93), ("1/10", 553)])
def test_the_smallest_infeasible_bounds_of_theorem_1(floor, nodes):
    proof = smallest_infeasible_bound(THEOREM_1, "single", min_weight=floor)
    assert (proof.verdict, proof.max_nodes) == ("infeasible", nodes)
    assert z3_says(proof.smtlib) == "unsat"
    below = prove(THEOREM_1, "single", nodes - 1, min_weight=floor)
    assert sum(row.mass for row in count(below.weighted_automaton(), "single", nodes - 1)) == 1


@settings(max_examples=25)
@given(
    automata() | automata("planar"),
    root_modes,
    st.sampled_from(["1/3", "1/2"]),
    st.sampled_from([None, "2/3", 1]),
)
def test_the_search_finds_the_first_infeasible_bound(automaton, roots, floor, ceiling):
    limits = {"min_weight": floor, "max_weight": ceiling}
    verdicts = [prove(automaton, roots, nodes, **limits).verdict for nodes in range(1, 6)]
    assert "unknown" not in verdicts
    first = verdicts.index("infeasible") if "infeasible" in verdicts else 4
    proof = smallest_infeasible_bound(automaton, roots, 5, **limits)
    assert (proof.max_nodes, proof.verdict) == (first + 1, verdicts[first])


def test_the_distribution_after_theorem_1_does_not_factor():
    graphs = list(enumerate_graphs(THEOREM_1, "single", 7))
    forks = [graph.labels.count("b") for graph in graphs]
    chances = [Fraction(1, 2 ** (n + 1) * factorial(n)) for n in forks]
    targets = list(zip(graphs, chances, strict=True))
    proof = prove(THEOREM_1, "single", 7, graph_targets=targets, partial=True)
    assert (proof.verdict, proof.is_minimal, z3_says(proof.smtlib)) == ("infeasible", True, "unsat")
    # The targets leave room in the mass, and those with n <= 1 can be met.
    assert sum(chances) < 1
    assert prove(THEOREM_1, "single", 7, graph_targets=targets[:2], partial=True).weights


def random_constraints(rng, automaton, language):
    """Return constraints that the automaton's own weights, rescaled at the root, meet."""
    total = sum(weight for _, _, weight in language)
    weights = [t.weight if t.inputs else t.weight / total for t in automaton.transitions]
    named = list(zip(automaton.names, weights, strict=True))
    graph, _, weight = rng.choice(language)
    size = len(rng.choice(language)[0].labels)
    options = {
        "min_weight": min(weights) / 2,
        "max_weight": max(weights) * 2,
        "floors": dict(rng.sample(named, 1)),
        "ceilings": dict(rng.sample(named, 1)),
        "pins": dict(rng.sample(named, 1)),
        "ties": [(a, b) for a, x in named for b, y in named if a < b and x == y][:1],
        "min_probability": min(w for _, _, w in language) / total / 2,
        "graph_targets": [(graph, weight / total)],
        "size_targets": {size: sum(w for g, _, w in language if len(g.labels) == size) / total},
    }
    return dict(rng.sample(sorted(options.items()), rng.randint(1, 4)))


def assert_meets(automaton, roots, proof, asked):
    language = brute_language(near_weights(automaton, proof), roots, proof.max_nodes)
    weights = {name: float(weight) for name, weight in proof.weights.items()}
    chances = [float(weight) for _, _, weight in language]
    slack = 1 + 1e-9
    assert isclose(sum(chances), 1)
    assert min(chances) * slack > asked.get("min_probability", 0)
    assert min(weights.values()) * slack >= asked.get("min_weight", 0)
    assert max(weights.values()) <= asked.get("max_weight", float("inf")) * slack
    assert all(weights[name] * slack >= x for name, x in asked.get("floors", {}).items())
    assert all(weights[name] <= x * slack for name, x in asked.get("ceilings", {}).items())
    assert all(proof.weights[name] == x for name, x in asked.get("pins", {}).items())
    assert all(proof.weights[a] == proof.weights[b] for a, b in asked.get("ties", ()))
    for graph, chance in asked.get("graph_targets", ()):
        assert isclose(next(w for g, _, w in language if g == graph), chance)
    for size, chance in asked.get("size_targets", {}).items():
        assert isclose(sum(w for g, _, w in language if len(g.labels) == size), chance)


@settings(max_examples=40)
@given(st.one_of(automata(), automata("planar")), st.randoms(use_true_random=False))
def test_constraints_with_a_known_solution_are_feasible(automaton, rng):
    language = brute_language(automaton, "single", 4)
    assume(language)
    asked = random_constraints(rng, automaton, language)
    proof = prove(automaton, "single", 4, **asked)
    assert proof.verdict == "feasible"
    assert_meets(automaton, "single", proof, asked)


@settings(max_examples=40)
@given(automata(), root_modes, st.randoms(use_true_random=False))
def test_reductions_agree_with_z3_on_the_unreduced_question(automaton, roots, rng):
    options = {
        "min_weight": rng.choice(POSITIVE),
        "max_weight": rng.choice(POSITIVE),
        "pins": {rng.choice(automaton.names): rng.choice([0, *POSITIVE])},
        "ties": [(automaton.names[0], automaton.names[-1])],
        "min_probability": Fraction(1, rng.choice([3, 8])),
        "size_targets": {rng.randint(2, 3): Fraction(1, 3)},
    }
    asked = dict(rng.sample(sorted(options.items()), 2))
    proof = prove(automaton, roots, 3, **asked)
    assume(proof.verdict != "empty")
    if proof.verdict == "feasible":
        assert_meets(automaton, roots, proof, asked)
    else:
        assert z3_says(proof.smtlib) == z3_says(proof.formula()) == "unsat"


def test_the_conflict_holds_only_the_constraints_that_matter():
    proof = prove(
        THEOREM_1,
        "single",
        9,
        max_weight=100,
        floors={"t2": 2, "t3": "1/100"},
        pins={"t5": 1},
        ceilings={"t4": 1},
        ties=[("t2", "t4")],
    )
    assert proof.conflict == ("t2 is at least 2", "t4 is at most 1", "t2 = t4")
    assert (proof.is_minimal, z3_says(proof.smtlib)) == (True, "unsat")


def test_tied_weights_can_be_irrational():
    proof = prove(THEOREM_1, "single", 5, ties=[THEOREM_1.names])
    [weight] = set(proof.weights.values())
    assert isinstance(weight, Algebraic)
    assert weight.coefficients == (-1, 0, 0, 1, 0, 1)
    assert weight.low**3 + weight.low**5 < 1 < weight.high**3 + weight.high**5
    assert z3_says(proof.formula(with_weights=True)) == "sat"
    with pytest.raises(InputError, match="irrational"):
        proof.weighted_automaton()


def test_local_normalisation():
    proof = prove(THEOREM_1, "single", 7, local=True)
    sums = Counter()
    for transition, weight in zip(THEOREM_1.transitions, proof.weights.values(), strict=True):
        sums[transition.inputs] += float(weight)
    assert list(sums.values()) == pytest.approx([1] * 4)
    assert_meets(THEOREM_1, "single", proof, {})
    # Unordered siblings lose mass, and larger trees take more.
    assert prove(case("binary_trees"), "single", 10, local=True).verdict == "infeasible"
    assert prove(case("binary_trees"), "single", 10, local=True, partial=True).weights


def test_a_weight_may_be_0_only_if_every_graph_keeps_a_run():
    two_runs = parse_automaton("{} -[a]-> {p}\n{} -[a]-> {q}\n{p} -[e]-> {}\n{q} -[e]-> {}")
    assert prove(two_runs, "single", 2, pins={"t1": 0}).verdict == "feasible"
    assert prove(two_runs, "single", 2, pins={"t1": 0, "t4": 0}).verdict == "infeasible"
    assert prove(THEOREM_1, "single", 4, pins={"t2": 0}).verdict == "feasible"
    assert prove(THEOREM_1, "single", 5, pins={"t2": 0}).verdict == "infeasible"


@pytest.mark.parametrize(
    ("asked", "verdict"),
    [
        ({"min_weight": 1}, "feasible"),
        ({"max_weight": 1}, "feasible"),
        ({"min_weight": Fraction(10**30 + 1, 10**30)}, "infeasible"),
        ({"max_weight": Fraction(10**30 - 1, 10**30)}, "infeasible"),
        ({"max_weight": "1/2", "partial": True}, "feasible"),
        ({"max_weight": 0}, "infeasible"),
    ],
)
def test_limits_that_are_just_met_or_just_missed(asked, verdict):
    assert prove(THEOREM_1, "single", 3, **asked).verdict == verdict


def test_a_floor_that_only_the_uniform_distribution_meets():
    assert prove(THEOREM_1, "single", 9, min_probability="1/10").verdict == "feasible"
    assert prove(THEOREM_1, "single", 9, min_probability="0.100001").verdict == "infeasible"


def test_cuts_in_logarithms_refute_what_the_polynomials_make_slow():
    proof = prove(case("example3"), "multi", 10, min_probability="1/200")
    assert (proof.verdict, z3_says(proof.smtlib)) == ("infeasible", "unsat")
    assert "logarithm" in proof.reason


def test_a_target_for_a_graph_outside_the_language_is_infeasible():
    proof = prove(THEOREM_1, "multi", 5, graph_targets=[(Graph("ae", [(0, 1)], "g"), "1/2")])
    assert proof.conflict == ("graph g has probability 1/2",)


def test_example_6_meets_a_floor_that_theorem_1_cannot():
    assert prove(EXAMPLE_6, "single", 41, min_weight="1/2").verdict == "feasible"
    assert prove(THEOREM_1, "single", 41, min_weight="1/2").verdict == "infeasible"


def test_repeats_have_weights_of_their_own():
    fans = parse_automaton("{} -[r]-> {p*}\n{p} -[l]-> {}")
    proof = prove(fans, "single", 9, max_degree=2, pins={"t1": "1/7", "t2": 1})
    assert (proof.weights["t1.out.p"], proof.max_degree) == (2, 2)
    assert sum(row.mass for row in count(proof.weighted_automaton(), None, 9, max_degree=2)) == 1
    with pytest.raises(UnsupportedError, match="max-degree"):
        prove(fans, "single", 9)


def test_an_empty_bounded_language_is_not_called_infeasible():
    assert prove(THEOREM_1, "single", 2, min_weight=5).verdict == "empty"
    assert prove(case("parity_odd"), "single", 30).verdict == "empty"


def test_past_a_limit_the_verdict_is_unknown():
    listed = prove(THEOREM_1, "multi", 14, max_graphs=5)
    assert (listed.verdict, "limit of 5 graphs" in listed.reason) == ("unknown", True)
    timed = prove(THEOREM_1, "single", 9, min_weight="3/4", timeout=0)
    assert (timed.verdict, "time limit" in timed.reason) == ("unknown", True)


def test_targets_are_refuted_without_listing_the_larger_graphs():
    proof = prove(
        THEOREM_1, "multi", 60, size_targets={3: "1/4", 5: "1/4", 7: "1/4"}, max_graphs=20
    )
    assert (proof.verdict, z3_says(proof.smtlib)) == ("infeasible", "unsat")


def test_a_lower_bound_refutes_without_listing():
    assert prove(THEOREM_1, "multi", 500, min_weight="1/2", max_graphs=0).verdict == "infeasible"


@pytest.mark.parametrize(
    ("max_nodes", "asked", "message"),
    [
        (None, {"min_weight": 0}, "give max_nodes"),
        (None, {"local": True}, "give max_nodes"),
        (None, {"max_degree": 3}, "give max_nodes"),
        (5, {"pins": {"t9": 1}}, "no weight named 't9'"),
        (5, {"ties": ["t1", "t2"]}, "a tie lists"),
        (5, {"min_weight": -1}, "never negative"),
        (5, {"min_probability": 2}, "at most 1"),
        (5, {"size_targets": {7: 1}}, "at least 7 nodes"),
    ],
)
def test_no_constraint_is_dropped_in_silence(max_nodes, asked, message):
    with pytest.raises(InputError, match=message):
        prove(THEOREM_1, "single", max_nodes, **asked)
    with pytest.raises(TypeError, match="min_wieght"):
        prove(THEOREM_1, "single", max_nodes, min_wieght=1)


def test_without_a_root_mode_both_are_answered():
    both = prove(THEOREM_1, max_nodes=8, min_weight="3/4")
    assert [(p.roots, p.verdict) for p in both] == [("single", "feasible"), ("multi", "infeasible")]
    with pytest.raises(InputError, match="feasible with one root and infeasible with many"):
        _ = both.verdict
    assert prove(THEOREM_1).verdict == "infeasible"
    assert prove(THEOREM_1, max_nodes=14, max_graphs=5).verdict == "unknown"
    assert (
        prove(EXAMPLE_6, max_nodes=3, ties=iter([("t1", "t3")]), pins={"t1": 2, "t3": 1}).verdict
        == "infeasible"
    )


def test_local_sums_hold_the_transitions_past_a_degree_limit():
    trees = parse_automaton("{} -[a]-> {p}\n{p} -[e]-> {}\n{p} -[f]-> {p, p}")
    asked = {"max_degree": 2, "local": True}
    assert prove(trees, "single", 4, **asked).weights == {"t1": 1, "t2": 1, "t3": 0}
    assert prove(trees, "single", 4, min_weight="1/10", **asked).verdict == "infeasible"


def test_a_root_of_high_degree_is_found_without_factoring():
    proof = prove(THEOREM_1, "single", 135, ties=[THEOREM_1.names])
    [weight] = set(proof.weights.values())
    below, above = (
        sum(factorial(n) * end ** (2 * n + 3) for n in range(67))
        for end in (weight.low, weight.high)
    )
    assert below < 1 < above
    paths = parse_automaton("{} -[a]-> {p}\n{p} -[b]-> {p} @ 5\n{p} -[e]-> {}")
    first = 1 / sum(Fraction(2, 3) ** n for n in range(39))
    assert prove(paths, "single", 40, pins={"t1": first, "t3": 1}).weights["t2"] == Fraction(2, 3)


def test_substitution_rejects_the_root_of_another_equation():
    x = Polynomial.variable(0)
    root = {0: Algebraic.root([-2, 0, 1], Fraction(1), Fraction(2))}
    assert Condition(x**2 * 3, "=", 6).is_surely_true(root)
    assert not Condition(x, "=", (root[0].low + root[0].high) / 2).is_surely_true(root)


def test_z3_is_stopped_on_time_while_it_factors(monkeypatch):
    # Only a child process can be stopped, so this one must not call z3.
    monkeypatch.delattr("dagmata.backends.reals._solve")
    x = Polynomial.variable(0)
    assert solve(script_of([Condition(x**129, "=", 2**129)], Budget()), [0], Budget()) == {0: 2}
    mass = Polynomial.sum(x**n * factorial(n) for n in range(1, 900))
    script = script_of([Condition(mass, "=", 1)], Budget())
    with pytest.raises(OutOfTimeError):
        solve(script, [0], Budget(1))


def test_the_child_process_spends_the_callers_steps():
    script = script_of([Condition(Polynomial.variable(0) ** 129, "=", 3)], Budget())
    budget = Budget()
    assert solve(script, [0], budget)
    assert budget.spent > 10
    with pytest.raises(TooCostlyError, match="share of the work"):
        solve(script, [0], budget.part(budget.spent // 2))


def test_rounding_finds_weights_where_z3_alone_stalls():
    rules = ["{} -[r]-> {p}", "{} -[s]-> {q}", "{p} -[a]-> {p, q}", "{p} -[b]-> {q}"]
    rules += ["{p} -[c]-> {}", "{q} -[d]-> {p}", "{q} -[e]-> {}", "{q} -[f]-> {q}"]
    trees = parse_automaton("\n".join(rules))
    proof = prove(trees, "single", 9, size_targets={2: "1/4"}, min_weight="1/20")
    masses = [row.mass for row in count(near_weights(trees, proof), "single", 9)]
    assert (float(masses[1]), float(sum(masses))) == pytest.approx((1 / 4, 1))


def test_an_unknown_without_constraints_says_that_weights_exist():
    assert "weights exist" in prove(THEOREM_1, "multi", 14, max_graphs=5).reason
    assert "weights exist" not in prove(THEOREM_1, "multi", 14, max_graphs=5, local=True).reason


def test_local_weights_are_found_among_many_transitions_that_no_small_graph_uses():
    lines = ["{} -[r]-> {p}", "{p} -[e]-> {}", "{p} -[f]-> {}", "{q} -[g]-> {}", "{q} -[h]-> {}"]
    lines += (f"{{p}} -[a{n}]-> {{q, q}}" for n in range(300))
    proof = dagmata.prove(dagmata.parse_automaton("\n".join(lines)), "single", 2, local=True)
    t1, t2, t3, t4, t5, *rest = proof.weights.values()
    assert (t1, t2 + t3, t4 + t5, set(rest)) == (1, 1, 1, {0})
    assert min(t2, t3) > 0


def test_targets_may_be_a_mapping_of_networkx_graphs():
    leaves = dagmata.parse_automaton("{} -[a]-> {}\n{} -[b]-> {}")
    graph = dagmata.to_networkx(dagmata.Graph(["a"]))
    proof = dagmata.prove(leaves, "single", 1, graph_targets={graph: "1/4"})
    assert list(proof.weights.values()) == [Fraction(1, 4), Fraction(3, 4)]
    assert dagmata.normalize(leaves, "single", 1).probability(graph) == Fraction(1, 2)
