"""``train``, ``score``, ``sample``, ``inspect`` and ``slips`` on graphs."""

import math
from pathlib import Path

import pytest

import dagmata
from dagmata.dags.roles import arcs_of
from tests.paths import EXAMPLES, ROOT

BANK = EXAMPLES / "harbour-log.amr"
STORED = ROOT / "tests" / "data" / "models" / "graphs-v1.model"
WORDS = (
    "1\tGulls\tgull\tNOUN\t_\t_\t2\tnsubj\t2:nsubj\t_\n"
    "2\tcry\tcry\tVERB\t_\t_\t0\troot\t0:root\t_\n\n"
)


def test_train_then_score(cli, files):
    trained = cli("train", BANK, "b.amr", "-o", "g.model", "--cycles", 1, "--seed", 3, "--json")
    assert [record["cycle"] for record in trained.records] == [0, 1]
    scored = cli("score", "g.model", EXAMPLES / "harbour-new.amr", "--json")
    model = dagmata.load_model("g.model")
    logs = list(map(model.log_probability, dagmata.read_graphs(EXAMPLES / "harbour-new.amr")))
    assert [record["log_probability"] for record in scored.records] == logs
    surprise = scored.records[1]["surprises"][0]
    assert (scored.records[1]["id"], surprise["found"], surprise["line"]) == ("new.2", "boats", 14)
    assert f"{-sum(logs) / math.log(2) / 10:.3f} bits per node" in scored.err


def test_the_options_for_reading_graphs_apply(cli, files):
    Path("w.conllu").write_text(WORDS * 30)
    assert cli("train", "w.conllu", "--label", "lemma", "-o", "g.model").status == 0
    as_trained, by_lemma, by_tag = (
        cli("score", "g.model", "w.conllu", "--json", *label).records[0]["log_probability"]
        for label in ([], ["--label", "lemma"], ["--label", "upos"])
    )
    assert as_trained == by_lemma > -1 > -10 > by_tag
    assert cli("score", "g.model", BANK).status == 0


def test_a_bad_graph_is_reported_and_the_others_are_used(cli, files):
    Path("bad.amr").write_text("(a / boat)\n\n(b / net :mod)\n\n(c / gull)\n")
    refused = cli("train", "bad.amr", "-o", "g.model")
    assert (refused.status, Path("g.model").exists()) == (2, False)
    assert "bad.amr:3" in refused.err
    assert cli("train", "bad.amr", "-o", "g.model", "--skip-bad").status == 0
    for command in ("score", "g.model"), ("slips",):
        result = cli(*command, "bad.amr", "--json")
        assert (result.status, sum("id" in record for record in result.records)) == (2, 2)


@pytest.mark.filterwarnings("ignore:PENMAN")
@pytest.mark.parametrize("name", ["s.amr", "s.mrp"])
def test_samples_are_written_in_full_and_read_back(cli, files, name):
    # So small a bank often gives graphs in pieces, and unknown labels.
    cli("train", "b.amr", "-o", "g.model")
    sizes = "--min-nodes", 2, "--max-nodes", 6
    assert cli("sample", "g.model", "--number", 300, "--seed", 1, *sizes, "-o", name).status == 0
    graphs = list(dagmata.read_graphs(name))
    assert [graph.id for graph in graphs] == [str(n + 1) for n in range(300)]
    assert {len(arcs_of(graph)[0]) for graph in graphs} == {2, 3, 4, 5, 6}


def test_samples_can_be_made_to_pass_rules(cli, files):
    Path("r.toml").write_text('[rules.sure]\nmessage = "No."\nout = ":polarity"\nmax = 0\n')
    free, ruled = (
        cli("sample", STORED, "-n", 300, "--to", "mrp", *rules)
        for rules in ([], ["--rules", "r.toml"])
    )
    assert len(ruled.records) == 300
    assert "polarity" in free.out
    assert "polarity" not in ruled.out


def test_a_model_ranks_repairs_on_any_number_of_cores(cli, files):
    Path("twice.amr").write_text("(m / mend-01 :ARG0 (s / sailor) :ARG0 (n / net))\n" * 3)
    one, two = (
        cli("check", "amr", "twice.amr", "--model", STORED, "--json", "-j", j) for j in (1, 2)
    )
    assert one.records == two.records
    assert one.records[0]["violations"][0]["repairs"]


def test_a_bank_that_penman_cannot_hold_is_not_sampled_for_ever(cli, files):
    cli("train", "x.mrp", "-o", "g.model")
    result = cli("sample", "g.model", "--min-nodes", 9, "-n", 50, "-o", "s.amr")
    assert (result.status, Path("s.amr").exists()) == (2, False)


def test_conditions_that_samples_cannot_meet_are_explained(cli, files):
    late = cli("sample", STORED, "--min-nodes", 5000, "--timeout", 0.01)
    assert (late.status, "commoner ones" in late.err) == (3, True)
    Path("w.conllu").write_text(WORDS * 30)
    cli("train", "w.conllu", "--cycles", 0, "-o", "g.model")
    assert "columns, which samples lack" in cli("sample", "g.model", "--rules", "ud").err
    assert "tried no split" in cli("inspect", "g.model").err


def test_a_file_of_no_evident_kind_is_read_as_the_model_s(cli, files):
    Path("titled.txt").write_text("My bank\n\n(a / boat)\n")
    result = cli("score", STORED, "titled.txt")
    assert "titled.txt:1" in result.err
    assert "log-probability" in result.out


def test_inspect(cli):
    states = cli("inspect", STORED, "--json").records
    assert any(state["branch"] and state["after"] and state["next"] for state in states)
    assert f"{states[-1]['name']} [" in cli("inspect", STORED, states[-1]["symbol"]).out
    assert "has no symbol zebra" in cli("inspect", STORED, "zebra").err
    assert cli("inspect", STORED, "--reports").out.startswith("cycle 0")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["score", "m.model", "b.amr"], "a model of trees, not of graphs"),
        (["score", "g.rtg", "b.amr"], "a grammar of trees, not of graphs"),
        (["sample", "m.model"], "a model of trees, not of graphs"),
        (["score", STORED, "p.mrg"], "a model of graphs, not of trees"),
        (["parse", STORED, EXAMPLES / "harbour.txt"], "a model of graphs, not of trees"),
        (["derive", STORED], "a model of graphs, not of trees"),
        (["export", STORED], "a model of graphs, not of trees"),
        (["train", "b.amr", "p.mrg", "-o", "n.model"], "holds trees, not graphs"),
        (["train", "b.amr", "-o", "n.model", "--resume"], "--resume is for trees"),
        (["train", "p.mrg", "-o", "n.model", "--label", "upos"], "--label is for graphs"),
        (["sample", STORED, "--roots", "single"], "--roots is for automata"),
        (["sample", "a.dga", "--min-nodes", 2], "--min-nodes is for models"),
    ],
)
def test_the_wrong_kind_is_named(cli, files, arguments, message):
    result = cli(*arguments)
    assert result.status == 2
    assert message in result.err


def test_functions_for_trees_point_to_the_methods():
    model = dagmata.load_model(STORED)
    with pytest.raises(dagmata.InputError, match="its own method score_all"):
        dagmata.score_all(model, dagmata.read_graphs(BANK))
    with pytest.raises(dagmata.InputError, match="its own method substates"):
        dagmata.substates(model)
