from contextlib import redirect_stdout
from fractions import Fraction
from types import SimpleNamespace

import pytest

from dagmata import load_automaton
from dagmata.cli.whole_report import whole_lines
from dagmata.core.limits import Budget
from dagmata.proofs.whole import feasibility
from tests.paths import CASES, EXAMPLES

THEOREM = CASES / "theorem1.dga"


def test_a_proof_verifies_for_its_automaton_and_no_other(cli, tmp_path):
    path = tmp_path / "proof.json"
    proved = cli("prove", THEOREM, "--certificate", path, "--json")
    assert [(r["roots"], r["verdict"], r["weights"]) for r in proved.records] == [
        ("single", "infeasible", None),
        ("multi", "infeasible", None),
    ]
    assert proved.records[0]["blow_up"]["transitions"] == ["t2", "t4"]
    assert (
        cli("verify", THEOREM, path).out
        == "single: infeasible, verified\nmulti: infeasible, verified\n"
    )
    other = cli("verify", CASES / "binary_trees.dga", path, "--json")
    assert (other.status, [record["holds"] for record in other.records]) == (1, [False, False])
    assert (
        cli("verify", THEOREM, THEOREM).status
        == cli("verify", THEOREM, tmp_path / "no").status
        == 2
    )


def test_the_weights_that_prove_writes_have_the_mass_that_it_says(cli, tmp_path):
    path = tmp_path / "weighted.dga"
    (proof,) = cli(
        "prove", CASES / "diamond_chain.dga", "--roots", "single", "-o", path, "--json"
    ).records
    assert proof["mass"] == {"low": "1", "high": "1"}
    assert [t.weight for t in load_automaton(path).transitions] == list(
        map(Fraction, proof["weights"].values())
    )
    total = cli("mass", path, "--json")
    assert (total.status, total.records[0]["full_support"]) == (0, "yes")


def test_mass_is_printed_with_outward_rounding(cli):
    out = cli("mass", EXAMPLES / "binary-trees.dga").out
    assert out.startswith("single: the mass is between 0.683465418546 and 0.683465418547")
    assert cli("mass", EXAMPLES / "binary-trees.dga", "--timeout", 0).status == 3


def test_unknown_has_status_3(cli):
    outcome = cli("prove", THEOREM, "--timeout", 0)
    assert (outcome.status, outcome.out.count(": unknown")) == (3, 2)


def test_trim_writes_the_automaton_and_a_certificate(cli, tmp_path):
    source, out, proof = CASES / "pump_never_marked.dga", tmp_path / "a.dga", tmp_path / "c.json"
    (record,) = cli("trim", source, "-o", out, "--certificate", proof, "--json").records
    assert (record["kept"], record["removed"], record["language"]) == (
        2,
        ["t3", "t4", "t5"],
        "finite",
    )
    assert load_automaton(out).transitions == load_automaton(source).transitions[:2]
    assert cli("verify", source, proof).out == "multi: finite, verified\n"
    piped = cli("trim", CASES / "parity_odd.dga", "--roots", "single", "-o", "-")
    assert (piped.out, piped.status) == ("roots: single\n", 0)
    assert "language: empty" in piped.err
    assert cli("trim", EXAMPLES / "example6.dga").status == 2
    assert cli("trim", source, "-o", "-", "--certificate", "-").status == 2


def test_the_verdict_is_sent_before_the_weights_are_sought(monkeypatch):
    events = []
    monkeypatch.setattr(feasibility, "find_weights", lambda *_: events.append("weights"))
    proof = feasibility.prove_whole(load_automaton(CASES / "example3.dga"), "single")
    with redirect_stdout(SimpleNamespace(flush=lambda: events.append("flush"))):
        for line in whole_lines(proof):
            events.append(line)
    assert events[:2] == ["single: feasible", "flush"]
    assert "weights" in events


def test_labels_stay_text_in_an_explanation(cli, tmp_path):
    path = tmp_path / "a.dga"
    path.write_text(THEOREM.read_text().replace("[b]", "[\x1b[2J" + "b" * 200 + "]"))
    out = cli("prove", path, "--roots", "single").out
    assert "\x1b" not in out
    assert "t2: {p} -[\\x1b[2Jb" in out


@pytest.mark.parametrize("as_json", [[], ["--json"]])
def test_a_verdict_stands_when_the_time_runs_out_on_its_weights(
    cli, tmp_path, monkeypatch, as_json
):
    find = feasibility.find_weights
    monkeypatch.setattr(feasibility, "find_weights", lambda *a: find(*a[:2], Budget(0)))
    arguments = "prove", CASES / "example3.dga", "--roots", "single", *as_json
    done = cli(*arguments)
    assert ("feasible" in done.out, "before weights" in done.err, done.status) == (True, True, 0)
    assert cli(*arguments, "-o", tmp_path / "weighted.dga").status == 3
    assert not list(tmp_path.iterdir())


def test_mass_agrees_with_the_weights_that_were_written(cli, tmp_path):
    path = tmp_path / "weighted.dga"
    assert cli("prove", CASES / "double_edge.dga", "--roots", "multi", "-o", path).status == 0
    root, leaf = load_automaton(path).transitions
    assert root.weight * leaf.weight == Fraction(1, 2)
    assert "probabilistic: unknown (1 is in the interval)" in cli("mass", path).out


def test_without_weights_no_file_is_written(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(feasibility, "find_weights", lambda *_: None)
    path, asked = tmp_path / "weighted.dga", ("prove", EXAMPLES / "diamonds.dga", "--roots=single")
    result = cli(*asked, "-o", path)
    assert (result.status, path.exists(), cli(*asked).status) == (3, False, 0)
    assert "No weights were found" in result.out
