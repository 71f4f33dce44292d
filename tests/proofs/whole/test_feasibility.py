from itertools import permutations
from math import factorial

import pytest
from hypothesis import given

from dagmata import Automaton, Graph, Transition, load_automaton, recognize, verify
from dagmata.certificates.checker.witnesses import check_witness
from dagmata.certificates.data import Flow, Pump
from dagmata.core.limits import Budget
from dagmata.dags.automaton import Roots
from dagmata.dags.lowering.paths import covering_rules
from dagmata.proofs.whole.control_graph import PetriNet, all_derivations
from dagmata.proofs.whole.decide import race
from dagmata.proofs.whole.feasibility import prove_whole
from dagmata.proofs.whole.searches import solve_pumps
from tests.oracles.growth import Frontiers
from tests.oracles.language import are_isomorphic
from tests.proofs.whole.samples import (
    EXPECTED,
    MODES,
    STEPS,
    TANGLED,
    WITH_JOINS,
    case,
    proof_of,
)

CASES = [(name, roots) for name in EXPECTED for roots in MODES]


def with_verdict(verdict):
    return [(name, roots) for name, roots in CASES if EXPECTED[name][roots]["verdict"] == verdict]


@pytest.mark.parametrize(("name", "roots"), CASES)
def test_every_case_has_its_verdict_and_a_certificate(name, roots):
    proof = proof_of(name, roots)
    assert proof.verdict == EXPECTED[name][roots]["verdict"] == proof.certificate.claim
    assert verify(case(name), proof.certificate)
    assert (proof.roots, proof.max_nodes) == (roots, None)


def test_theorem_1_is_explained_as_in_the_paper():
    blow_up = proof_of("theorem1", "single").blow_up
    assert (blow_up.transitions, blow_up.state) == (("t2", "t4"), "q")
    assert ["".join(s.graph.labels) for s in blow_up.family] == ["abcde", "abbcdde", "abbbcddde"]
    assert "2n + 3 nodes" in blow_up.account
    assert proof_of("theorem1", "single").weights is None


@pytest.mark.parametrize(("name", "roots"), [("theorem1", "single"), ("theorem1", "multi")])
def test_the_piling_edges_trade_targets_in_factorially_many_ways(name, roots):
    example = proof_of(name, roots).blow_up.family[2]
    graph, distinct = example.graph, []
    for targets in permutations(graph.edges[edge][1] for edge in example.piling):
        traded = dict(zip(example.piling, targets, strict=True))
        other = Graph(graph.labels, [(s, traded.get(i, t)) for i, (s, t) in enumerate(graph.edges)])
        assert recognize(case(name), other, roots=roots).verdict == "accepted"
        distinct += [] if any(are_isomorphic(other, seen) for seen in distinct) else [other]
    # Covers that differ by a turn of the ring are the same graph.
    assert len(distinct) == (factorial(3) if roots == "single" else 4)


def assert_family_is_accepted(automaton, proof):
    rules = dict(zip(automaton.names, automaton.transitions, strict=True))
    for example in proof.blow_up.family:
        graph = example.graph
        assert graph.is_acyclic
        assert graph.is_connected
        assert proof.roots == "multi" or len(graph.roots) == 1
        for node, name in enumerate(example.transitions):
            sides = [
                sorted(example.run[e] for e in s[node]) for s in (graph.incoming, graph.outgoing)
            ]
            assert (
                Transition(sides[0], graph.labels[node], sides[1]).identity == rules[name].identity
            )
        assert {example.run[edge] for edge in example.piling} == {proof.blow_up.state}
    first, second, third = (len(example.piling) for example in proof.blow_up.family)
    assert first < second < third


@pytest.mark.parametrize(("name", "roots"), with_verdict("infeasible"))
def test_the_family_of_an_infeasible_case_is_accepted(name, roots):
    assert_family_is_accepted(case(name), proof_of(name, roots))


@pytest.mark.parametrize("roots", MODES)
def test_random_verdicts_agree_with_brute_force(roots):
    seen = set()

    @given(WITH_JOINS)
    def check(sample):
        proof = prove_whole(sample, roots, timeout=Budget().part(STEPS))
        assert proof.verdict != "unknown"
        assert not Frontiers(sample, roots, 5).refutes(proof.verdict)
        if proof.verdict == "infeasible" and proof.blow_up.family:
            assert_family_is_accepted(sample, proof)
        seen.add(proof.verdict.value)

    check()
    assert seen == {"empty", "feasible", "infeasible"}


def test_the_oracle_sees_the_small_blow_ups():
    for name in ("theorem1", "pool_pairs", "diamond_tree", "parity_even"):
        assert Frontiers(case(name), "single").refutes("feasible")
    assert Frontiers(case("diamond_chain"), "multi", 4).refutes("feasible")


@pytest.mark.parametrize("name", ["theorem1", "pool_changes_state", "diamond_tree"])
def test_z3_alone_finds_pumps(name):
    graph = all_derivations(PetriNet(covering_rules(case(name))), Roots.SINGLE)
    budget = Budget().part(STEPS)
    pump = race(budget, solve_pumps(graph, True, budget))
    assert isinstance(pump, Pump)
    assert check_witness(case(name), Roots.SINGLE, pump, (), budget).blows_up


def doubling(levels):
    """Its smallest graph has 2^levels leaves, and those are joined in threes."""
    forks = [Transition([f"s{i}"], "f", [f"s{i + 1}"] * 2) for i in range(levels)]
    return Automaton([Transition([], "a", ["s0"]), *forks, Transition([f"s{levels}"] * 3, "j", [])])


@pytest.mark.parametrize("levels", [40, 120])
def test_a_huge_smallest_graph_stays_symbolic(levels):
    proof = prove_whole(doubling(levels), "multi")
    assert proof.verdict == "infeasible"
    assert isinstance(proof.certificate.witness, Flow)
    assert proof.blow_up.family == ()
    assert "too large" in proof.blow_up.account
    assert f"t10 and {levels - 8} more" in proof.blow_up.account


def test_remainders_rule_out_a_huge_graph():
    assert prove_whole(doubling(40), "single").verdict == "empty"


def test_unknown_says_what_was_tried():
    huge = Automaton([*doubling(40).transitions, Transition(["s40"], "l", [])])
    proof = prove_whole(huge, "single", timeout=1)
    assert (proof.verdict, proof.certificate, proof.weights) == ("unknown", None, None)
    assert "1 s" in proof.reason
    assert "Karp-Miller" in proof.reason
    assert prove_whole(case("theorem1"), "multi", timeout=0).verdict == "unknown"


def test_an_automaton_without_transitions_is_empty():
    assert [prove_whole(Automaton([]), roots).verdict for roots in MODES] == ["empty", "empty"]


@pytest.mark.parametrize("roots", MODES)
def test_the_automaton_of_a_real_bank_is_infeasible(shared, roots):
    prince = load_automaton(shared / "workloads" / "prince-k1.dga")
    proof = prove_whole(prince, roots)
    assert proof.verdict == "infeasible"
    assert_family_is_accepted(prince, proof)


def test_a_long_chain_of_equations_is_solved_exactly():
    forks = doubling(400).transitions[:-1]
    trees = Automaton([*forks, Transition(["s400"], "x", [])])
    assert prove_whole(trees, "multi", timeout=None).verdict == "feasible"


def test_levels_come_before_a_large_karp_miller_graph():
    assert prove_whole(TANGLED, "single", timeout=Budget().part(STEPS)).verdict == "feasible"
