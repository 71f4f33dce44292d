"""Proofs depend on neither the clock, nor earlier questions, nor the hashes of strings."""

import os
import subprocess
import sys
from itertools import accumulate, cycle

import pytest

from dagmata import prove, trim
from dagmata.core import limits
from tests.paths import CASES
from tests.proofs.whole.samples import TANGLED, automaton, case

SAMPLES = {
    "a pump": case("pool_changes_state"),
    "refinements": TANGLED,
    "repeats": automaton("{} -[a]-> {p}; {p} -[b]-> {p, q}; {p} -[e]-> {}; {q+} -[j]-> {}"),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_clock_that_jumps_changes_neither_the_proof_nor_the_work(name, monkeypatch):
    def ask():
        budget = limits.Budget(1e12)
        proof = prove(SAMPLES[name], "single", timeout=budget)
        trimmed = trim(SAMPLES[name], "single", timeout=budget)
        assert proof.certificate
        assert not trimmed.undecided
        return proof.certificate, trimmed, budget.spent

    ask()
    steady, times = ask(), accumulate(cycle([0, 0, 1000]))
    monkeypatch.setattr(limits, "monotonic", lambda: next(times))
    assert ask() == steady


def test_certificates_are_the_same_under_other_hashes():
    script = (
        "import sys, dagmata; from dagmata.formats.certificates import format_certificates\n"
        "for automaton in map(dagmata.load_automaton, sys.argv[1:]):\n"
        "    print(format_certificates(proof.certificate for proof in dagmata.prove(automaton)))"
    )
    files = [CASES / f"{name}.dga" for name in ("parity_then_bound", "pool_changes_state")]
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script, *files], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert first == second
    assert first.count(b'"claim"') == 4
