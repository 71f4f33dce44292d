import os
import subprocess
import sys
from fractions import Fraction

import pytest

from dagmata import count, prove, total_mass
from dagmata.core import limits
from dagmata.core.errors import OutOfTimeError
from dagmata.mass import bounds
from tests.oracles.language import brute_language
from tests.paths import CASES
from tests.proofs.whole.samples import EXPECTED, MODES, automaton, case, proof_of

FEASIBLE = [(n, r) for n in EXPECTED for r in MODES if EXPECTED[n][r]["verdict"] == "feasible"]

PLANAR_ZIGZAGS = "() -[a]-> (p) @ 1/2; (p) -[b]-> (p) @ 1/100; (p, p) -[e]-> () @ 1/100"


@pytest.mark.parametrize(("name", "roots"), FEASIBLE)
def test_weights_are_positive_with_mass_one(name, roots):
    proof = proof_of(name, roots)
    assert list(proof.weights) == list(case(name).names)
    assert min(proof.weights.values()) > 0
    reach = 1e-9
    assert 1 - reach <= proof.mass.low <= 1 <= proof.mass.high <= 1 + reach
    weighted = case(name).with_weights(list(proof.weights.values()))
    masses = [row.mass for row in count(weighted, roots, 8)]
    assert sum(masses) <= proof.mass.high
    if not EXPECTED[name][roots]["finite"]:
        assert max(masses) < 0.8


def test_a_finite_or_regular_language_gets_mass_exactly_one():
    for name in ("example3", "diamond_chain", "finite_trees", "borrowed_fuel"):
        assert proof_of(name, "single").mass.low == proof_of(name, "single").mass.high == 1


def test_a_tree_language_without_symmetries_gets_mass_exactly_one():
    trees = automaton(
        "{} -[a]-> {p}; {p} -[f]-> {l, r}; {l} -[l]-> {p}; {r} -[r]-> {p}; {p} -[x]-> {}"
    )
    mass = prove(trees, "single").mass
    assert mass.low == mass.high == 1


@pytest.mark.parametrize(
    ("text", "roots", "width"),
    [
        ("{} -[a]-> {p}; {p} -[f]-> {p, p}; {p} -[x]-> {}", "single", 1e-9),
        ("{} -[a]-> {p}; {p} -[f]-> {p, p}; {p} -[x]-> {}; {p} -[y]-> {}", "single", 1e-9),
        ("() -[a]-> (p, p); (p, p) -[e]-> ()", "single", 0),
        (PLANAR_ZIGZAGS, "multi", 1e-9),
        (
            "{} -[a]-> {p, p, q, r}; {q} -[a]-> {}; {p} -[a]-> {}; {q, r, r} -[a]-> {p}",
            "multi",
            0.001,
        ),
    ],
)
def test_the_interval_of_the_weights_lies_around_one(text, roots, width):
    mass = prove(automaton(text), roots).mass
    assert 1 in mass
    assert mass.width <= width


def test_cycles_whose_nodes_look_alike_but_have_one_run_are_summed_closely():
    text = "{} -[a]-> {p, x}; {p} -[b]-> {q}; {q} -[b]-> {r}; {r} -[b]-> {s}; {s, x} -[e]-> {}"
    mass = prove(automaton(text), "multi").mass
    assert 1 in mass
    assert mass.width < 1e-6


def test_the_rings_of_a_double_edge_form_a_geometric_series():
    root, leaf = proof_of("double_edge", "multi").weights.values()
    assert abs(root * leaf / (1 - root * leaf) - 1) < 1e-9


@pytest.mark.parametrize("name", ["binary_trees", "diamond_chain"])
def test_a_search_without_equations_falls_back_on_low_weights(name, monkeypatch):
    monkeypatch.setattr(bounds, "_at_order", lambda *_: bounds.Mass())
    proof = prove(case(name), "single")
    weighted = case(name).with_weights(list(proof.weights.values()))
    assert min(proof.weights.values()) < Fraction(1, 100)
    assert 1 in proof.mass
    assert abs(sum(weight for _, _, weight in brute_language(weighted, "single", 6)) - 1) < 1e-6


def test_a_slow_clock_changes_nothing_until_it_ends_the_job(monkeypatch):
    def answers(timeout):
        sample = automaton(PLANAR_ZIGZAGS)
        proofs = [prove(each, "multi", timeout=timeout) for each in (sample, case("in_trees"))]
        return [proof.weighting for proof in proofs], total_mass(sample, "multi", timeout=timeout)

    expected, proof = answers(None), prove(case("binary_trees"), "single", timeout=10)
    seconds = iter(range(10**9))
    monkeypatch.setattr(limits, "monotonic", lambda: next(seconds))
    assert answers(1e9) == expected
    with pytest.raises(OutOfTimeError):
        _ = proof.weights


def test_the_answers_do_not_depend_on_hashes_or_imports():
    program = f"""
import dagmata
planar = dagmata.parse_automaton({PLANAR_ZIGZAGS.replace(";", chr(10))!r})
for each in planar, dagmata.load_automaton({str(CASES / "two_chains.dga")!r}):
    print(dagmata.prove(each, "multi").weighting, dagmata.total_mass(each, "multi"))
"""
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", imports + program], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed, imports in [("1", ""), ("2", "import igraph")]
    )
    assert first == second
    assert first.count(b"Weighting") == 2
