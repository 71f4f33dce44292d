import json

import pytest

import dagmata
from tests.paths import EXAMPLES

TRIPLE = "{} -[a]-> {p, p, p}\n{p, p, p} -[e]-> {}\n"
"""Feasible with one root, and infeasible with many."""


@pytest.fixture
def check(cli, tmp_path):
    """Verify claims such as "single feasible" against the automaton under a heading."""
    automaton, file = tmp_path / "a.dga", tmp_path / "c.json"

    def run(claims, heading, *options, edit=lambda document: None, text=TRIPLE):
        plain, made = dagmata.parse_automaton(TRIPLE), []
        for roots, word in map(str.split, claims.split(",")):
            decide = dagmata.decide_emptiness if word == "nonempty" else dagmata.prove
            made.append(decide(plain, roots).certificate)
            assert made[-1].claim == word
        dagmata.save_certificates(made, file)
        edit(document := json.loads(file.read_text()))
        file.write_text(json.dumps(document))
        automaton.write_text(f"{heading}\n{text}")
        return cli("verify", automaton, file, *options)

    return run


BOTH = "single feasible, multi infeasible"


@pytest.mark.parametrize(
    ("claims", "heading", "options", "status"),
    [
        ("single feasible", "roots: multi", {}, 1),
        ("single nonempty", "roots: multi", {}, 1),
        ("single feasible", "roots: multi", {"expect": "feasible"}, 1),
        ("single feasible", "roots: multi", {"roots": "single", "expect": "feasible"}, 0),
        ("single feasible", "", {"roots": "multi"}, 1),
        ("single feasible", "", {"expect": "feasible"}, 0),
        ("single feasible", "", {"expect": "nonempty"}, 0),
        ("single feasible", "", {"expect": "infinite"}, 1),
        ("multi nonempty", "roots: multi", {}, 0),
        ("multi nonempty", "roots: multi", {"expect": "feasible"}, 1),
        ("multi nonempty, multi infeasible", "", {"expect": "infeasible"}, 0),
        (BOTH, "", {"expect": "feasible"}, 1),
        (BOTH, "roots: multi", {}, 0),
        (BOTH, "roots: multi", {"expect": "feasible"}, 1),
        (BOTH, "roots: multi", {"expect": "infinite"}, 0),
        (BOTH, "roots: single", {"expect": "feasible"}, 0),
    ],
)
def test_the_root_mode_and_the_verdict_must_be_covered(
    check, tmp_path, claims, heading, options, status
):
    flags = [f"--{name}={value}" for name, value in options.items()]
    assert check(claims, heading, *flags).status == status
    as_json = check(claims, heading, "--json", *flags)
    assert (as_json.status, all(r["holds"] for r in as_json.records)) == (status, not status)
    loaded = dagmata.load_automaton(tmp_path / "a.dga")
    outcome = dagmata.verify(loaded, dagmata.load_certificates(tmp_path / "c.json"), **options)
    assert (outcome.holds, outcome.fault is None) == (not status, not status)


def test_what_was_not_checked_is_named(check):
    weighted = check("single feasible", "", text=TRIPLE.replace("{}\n", "{} @ 0\n"))
    assert (weighted.status, weighted.out) == (0, "single: feasible, verified\n")
    assert "not checked: the automaton's own weights" in weighted.err
    assert "not checked: the root mode multi" in weighted.err
    assert "whether the language for multi is feasible" in check("multi nonempty", "").err
    [record] = check(BOTH, "", "--roots", "multi", "--json").records
    assert record["unchecked"] == ["the claim 'single: feasible'"]


def test_unknown_keys_never_pass_in_silence(check, tmp_path):
    beside = check(BOTH, "", edit=lambda document: document.update(mass=1, claim="empty"))
    assert (beside.status, "unknown keys 'mass', 'claim'" in beside.err) == (0, True)
    with pytest.warns(UserWarning, match="not checked: the unknown keys"):
        dagmata.load_certificates(tmp_path / "c.json")
    inside = check(BOTH, "", edit=lambda document: document["claims"][1].update(weihgts=[]))
    assert (inside.status, inside.out, "'weihgts' is unknown" in inside.err) == (2, "", True)


def test_an_unfinished_check_is_unknown(check):
    outcome = check(BOTH, "", "--timeout", 0, "--json")
    assert (outcome.status, [record["holds"] for record in outcome.records]) == (3, [None])


def test_python_refuses_no_certificate_and_a_misspelt_verdict():
    triple = dagmata.parse_automaton(TRIPLE)
    assert not dagmata.verify(triple, [])
    with pytest.raises(dagmata.InputError, match="not 'feasable'"):
        dagmata.verify(triple, dagmata.prove(triple, "single").certificate, expect="feasable")


def test_a_bounded_refutation_is_checked_from_its_script(cli, tmp_path):
    automaton, file = EXAMPLES / "example1.dga", tmp_path / "refutation.smt2"
    question = "prove", automaton, "--min-weight", "1/2", "--certificate", file, "--max-nodes"
    cli(*question, 24)
    mixed = cli("verify", automaton, file)
    assert mixed.out.startswith("multi: infeasible on graphs of at most 24 nodes, verified\n")
    assert (mixed.status, "not checked: the root mode single" in mixed.err) == (0, True)
    assert "not checked: the file's SMT-LIB" in mixed.err
    cli(*question, 25, "--roots", "single")
    [record] = cli("verify", automaton, file, "--json", "--expect", "infeasible").records
    assert (record["holds"], record["conflict"]) == (True, ["every weight is at least 1/2"])
    assert cli("verify", automaton, file, "--expect", "infinite").status == 1
    text = file.read_text()
    for changed, status in [
        (text.replace("\n", "\r\n"), 0),
        (text.replace('"max_nodes": 25', '"max_nodes": 24'), 1),
        (text.replace("(/ 1 8)", "(/ 7 8)"), 2),
        (text[:-40], 2),
        (text.partition("\n")[2], 2),
    ]:
        file.write_text(changed)
        assert cli("verify", automaton, file).status == status
