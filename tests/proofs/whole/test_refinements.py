"""The prover and the checker apply each kind of step alike, though they share no code."""

from collections import Counter

import pytest
from hypothesis import given, settings

from dagmata import Roots, prove, verify
from dagmata.certificates.data import Certificate, Potential
from dagmata.core.limits import Budget
from dagmata.core.results import Claim
from dagmata.dags.lowering.paths import covering_rules
from dagmata.proofs.whole import refinements
from dagmata.proofs.whole.control_graph import PetriNet, all_derivations
from dagmata.proofs.whole.decide import Question, race, refute
from dagmata.proofs.whole.potentials import simplify
from tests.proofs.whole.samples import STEPS, WITH_JOINS

BUDGET = Budget()
REFINEMENTS = {
    "forward": lambda graph: refinements.track(graph, False, 300, BUDGET),
    "backward": lambda graph: refinements.track(graph, True, 300, BUDGET),
    "coarse": lambda graph: refinements.track(graph, False, 300, BUDGET, coarse=True),
    "remainder": lambda graph: refinements._observe(
        graph, Potential(dict.fromkeys(graph.states[:2], 1), {}), 3, 9999, BUDGET
    ),
    "levels": lambda graph: refinements._levels(graph, 300, BUDGET),
    "cover": lambda graph: refinements._cover(graph, 300, BUDGET),
    "alternatives": lambda graph: refinements._alternatives(graph, 300, BUDGET),
    "branch": lambda graph: refinements._branch(graph, BUDGET),
}


def proof_through(automaton, witness, kinds):
    """Return a certificate that starts with the given refinements, as far as they apply."""
    net = PetriNet(covering_rules(automaton))
    question = Question.GROWTH if witness else Question.EXISTENCE
    steps, cases = [], [(all_derivations(net, Roots.SINGLE), kinds)]
    budget = Budget().part(STEPS)
    while cases:
        case, left = cases.pop()
        if case.moves and not left:
            removals, case = simplify(case, budget)
            steps += removals
            steps += race(budget, refute(case, question, budget)).steps
        elif case.moves:
            found = REFINEMENTS[left[0]](case)
            steps += [found.step] if found else []
            cases += ((part, left[1:]) for part in (found.cases if found else [case]))
    claim = Claim.FEASIBLE if witness else Claim.EMPTY
    return Certificate(Roots.SINGLE, claim, witness, (), net.rules, tuple(steps))


@pytest.mark.parametrize(
    "kinds",
    [
        ("forward", "branch", "backward"),
        ("levels", "branch", "remainder"),
        ("coarse", "branch", "backward"),
        ("remainder", "cover", "branch"),
        ("alternatives", "branch", "cover", "levels"),
    ],
)
def test_refinements_in_any_order_verify(kinds):
    used = Counter()

    @settings(max_examples=40)
    @given(WITH_JOINS)
    def check(automaton):
        proof = prove(automaton, "single", timeout=Budget().part(STEPS))
        if proof.verdict != "infeasible":
            certificate = proof_through(automaton, proof.certificate.witness, kinds)
            assert verify(automaton, certificate)
            used.update(type(step).__name__ for step in certificate.steps)

    check()
    assert used["Branch"]
    assert used["Track" if "backward" in kinds else "Observe"]


def test_torsion_finds_the_remainders_that_no_cycle_changes():
    found = list(refinements._torsion([[2, 4, 0], [0, 6, 6]], 3, BUDGET))
    assert sorted(modulus for _, modulus in found) == [2, 6]
    for numbers, modulus in found:
        assert any(number % modulus for number in numbers)
        for row in ([2, 4, 0], [0, 6, 6]):
            assert sum(a * b for a, b in zip(row, numbers, strict=True)) % modulus == 0
