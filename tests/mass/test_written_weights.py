"""The weights that `prove` hands out have mass 1 by other sums too, and `mass` agrees."""

import gzip
from fractions import Fraction
from itertools import islice

import numpy
import pytest

import dagmata
from dagmata import count, prove, total_mass
from tests.mass.test_weights import FEASIBLE, PLANAR_ZIGZAGS
from tests.oracles.mass import CLOSED_FORMS, iterated_mass
from tests.paths import EXAMPLES
from tests.proofs.whole.samples import automaton, proof_of

CHAIN = "; ".join(f"(s{n}) -[a]-> (s{n + 1})" for n in range(60))
DEEP_STACK = "(s60) -[f]-> (s60, s60); (s60, s60) -[j]-> (s60); (s60) -[e]-> ()"
MANY_RUNS = (
    "{} -[b]-> {p, q}; {} -[b]-> {r, r}; {p} -[b]-> {p}; {p, r} -[b]-> {}; {q, r} -[a]-> {};"
    "{q, r} -[b]-> {}; {r} -[a]-> {p}"
)


def weighted(proof):
    return proof.automaton.with_weights(list(proof.weights.values()))


def sum_by_size(sample, roots):
    """Add up sizes until the rest is negligible; a rational series is continued by recurrence."""
    for nodes in 36, 300:
        masses = [float(row.mass) for row in count(sample, roots, nodes, timeout=None)]
        if sum(masses[-8:]) < 1e-9:
            return sum(masses)
        windows = numpy.lib.stride_tricks.sliding_window_view(masses[8:], 9)
        rule = numpy.linalg.lstsq(windows[:, :-1], windows[:, -1])[0]
        if numpy.allclose(windows[:, :-1] @ rule, windows[:, -1], 0, 1e-15):
            for _ in range(2000):
                masses.append(rule @ masses[-8:])
            return sum(masses)
    raise AssertionError("the sizes do not add up")


@pytest.mark.parametrize(("name", "roots"), FEASIBLE)
def test_the_cases_sum_to_one(name, roots):
    proof = proof_of(name, roots)
    if form := CLOSED_FORMS.get((name, roots)):
        mass = form(*proof.weights.values())
    else:
        mass = sum_by_size(weighted(proof), roots)
    assert abs(mass - 1) < 1e-7
    assert total_mass(weighted(proof), roots).probabilistic != "no"


@pytest.mark.parametrize(
    ("text", "roots", "nodes"),
    [
        (f"() -[r]-> (s0); {CHAIN}; {DEEP_STACK}", "single", 64),
        (PLANAR_ZIGZAGS, "multi", 12),
        ("() -[a]-> (p, q, r); (p, q, r) -[e]-> (); () -[x]-> ()", "multi", 2),
    ],
    ids=["a large smallest graph", "many roots", "few graphs, with two cycles"],
)
def test_planar_weights_sum_to_one(text, roots, nodes):
    proof = prove(automaton(text), roots, timeout=None)
    assert abs(sum(row.mass for row in count(weighted(proof), roots, nodes)) - 1) < 1e-6
    total = total_mass(weighted(proof), roots, timeout=None)
    assert 1 in total.mass
    assert total.mass.is_within(1e-6)


def test_cycles_with_many_runs_get_weights_that_mass_confirms():
    proof = prove(automaton(MANY_RUNS), "multi", timeout=None)
    assert proof.mass.is_within(1e-9)
    assert total_mass(weighted(proof), "multi", timeout=None).mass == proof.mass
    assert 0.8 < sum(row.mass for row in count(weighted(proof), "multi", 10)) < 1


def test_a_negligible_transition_still_adds_to_the_upper_bound():
    rings = "{} -[a]-> {p, p} @ 1/1000000; {p, p} -[e]-> {}; {} -[b]-> {q, q} @ 1e-30"
    mass = total_mass(automaton(f"{rings}; {{q, q}} -[e]-> {{}}"), "multi").mass
    assert Fraction(1, 999_999) + Fraction(1, 10**30 - 1) in mass


def test_own_weights_are_kept_but_for_the_root():
    paths = "{} -[a]-> {p} @ 3; {p} -[b]-> {p} @ 1/7; {p} -[e]-> {} @ 2/7"
    assert list(prove(automaton(paths), "single").weights.values()) == [
        3,
        Fraction(1, 7),
        Fraction(2, 7),
    ]
    heavier = automaton(paths.replace("2/7", "4/7") + "; {p} -[x]-> {} @ 0")
    root, loop, leaf, rare = prove(heavier, "single").weights.values()
    assert (loop, leaf) == (Fraction(1, 7), Fraction(4, 7))
    assert rare > 0
    assert root * (leaf + rare) / (1 - loop) == 1


def check_exports(trees, cycles):
    model = dagmata.train(list(trees), cycles)
    for cycle in range(cycles + 1):
        exported = dagmata.grammar_to_automaton(model.to_grammar(cycle=cycle))
        proof = prove(exported, "single", timeout=None)
        assert proof.mass.is_within(1e-6)
        assert abs(iterated_mass(weighted(proof)) - 1) < 1e-6


def test_a_grammar_exported_from_the_examples_sums_to_one():
    check_exports(dagmata.read_trees(EXAMPLES / "harbour.mrg"), 2)


def test_grammars_exported_from_treebanks_sum_to_one(shared, tmp_path):
    check_exports(islice(dagmata.read_trees(shared / "data/gum/train.mrg"), 40), 2)
    sagas = tmp_path / "sagas.psd"
    sagas.write_bytes(
        gzip.decompress((shared / "data/icepahc/2008.ofsi.nar-sag.psd.gz").read_bytes())
    )
    check_exports(islice(dagmata.read_trees(sagas), 40), 1)
