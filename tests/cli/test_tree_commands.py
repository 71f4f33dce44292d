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


def test_train_goes_on_from_a_released_model(cli, tmp_path):
    (tmp_path / "more.mrg").write_text("(ROOT (S (NP (NNS Terns)) (VP (VBP dive)) (. .)))\n")
    assert cli("train", tmp_path / "more.mrg", "--start", MODEL, "-o", tmp_path / "m").status == 0
    model, earlier = dagmata.load_model(tmp_path / "m"), dagmata.load_model(MODEL)
    assert model.cycle == earlier.cycle
    assert {*model.treebank.lexicon.words} == {*earlier.treebank.lexicon.words, "Terns", "dive"}


def test_parse_and_score_note_the_perplexity(cli, tmp_path):
    (tmp_path / "s.txt").write_text("She waited .\n\nThe zorb waited .\n")
    parsed = cli("parse", MODEL, tmp_path / "s.txt", "--probability")
    first, _, last = (float(line.split()[0]) for line in parsed.out.splitlines())
    assert f"parsed: 2, words: 7, perplexity {math.exp(-(first + last) / 7):.2f}" in parsed.err
    trees = list(dagmata.read_trees(HARBOUR))
    total = sum(dagmata.score_all(dagmata.load_model(MODEL), trees))
    wanted = math.exp(-total / sum(len(tree.tokens) for tree in trees))
    assert f"perplexity per word {wanted:.2f}" in cli("score", MODEL, HARBOUR).err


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


def test_a_failed_run_keeps_the_earlier_model(cli, tmp_path):
    (tmp_path / "m").write_bytes(MODEL.read_bytes())
    assert cli("train", HARBOUR, "-o", tmp_path / "m", "--max-memory", 1e-7).status == 3
    assert cli("train", HARBOUR, "-o", tmp_path / "m", "--mu", "1e-400").status == 2
    assert (tmp_path / "m").read_bytes() == MODEL.read_bytes()


def test_a_line_that_is_not_text_costs_only_its_item(cli, tmp_path):
    text, trees = tmp_path / "s", tmp_path / "t"
    text.write_bytes(b"She waited .\ncaf\xe9\nHe waited .\n")
    trees.write_bytes(b"; ok\n(NP (NN Fog))\n(NP\n  (NN caf\xe9))\n(NP (NN Fog))\n")
    assert cli("parse", MODEL, text).out.splitlines()[1] == "(())"
    for command, path in (("parse", text), ("score", trees)):
        outcome = cli(command, MODEL, path, "--json")
        assert ["UTF-8" in r.get("error", "") for r in outcome.records] == [False, True, False]
        assert outcome.status == 2
    outcome = cli("evaluate", trees, trees, "--json")
    assert (outcome.status, outcome.records[-1]["sentences"]) == (2, 2)


def test_skip_bad_covers_untagged_held_out_trees(cli, tmp_path):
    (tmp_path / "u.mrg").write_text("(NP (NN Fog))\n(NP a (NN b))\n")
    options = ["--cycles", 0, "--held-out", tmp_path / "u.mrg", "--skip-bad"]
    outcome = cli("train", HARBOUR, "-o", tmp_path / "m", *options)
    assert (outcome.status, "u.mrg:2" in outcome.err) == (0, True)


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


def test_reading_a_model_does_not_wait_for_numba():
    command = [sys.executable, "-X", "importtime", "-m", "dagmata", "inspect", MODEL]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert ("numpy" in imported, "numba" in imported) == (True, False)


def test_whole_labels_can_be_trained_parsed_and_scored(cli, tmp_path):
    gold, other, model = tmp_path / "a.mrg", tmp_path / "b.mrg", tmp_path / "m"
    gold.write_text("(GET-WEATHER (W weather) (DATE-TIME-1 (W today)))\n")
    other.write_text("(GET-ALARM (W weather) (DATE-TIME (W today)))\n")
    (tmp_path / "s").write_text("weather today\n")
    cli("train", gold, gold, other, "--cycles", 0, "--function-tags", "-o", model)
    parsed = cli("parse", model, tmp_path / "s").out
    assert parsed == "(GET-WEATHER (W weather) (DATE-TIME (W today)))\n"
    scores = [cli("score", model, path, "--json").records[0] for path in (gold, other)]
    assert scores[0]["log_weight"] - scores[1]["log_weight"] == pytest.approx(math.log(2))
    for options, f1 in ([], 100), (["--function-tags"], 50):
        assert cli("evaluate", gold, other, "--json", *options).records[0]["f1"] == f1


def test_trees_are_told_from_graphs_under_any_ending(cli, tmp_path):
    (tmp_path / "bank.txt").write_text("# trees\n(S\n  (NN Fog))\n")
    assert cli("stats", tmp_path / "bank.txt", "--json").records == [{"line": 2, "tokens": 1}]
    assert "--format penn" in cli("stats", tmp_path / "bank.txt", "--format", "penman").err


def test_models_and_grammars_are_not_mistaken_for_each_other(cli, tmp_path):
    for command in ("em", MODEL, HARBOUR), ("train", HARBOUR, "-o", tmp_path / "g.rtg"):
        outcome = cli(*command)
        assert (outcome.status, "dagmata export" in outcome.err) == (2, True)


def test_a_null_byte_costs_only_its_line(cli, tmp_path):
    (tmp_path / "s").write_bytes(b"She waited .\na\0b\nHe waited .\n")
    lines = cli("parse", MODEL, tmp_path / "s").out.splitlines()
    assert [line == "(())" for line in lines] == [False, True, False]


@pytest.mark.parametrize(
    ("command", "released", "main"),
    [
        (["derive", ROPES], ["--sample", 3, "--format", "penn"], ["-n", 3, "--to", "penn"]),
        (["inspect", MODEL], ["--top", 1], ["-k", 1]),
        (["inspect", MODEL], ["--cycles"], ["--reports"]),
    ],
)
def test_released_options_are_aliases(cli, command, released, main):
    assert cli(*command, *released).out == cli(*command, *main).out != cli(*command).out


@pytest.mark.parametrize("flag", ["--exact", "--approximate"])
@pytest.mark.parametrize("ending", ["", "-losses"])
def test_both_spellings_choose_the_merge_losses(cli, tmp_path, flag, ending):
    cli("train", HARBOUR, "-o", tmp_path / "m", "--cycles", 0, flag + ending)
    assert dagmata.load_model(tmp_path / "m").settings.exact == (flag == "--exact")


def test_parse_takes_a_grammar(cli, tmp_path):
    (tmp_path / "s").write_text("end end\nend loop\n")
    outcome = cli("parse", ROPES, tmp_path / "s", "--to", "tiburon")
    assert (outcome.status, outcome.out) == (0, "splice(end end)\nX(X(end) X(loop))\n")
    assert "s:2: no rule of the grammar has the word loop" in outcome.err
    assert "in a model" in cli("parse", ROPES, tmp_path / "s", "--cycle", 0).err
    (tmp_path / "g.rtg").write_text('q\nq -> "a b"(end end)')
    assert "--to tiburon" in cli("parse", tmp_path / "g.rtg", tmp_path / "s").err


def test_parse_shows_the_substates_of_a_cycle(cli, tmp_path):
    (tmp_path / "s").write_text("She saw him .\n")
    plain = cli("parse", MODEL, tmp_path / "s", "--cycle", 0).out
    assert cli("parse", MODEL, tmp_path / "s", "--cycle", 0, "--substates").out == plain
    shown = dagmata.parse_tree(cli("parse", MODEL, tmp_path / "s", "--substates").out)
    names = {state.name for state in dagmata.substates(dagmata.load_model(MODEL))}
    assert names.issuperset(label for label, rank in shown.nodes() if rank)
    assert "_" in str(shown)


def test_running_text_gets_one_note_or_is_tokenised(cli, tmp_path):
    (tmp_path / "raw").write_text("She saw him .\nShe saw him.\nHe waited.\n")
    (tmp_path / "cut").write_text("She saw him .\nShe saw him .\nHe waited .\n")
    notes = cli("parse", MODEL, tmp_path / "raw").err.splitlines()
    assert [("raw:2" in note, "--tokenize" in note) for note in notes if "clings" in note] == [
        (True, True)
    ]
    raw, cut = (
        cli("parse", MODEL, tmp_path / "raw", "--tokenize"),
        cli("parse", MODEL, tmp_path / "cut"),
    )
    assert (raw.out, raw.err, cut.err) == (cut.out, "", "")


def test_one_odd_line_in_a_tokenised_file_draws_no_note(cli, tmp_path):
    odd = "She waited there.\n"
    for text, is_noted in (odd, True), ("She waited .\n" * 20 + odd, False):
        (tmp_path / "s.txt").write_text(text)
        assert ("--tokenize" in cli("parse", MODEL, tmp_path / "s.txt").err) == is_noted


def test_score_passes_over_a_tree_that_is_only_a_note(cli, tmp_path):
    (tmp_path / "t.psd").write_text("( (CODE <P_1>))\n( (S (NP (PRP She))) (ID TEXT,1.1))\n")
    assert [
        r["line"]
        for r in cli(
            "score", MODEL, tmp_path / "t.psd", "--json", "--treebank", "corpussearch"
        ).records
    ] == [2]
