"""Emptiness with one root, which is reachability in a Petri net."""

import json
from collections import Counter

import pytest
from hypothesis import given, settings

from dagmata import Roots, decide_emptiness, load_automaton, trim, verify
from dagmata.certificates.checker.witnesses import check_witness
from dagmata.certificates.data import FiringSequence
from dagmata.core.limits import Budget
from dagmata.dags.lowering.paths import covering_rules
from dagmata.formats.certificates import format_certificates, parse_certificates
from dagmata.proofs.whole import refinements
from dagmata.proofs.whole.control_graph import PetriNet, all_derivations
from dagmata.proofs.whole.coverability import find_cover
from dagmata.proofs.whole.decide import race
from dagmata.proofs.whole.distances import Distances, Passage
from dagmata.proofs.whole.searches import explore
from tests.oracles.growth import Frontiers
from tests.paths import SHARED
from tests.proofs.whole.samples import STEPS, WITH_JOINS, automaton

NETS = SHARED / "data" / "petri"
needs_nets = pytest.mark.skipif(not NETS.exists(), reason="the published nets are not here")


def graph_of(sample):
    return all_derivations(PetriNet(covering_rules(sample)), Roots.SINGLE)


@needs_nets
def test_published_nets():
    for name, expected in json.loads((NETS / "expected.json").read_text()).items():
        net = load_automaton(NETS / name)
        proof = decide_emptiness(net, timeout=Budget().part(STEPS))
        assert proof.verdict == ("empty" if expected["empty"] else "nonempty"), name
        assert verify(net, *parse_certificates(format_certificates([proof.certificate])))


@needs_nets
def test_trim_empties_a_net_with_two_goals():
    trimmed = trim(load_automaton(NETS / "mist-PN-fms_attic.dga"), timeout=Budget().part(STEPS))
    assert (trimmed.automaton.transitions, trimmed.undecided) == ((), ())


@pytest.mark.parametrize("backward", [False, True])
def test_coverability_keeps_every_rule_that_brute_force_uses(backward):
    pruned = []

    @settings(max_examples=60)
    @given(WITH_JOINS)
    def check(sample):
        graph = graph_of(sample)
        if graph.moves and (found := find_cover(graph, backward, 5000, Budget())):
            kept = {graph.net.rules[move.rule] for move in found[1]}
            assert {(t.inputs, t.outputs) for t in Frontiers(sample, "single", 5).used} <= kept
            pruned.append(sample)

    check()
    assert pruned


def test_goals_that_the_state_equation_mixes_are_parted():
    # Half of each goal would balance the edges, but neither whole goal does.
    mixed = automaton(
        "{} -[a]-> {run, p, q}; {run, p, p} -[one]-> {end}; {run, q, q} -[other]-> {end};"
        "{end} -[e]-> {}; {run, p} -[t]-> {run, r}; {run, r} -[u]-> {run, p}"
    )
    (parted,) = refinements._alternatives(graph_of(mixed), 300, Budget()).cases
    assert not any(parted.is_on_cycle(move) for move in parted.moves if move.rule in (1, 2))


def test_the_distance_is_the_least_cost_of_the_state_equation():
    graph = graph_of(
        automaton("{} -[a]-> {p}; {p} -[f]-> {q, q}; {q} -[x]-> {}; {p} -[g]-> {r}; {r} -[y]-> {}")
    )
    assert Distances(graph, [], 1, Budget()).after(0, {"p": 2, "q": 1}, [])[0] == 5
    through_q = Passage([2], {"q": 1}, {"q": -1})
    assert Distances(graph, [through_q], 1, Budget()).after(0, {"p": 2}, [])[0] == 3.5


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_the_search_finds_a_graph_for_every_rule_that_brute_force_uses(seed):
    found = Counter()

    @settings(max_examples=15)
    @given(WITH_JOINS)
    def check(sample):
        graph = graph_of(sample)
        for rule in sorted({(t.inputs, t.outputs) for t in Frontiers(sample, "single", 4).used}):
            budget = Budget().part(STEPS)
            parts = race(budget, explore(graph, [[graph.net.rules.index(rule)]], seed, budget))
            assert parts[1] == (rule,)
            check_witness(sample, Roots.SINGLE, FiringSequence(sum(parts, ())), (), budget)
            found[len(rule[0])] += 1

    check()
    assert found[2]
