import gzip
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.paths import EXAMPLES, TREEBANKS

REMOVED = "read as a corpussearch treebank, without 3 ids, 1 note, 2 empty elements\n"
WORDS = "Gulls circled .\nand dived .\nCrews said nets tore .\n"


@pytest.fixture(autouse=True)
def _in_a_copy_of_the_treebanks(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(TREEBANKS, tmp_path / "treebanks"))


def scores(cli, *arguments):
    outcome = cli("evaluate", *arguments, "--json")
    assert outcome.status == 0, outcome.err
    return outcome.records[-1]


def test_corpus_search_is_counted_and_scored_by_its_words(cli):
    counted = cli("stats", "corpussearch.psd", "--json")
    assert ([record["tokens"] for record in counted.records], counted.err) == ([3, 3, 5], REMOVED)
    for predicted in "corpussearch.pred.mrg", "corpussearch.psd":
        outcome = cli("evaluate", "corpussearch.psd", predicted, "--json")
        assert (outcome.records[0]["f1"], outcome.err) == (100, REMOVED)
    assert (
        cli("stats", "corpussearch.psd", "--treebank", "penn", "--json").records[0]["tokens"] == 4
    )


def test_from_a_raw_treebank_to_scores(cli):
    raw = (
        b"/* A header\n( with a bracket */\n( (CODE <P_1>))\n"
        + Path("corpussearch.psd").read_bytes()
    )
    Path("raw.psd.gz").write_bytes(gzip.compress(raw + b"\n( (ID PIER,.4))\n"))
    trained = cli("train", "raw.psd.gz", "--held-out", "raw.psd.gz", "--cycles", 0, "-o", "m")
    assert (trained.status, trained.err.count("read as")) == (0, 1)
    assert cli("convert", "raw.psd.gz", "--to", "sentences", "-o", "words.txt").status == 0
    assert Path("words.txt").read_text() == WORDS
    Path("parsed.mrg").write_text(cli("parse", "m", "words.txt").out)
    result = scores(cli, "raw.psd.gz", "parsed.mrg")
    assert (result["sentences"], result["f1"]) == (3, 100)
    cli("export", "m", "-o", "g.rtg")
    for scorer in ["m"], ["g.rtg", "--binarize"]:
        outcome = cli("score", *scorer, "corpussearch.psd", "--json")
        assert ([r["derivable"] for r in outcome.records], outcome.err) == ([True] * 3, REMOVED)
    assert cli("em", "g.rtg", "corpussearch.psd", "--binarize", "--iterations", 1).status == 0


def test_a_treebank_on_a_pipe_is_told_by_its_trees():
    command = [sys.executable, "-m", "dagmata", "convert", "-", "--to", "sentences"]
    text = "/~*\nGulls circled.\n*~/\n" + Path("corpussearch.psd").read_text()
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == (WORDS, REMOVED)


def test_convert_writes_trees_that_need_no_more_cleaning(cli):
    Path("a.psd").write_text("( (IP-MAT-1 (NP;*SBJ* (N-N-2 fog\u3000horn)) (VB *)) (ID A,1))")
    assert cli("convert", "a.psd").out == "( (IP-MAT (NP (N-N fog\u3000horn))))\n"
    assert cli("convert", "a.psd", "--to", "tagged").out == "fog_horn/N-N\n"
    Path("a.mrg").write_text("( (IP (NP (N-N fog_horn))))")
    assert scores(cli, "a.psd", "a.mrg")["f1"] == 100
    assert cli("convert", "spmrl-gold.mrg").out == Path("spmrl-pred.mrg").read_text()


@pytest.mark.parametrize(
    "arguments",
    [
        "corpussearch.psd -o corpussearch.psd",
        "corpussearch.psd --to sentences -o intent.mrg",
        "corpussearch.psd --to sentences -o bank",
        "corpussearch.psd --to penman",
        "b.amr -o bank",
    ],
)
def test_convert_spoils_no_treebank(cli, arguments):
    shutil.copy("intent.mrg", "bank")
    shutil.copy(EXAMPLES / "harbour.amr", "b.amr")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert cli("convert", *arguments.split()).status == 2
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_features_are_no_part_of_a_label(cli):
    result = scores(cli, "spmrl-gold.mrg", "spmrl-pred.mrg")
    assert (result["f1"], result["tagging_accuracy"]) == (100, 100)
    assert cli("evaluate", "spmrl-gold.mrg", "spmrl-pred.mrg").err.count("##features##") == 1


@pytest.mark.parametrize("command", ["stats", "train -o m", "evaluate intent.mrg", "convert"])
def test_discontinuous_trees_are_refused(cli, command):
    name, *arguments = command.split()
    outcome = cli(name, "discontinuous.mrg", *arguments)
    assert outcome.status == 2
    assert "discontinuous.mrg:1: this is a discontinuous tree" in outcome.err


@pytest.mark.parametrize(
    ("command", "note", "option"),
    [
        ("evaluate intent.mrg intent.pred.mrg", "GET-TIME, GET-WEATHER count", "--function-tags"),
        ("train intent.mrg --cycles 0 -o m", "GET-TIME, GET-WEATHER count", "--function-tags"),
        ("evaluate star_functions.mrg star_functions.pred.mrg", "NP*OBJ, NP*SBJ", "--separators *"),
        ("train star_functions.mrg --cycles 0 -o m", "NP*OBJ, NP*SBJ", "--separators *"),
    ],
)
def test_doubtful_labels_get_a_note_and_an_option(cli, command, note, option):
    said = cli(*command.split()).err
    assert (said.count(note), option.split()[0] in said) == (1, True)
    assert cli(*command.split(), *option.split()).err == ""


def test_the_options_change_the_scores(cli):
    assert scores(cli, "intent.mrg", "intent.pred.mrg", "--function-tags")["f1"] == 0
    stars = "star_functions.mrg", "star_functions.pred.mrg"
    assert scores(cli, *stars)["f1"] < scores(cli, *stars, "--separators", "*-=")["f1"] == 100


@pytest.mark.parametrize(
    ("gold", "lines", "parsed"),
    [
        ("abc", "a.c", [True, False, True]),
        ("aab", ".a.", [False, True, False]),
        ("abc", "ab...", [True, True, False]),
        ("abc", "a.b.c.", [True] * 3),
        ("abc", "#a.c", [True, False, True]),
        ("-ab-c", "abc", [True] * 3),
        ("-ab-c", "a.c", [True, False, True]),
        ("-ab-c", "..b.c", [False, True, True]),
        ("-ab-c", "0a00c", [True, False, True]),
        ("-ab", "0b.", [False, True]),
    ],
)
def test_blank_lines_and_trees_without_words_shift_nothing(cli, gold, lines, parsed):
    others = {".": "", "-": "( (ID A,1))", "0": "(())", "#": "# a comment"}
    for name, keys in ("g.mrg", gold), ("p.mrg", lines):
        Path(name).write_text("".join(others.get(k, f"( (S (N {k})))") + "\n" for k in keys))
    *each, total = cli("evaluate", "g.mrg", "p.mrg", "--by-sentence", "--json").records
    assert ([record["parsed"] for record in each], total["unparsed"]) == (
        parsed,
        parsed.count(False),
    )


def test_a_missing_tree_is_not_taken_for_a_failure(cli):
    first, _, third = Path("blank-gold.mrg").read_text().splitlines()
    Path("p.mrg").write_text(f"{first}\n{third}\n")
    outcome = cli("evaluate", "blank-gold.mrg", "p.mrg")
    assert (outcome.status, "2 trees are given for 3" in outcome.err) == (2, True)
    shown = cli("evaluate", "blank-gold.mrg", "blank-pred.mrg", "--by-sentence").out.splitlines()
    assert shown[2].split() == ["2", "2", "2", "3", "0", "0", "0", "0.00", "no", "parse"]
    assert shown[4] == "sentences 3, without a parse 1"


def test_the_parsers_flat_trees_are_failures(cli):
    cli("train", "blank-gold.mrg", "--cycles", 0, "-o", "m")
    Path("words").write_text(cli("convert", "blank-gold.mrg", "--to", "sentences").out)
    Path("flat.mrg").write_text(cli("parse", "m", "words", "--max-length", 1).out)
    assert scores(cli, "blank-gold.mrg", "flat.mrg")["unparsed"] == 3


@pytest.mark.parametrize("command", ["stats", "convert"])
def test_options_for_the_other_kind_are_refused(cli, command):
    assert "--label is for graphs" in cli(command, "intent.mrg", "--label", "form").err
    assert "--lemmas is for trees" in cli(command, EXAMPLES / "harbour.amr", "--lemmas").err
