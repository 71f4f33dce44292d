from collections import Counter
from dataclasses import replace
from fractions import Fraction

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from dagmata import BoundedCertificate, Claim, Roots, TooCostlyError, parse_automaton, prove, verify
from dagmata.certificates.checker.masses import PlainLanguage
from dagmata.core.limits import Budget
from dagmata.dags.lowering.parameters import parameters_of
from dagmata.formats.certificates import format_certificates, parse_certificates
from dagmata.language.bounded import BoundedLanguage
from tests.language.cases import EXAMPLE_6, case
from tests.oracles.language import brute_language
from tests.strategies import POSITIVE, automata, root_modes

THEOREM_1 = case("theorem1")


def claim(roots, nodes, **constraints):
    return BoundedCertificate(Roots(roots), Claim.INFEASIBLE, nodes, **constraints)


def remove_the_provers_masses(monkeypatch):
    for name in [name for name in vars(BoundedLanguage) if not name.startswith("_")]:
        monkeypatch.delattr(BoundedLanguage, name)


def assert_masses_agree(automaton, roots, nodes, degree=None):
    plain = PlainLanguage(automaton, claim(roots, nodes, max_degree=degree), Budget())
    weights = plain.weights(list(parameters_of(automaton).values()))
    masses, runs = [0] * (nodes + 1), Counter()
    for graph, count, weight in brute_language(automaton, roots, nodes, degree):
        masses[len(graph.labels)] += weight
        runs[plain.form(graph.labels, graph.edges)[0]] += count
    assert {form: found.total() for form, found in plain.graphs(nodes).items()} == runs
    assert plain.listed_masses(weights, nodes) == masses
    if not automaton.is_planar:
        least, most = plain.least_masses(weights, nodes), plain.most_masses(weights, nodes)
        assert all(a <= b <= c for a, b, c in zip(least, masses, most, strict=True))
        assert [mass > 0 for mass in least] == [mass > 0 for mass in masses]
        assert not plain.is_exact or least == masses


@settings(max_examples=40)
@given(automata() | automata("planar") | automata("starred", most_nodes=4), root_modes)
def test_the_checkers_masses_are_those_of_brute_force(automaton, roots):
    assert_masses_agree(automaton, roots, *((3, 2) if automaton.has_repeats else (4, None)))


@pytest.mark.parametrize("roots", ["single", "multi"])
@pytest.mark.parametrize(
    "name", ["binary_trees", "ambiguous_trees", "theorem1", "example3", "triple_edge", "in_trees"]
)
def test_masses_with_symmetries_and_ambiguity(name, roots):
    assert_masses_agree(case(name), roots, 6)


@settings(max_examples=25)
@given(automata() | automata("planar"), root_modes, st.randoms(use_true_random=False))
def test_a_claim_holds_just_if_the_question_is_infeasible(automaton, roots, rng):
    def weight():
        return str(rng.choice([0, *POSITIVE]))

    options = {
        "min_weight": weight(),
        "max_weight": weight(),
        "floors": {rng.choice(automaton.names): weight()},
        "ceilings": {rng.choice(automaton.names): weight()},
        "pins": {rng.choice(automaton.names): weight()},
        "ties": ((automaton.names[0], automaton.names[-1]),),
        "local": True,
        "partial": True,
        "min_probability": f"1/{rng.choice([2, 8])}",
        "size_targets": {rng.randint(2, 3): "1/3"},
    }
    asked = dict(rng.sample(sorted(options.items()), rng.randint(1, 3)))
    proof = prove(automaton, roots, 3, **asked)
    assume(proof.verdict != "unknown")
    assert verify(automaton, claim(roots, 3, **asked)).holds == (proof.verdict == "infeasible")
    if proof.certificate:
        assert verify(automaton, parse_certificates(format_certificates([proof.certificate])))


@pytest.mark.parametrize(
    ("name", "roots", "nodes", "asked"),
    [
        ("theorem1", "single", 93, {"min_weight": "1/4"}),
        ("theorem1", "multi", 500, {"min_weight": "1/2"}),
        ("theorem1", "single", 41, {"max_weight": "1/4"}),
        ("theorem1", "multi", 21, {"max_weight": "1/20"}),
        ("binary_trees", "single", 60, {"min_weight": "2/3"}),
        ("binary_trees", "single", 60, {"max_weight": "1/2"}),
    ],
)
def test_floors_and_ceilings_need_no_solver_and_none_of_the_provers_masses(
    name, roots, nodes, asked, monkeypatch
):
    certificate = prove(case(name), roots, nodes, **asked).certificate
    remove_the_provers_masses(monkeypatch)
    monkeypatch.delattr("dagmata.backends.reals.solve_reals")
    outcome = verify(case(name), certificate, roots=roots)
    assert (outcome.holds, any("z3" in part for part in outcome.unchecked)) == (True, False)


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"max_nodes": 24}, "there are weights"),
        ({"min_weight": "0.45"}, "there are weights"),
        ({"min_weight": None}, "there are weights"),
        ({"min_weight": None, "floors": {"t2": "1/2"}}, "there are weights"),
        ({"max_degree": 2}, "there are weights"),
        ({"max_nodes": 2}, "no graph"),
        ({"max_nodes": 0}, "between 1 and"),
        ({"claim": Claim.FEASIBLE}, "only claim"),
        ({"min_weight": 0.5}, "must be a string"),
        ({"min_weight": "-1"}, "never negative"),
        ({"pins": {"t9": "1"}}, "no weight named"),
        ({"size_targets": {27: "1"}}, "past the bound"),
        ({"graph_targets": ((("a",), ((0, 1),), "1"),)}, "leaves the 1 nodes"),
    ],
)
def test_a_changed_claim_does_not_hold(changes, fault):
    certificate = prove(THEOREM_1, "single", 25, min_weight="1/2").certificate
    assert verify(THEOREM_1, certificate)
    assert not verify(EXAMPLE_6, certificate, roots="single")
    assert fault in verify(THEOREM_1, replace(certificate, **changes)).fault


def test_targets_are_checked_on_derived_polynomials(monkeypatch):
    graphs = [graph for graph, _, _ in brute_language(THEOREM_1, "single", 7)]
    chances = [Fraction(1, 2), Fraction(1, 4), Fraction(1, 16), Fraction(1, 16)]
    targets = list(zip(graphs, chances, strict=True))
    certificate = prove(THEOREM_1, "single", 7, graph_targets=targets, partial=True).certificate
    remove_the_provers_masses(monkeypatch)
    outcome = verify(THEOREM_1, certificate)
    assert (outcome.holds, "z3" in outcome.unchecked[0]) == (True, True)
    assert not verify(THEOREM_1, replace(certificate, graph_targets=certificate.graph_targets[1:]))


def test_a_check_that_gives_up_is_no_refusal():
    pair = parse_automaton("{} -[a]-> {p}\n{p} -[e]-> {}")
    with pytest.raises(TooCostlyError):
        verify(pair, claim("single", 2, min_weight="2"), timeout=0)
