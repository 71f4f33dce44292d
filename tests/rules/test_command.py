"""`dagmata check`, as a project's CI would run it."""

import shutil
from pathlib import Path

import pytest

import dagmata
from tests.paths import EXAMPLES

TWICE = "(s / see-01\n :ARG0 (b / boy)\n :ARG0 (g / girl))\n\n"
SOUND = "(b / boy)\n\n"
WELL_FORMED = """
class role: <:*>
{a0} -[:ARG0]-> {v}
{a1} -[:ARG1]-> {v}
{x} -<role>-> {v}
once: {v*} -<*>-> {a0?, a1?, x*}
"""


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "slips.amr", "slips.conllu", "house-rules.toml", "harbour.amr":
        shutil.copy(EXAMPLES / name, name)


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


def test_lines_counts_and_status(cli):
    outcome = cli("check", "amr", "harbour.amr", write("b.amr", SOUND + TWICE))
    assert outcome.status == 1
    assert outcome.out.startswith("b.amr:5: repeated-argument: (s / see-01) has :ARG0 (b / boy), ")
    assert "\n      1  repeated-argument\n1 violation in 1 of " in outcome.out
    assert "without --frames, not checked: undefined-argument" in outcome.err
    assert cli("check", "amr", "harbour.amr").status == 0


def test_json_is_the_same_on_two_cores(cli):
    arguments = "check", "house-rules.toml", "slips.amr", "--json"
    records = cli(*arguments).records
    assert records == cli(*arguments, "--jobs", 2).records
    assert records[1] == {
        "id": "slips.2", "file": "slips.amr", "line": 11, "verdict": "accepted", "violations": []
    }  # fmt: skip
    [conflict] = records[3]["violations"]
    assert (conflict["rule"], conflict["rules"]) == ("agents", ["agents", "purposes"])
    assert (conflict["nodes"], conflict["line"]) == (["t2", "r", "t"], 30)
    assert conflict["repairs"][0].keys() == {"text", "edits"}


def test_annotations_for_github_cannot_be_forged(cli):
    bank = write("a,b.amr", '(b / boy :name "50%\x1b")\n\n(x / y')
    first, second, *_ = cli("check", "amr", bank, "--github").out.splitlines()
    assert first.startswith("::error file=a%2Cb.amr,line=1,title=name-target::")
    assert '"50%25\\x1b"' in first
    assert "%0Arepair: " in first
    assert second.startswith("::error file=a%2Cb.amr,line=3,title=malformed::")


def test_a_bad_file_or_graph_hides_nothing(cli):
    bank = write("b.amr", "(a / b :mod)\n\n" + TWICE)
    outcome = cli("check", "amr", "none.amr", "slips.conllu", bank)
    assert outcome.status == 2
    assert "b.amr:5: repeated-argument" in outcome.out
    assert "; 3 not read" in outcome.out
    assert "are for AMR, but this is UD; try `dagmata check ud`" in outcome.err


def test_every_graph_of_another_framework_is_counted(cli):
    outcome = cli("check", "ud", write("b.amr", SOUND * 3))
    assert outcome.out == "0 violations in 0 graphs; 3 not read\n"
    assert outcome.err.count("this is AMR") == 1


def test_a_rule_that_misses_by_capitals_alone_is_named(cli):
    rules = write("r.toml", '[rules.a]\nout = ":arg[0-2]"\nmax = 1')
    outcome = cli("check", rules, write("b.amr", TWICE))
    assert "the rule a names :arg0, but these graphs write :ARG0" in outcome.err
    assert not cli("check", rules, write("c.amr", TWICE + "(a / b :arg1 (c / d))")).err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("ud", "slips.amr"), "are for UD, but this is AMR"),
        (("ud", "slips.conllu", "--edges", "enhanced"), "for the basic tree"),
        (("amrr", "slips.amr"), "did you mean 'amr'"),
        (("slips.amr", "harbour.amr"), "first name the rules"),
        (("amr", "slips.amr", "--id", "x"), "no graph has the id x"),
        (("amr", "slips.amr", "--accept", "harbour.amr"), "the ending .amr is for graphs"),
        (("amr", "slips.amr", "--baseline", "harbour.amr"), "harbour.amr:1: this is no accepted"),
        (("amr", "slips.amr", "--roots", "single"), "is for an automaton"),
    ],
)
def test_misuse_is_named(cli, arguments, cause):
    outcome = cli("check", *arguments)
    assert (outcome.status, cause in outcome.err) == (2, True), outcome.err


def test_running_out_of_time_is_neither_pass_nor_fail(cli):
    outcome = cli("check", "amr", write("b.amr", TWICE), "--timeout", 0, "--json")
    assert (outcome.status, outcome.records[0]["verdict"]) == (3, "unknown")
    result = dagmata.check(dagmata.load_rules("amr"), next(dagmata.read_graphs("b.amr")), timeout=0)
    with pytest.raises(TypeError, match="no verdict"):
        bool(result)


@pytest.mark.parametrize("header", ["", "# ::id a\n", "# ::snt Hello.\n"])
def test_accepted_violations_may_move_but_not_multiply(cli, header):
    assert (
        cli("check", "amr", write("b.amr", header + TWICE), "--accept", "ok.baseline").status == 0
    )
    moved = SOUND + header + TWICE.replace("(b /", "\n(x /")
    outcome = cli("check", "amr", write("c.amr", moved), "--baseline", "ok.baseline")
    assert (outcome.status, outcome.out) == (0, "0 new violations in 2 graphs; 1 accepted before\n")
    for more in header + TWICE, TWICE.replace("girl", "cat"):
        outcome = cli(
            "check", "amr", write("c.amr", moved + more), "--baseline", "ok.baseline", "--json"
        )
        assert [r["verdict"] for r in outcome.records] == ["accepted", "accepted", "rejected"]
        assert outcome.status == 1


def test_accepting_replaces_only_accepted_violations(cli):
    arguments = "check", "amr", "slips.amr", "--accept"
    assert cli(*arguments, write("notes.txt", "Mine.")).status == 2
    assert Path("notes.txt").read_text() == "Mine."
    assert cli(*arguments, "ok.baseline").status == cli(*arguments, "ok.baseline").status == 0


def test_nothing_is_accepted_from_a_bank_that_was_not_read_whole(cli):
    assert cli("check", "amr", "slips.amr", "none.amr", "--accept", "ok.baseline").status == 2
    assert not Path("ok.baseline").exists()


def test_an_automaton_shows_every_fault_even_in_a_cycle(cli):
    bank = "(p / pay-01 :ARG0 (b / boy) :ARG0 (g / girl)\n:time (e / end-01 :ARG1 p :ARG1 b))"
    arguments = "check", write("a.dga", WELL_FORMED), write("b.amr", bank), "--json"
    [record] = cli(*arguments).records
    found = [(v["rule"], v["line"]) for v in record["violations"]]
    assert found == [("cycle", 1), ("once", 1), ("once", 2)]
    assert ":ARG0 occurs 2 times" in record["violations"][1]["message"]
    assert record["violations"][1]["repairs"][0]["edits"][0]["new"] == ":ARG1"
    assert len(cli(*arguments, "--allow-cycles").records[0]["violations"]) == 2
    assert cli(*arguments, "--ignore", "once", "--ignore", "cycle").status == 0


def test_an_exported_rule_can_be_counted_and_checked_with(cli):
    export = "export", "house-rules.toml", "-o", "a.dga"
    assert "name one rule with --rule" in cli(*export).err
    assert cli(*export, "--rule", "core-once").status == 0
    records = cli("check", "a.dga", "slips.amr", "--json").records
    assert [record["id"] for record in records if record["violations"]] == ["slips.1"]
    assert cli(*export, "--rule", "core-once", "--labels", "see-01 :ARG0").status == 0
    # With one :ARG0 at each node, a graph with one root is a chain.
    sizes = "--roots", "single", "--max-nodes", 5, "--max-degree", 3, "--json"
    counts = {r["nodes"]: int(r["graphs"]) for r in cli("count", "a.dga", *sizes).records}
    assert {nodes: count for nodes, count in counts.items() if count} == {1: 1, 3: 1, 5: 1}


def test_a_model_of_the_bank_ranks_the_repairs(cli):
    write("bank.amr", "(s / see-01 :ARG0 (b / boy) :beneficiary (g / girl))\n\n" * 8)
    assert cli("train", "bank.amr", "-o", "m.model").status == 0

    def first_repair(*options):
        [record] = cli("check", "amr", write("b.amr", TWICE), "--json", *options).records
        return record["violations"][0]["repairs"][0]["text"]

    assert first_repair() == "change (s :ARG0 g) to :ARG1"
    assert first_repair("--model", "m.model") == "change (s :ARG0 g) to :beneficiary"
