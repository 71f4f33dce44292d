import math
import subprocess
import sys

import pytest

import dagmata
from tests.paths import EXAMPLES, INPUTS

HARBOUR, ROPES = EXAMPLES / "harbour.mrg", EXAMPLES / "ropes.rtg"
MODEL = INPUTS.parent / "models" / "version1.model"


def test_em_stops_at_a_tree_without_a_derivation_unless_told_to_skip(cli, tmp_path):
    trees, out = tmp_path / "t.trees", tmp_path / "out.rtg"
    trees.write_text("knot(end)\nloop(end)\n")
    stopped = cli("em", ROPES, trees, "-o", out)
    assert (stopped.status, out.exists()) == (2, False)
    assert "t.trees:2: the grammar cannot derive" in stopped.err
    skipped = cli("em", ROPES, trees, "-o", out, "--skip-bad", "--iterations", 2, "--json")
    assert "t.trees:2" in skipped.err
    assert [record["updates"] for record in skipped.records] == [0, 1, 2]
    assert dagmata.load_grammar(out).is_proper


def test_score_keeps_every_item_in_its_place(cli, tmp_path):
    (tmp_path / "t").write_text("end\nknot(\nloop\n")
    outcome = cli("score", ROPES, tmp_path / "t", "--json")
    good, bad, underivable = outcome.records
    assert (outcome.status, bad["line"], underivable["derivable"]) == (2, 2, False)
    assert good["log_weight"] == pytest.approx(math.log(0.4))


def test_train_resumes_with_the_models_own_settings(cli, tmp_path):
    whole, parts = tmp_path / "whole", tmp_path / "parts"
    options = ["--seed", 3, "--approximate", "--mu", 0.5, "--rare", 0]
    records = cli("train", HARBOUR, "-o", whole, "--cycles", 2, *options, "--json").records
    assert [(record["cycle"], record["mu"]) for record in records][1:] == [(1, 0.5), (2, 0.5)]
    cli("train", HARBOUR, "-o", parts, "--cycles", 1, *options, "--resume")
    assert cli("train", HARBOUR, "-o", parts, "--cycles", 2, "--resume").status == 0
    assert parts.read_bytes() == whole.read_bytes()
    settings = dagmata.load_model(parts).settings
    assert (settings.exact, settings.rare) == (False, 0)


def test_a_refused_split_leaves_the_last_model(cli, tmp_path):
    outcome = cli("train", HARBOUR, "-o", tmp_path / "m", "--max-memory", 1e-7)
    assert (outcome.status, dagmata.load_model(tmp_path / "m").cycle) == (3, 0)


def test_parse_answers_every_line(cli, tmp_path):
    lines = ["She saw him .", "", "( :-) a\u00adb", "a " * 9]
    (tmp_path / "s").write_text("\r\n".join(lines), encoding="utf-8-sig")
    outcome = cli("parse", MODEL, tmp_path / "s", "--max-length", 8)
    words = [" ".join(dagmata.parse_tree(line).tokens) for line in outcome.out.splitlines()]
    assert words == [lines[0], "", "-LRB- :--RRB- a\u00adb", lines[3].strip()]
    assert outcome.status == 3
    assert "s:4: the sentence has 9 words" in outcome.err


def test_parse_on_two_cores_gives_the_same_trees(cli, tmp_path):
    (tmp_path / "s").write_text((EXAMPLES / "harbour.txt").read_text() * 70)
    one, two = (cli("parse", MODEL, tmp_path / "s", "--jobs", jobs).out for jobs in (1, 2))
    assert one == two
    assert one.count("\n") == 140


def test_parse_answers_a_pipe_before_it_closes():
    command = [sys.executable, "-m", "dagmata", "parse", MODEL]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b"She saw him .\n")
        process.stdin.flush()
        assert process.stdout.readline().startswith(b"(ROOT (S")
    assert process.returncode == 0


def test_samples_of_a_model_are_treebank_trees_that_it_scores(cli, tmp_path):
    drawn = cli("derive", MODEL, "--sample", 20, "--format", "penn").out
    assert "@" not in drawn
    (tmp_path / "t.mrg").write_text(drawn)
    records = cli("score", MODEL, tmp_path / "t.mrg", "--json").records
    assert [record["derivable"] for record in records] == [True] * 20


def test_a_grammar_is_no_model(cli):
    outcome = cli("inspect", ROPES)
    assert (outcome.status, "not a model" in outcome.err) == (2, True)
