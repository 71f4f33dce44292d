import json
from fractions import Fraction

import pytest

from dagmata import load_automaton, read_graphs
from tests.paths import CASES, EXAMPLES

THEOREM_1 = EXAMPLES / "example1.dga"
EXAMPLE_6 = EXAMPLES / "example6.dga"
ONE_ROOT = (THEOREM_1, "--roots", "single")


def test_count_gives_exact_strings_for_each_size(cli):
    outcome = cli("count", EXAMPLE_6, "--max-nodes", 5, "--json")
    assert outcome.status == 0
    assert [record["nodes"] for record in outcome.records] == [1, 2, 3, 4, 5]
    assert outcome.records[4] == {"nodes": 5, "graphs": "1", "runs": "1", "mass": "1/4"}


def test_count_never_puts_a_bound_where_a_count_belongs(cli):
    question = CASES / "diamond_tree.dga", "--roots", "single", "--max-nodes", 10
    outcome = cli("count", *question, "--max-graphs", 10, "--json")
    last = outcome.records[-1]
    assert (outcome.status, last["graphs"], last["runs"]) == (3, None, None)
    assert int(last["bounds"]["runs"]["least"]) <= 149 <= int(last["bounds"]["runs"]["most"])
    runs = last["bounds"]["runs"]
    assert (runs["low"], runs["high"]) == (runs["least"], runs["most"])
    assert " to " in cli("count", *question, "--max-graphs", 10).out


def test_enumerated_graphs_read_back_and_are_accepted(cli, tmp_path):
    listing = tmp_path / "graphs.mrp"
    assert cli("enumerate", *ONE_ROOT, "--max-nodes", 9, "-o", listing).status == 0
    answers = cli("recognize", THEOREM_1, listing, "--roots", "single", "--json").records
    assert [answer["verdict"] for answer in answers] == ["accepted"] * 10


def test_a_list_that_is_cut_short_is_unknown_and_writes_no_file(cli, tmp_path):
    listing = tmp_path / "graphs.mrp"
    outcome = cli("enumerate", *ONE_ROOT, "--max-nodes", 9, "--max-graphs", 9, "-o", listing)
    assert (outcome.status, listing.exists()) == (3, False)
    asked = cli("enumerate", *ONE_ROOT, "--limit", 4)
    assert (asked.status, [r["id"] for r in asked.records]) == (0, ["3.1", "5.1", "7.1", "7.2"])


def test_prove_answers_both_root_modes_and_states_the_bound(cli):
    question = "prove", THEOREM_1, "--max-nodes", 8, "--min-weight", "3/4"
    single, multi = cli(*question, "--json").records
    assert (single["roots"], single["verdict"], single["max_nodes"]) == ("single", "feasible", 8)
    assert min(map(Fraction, single["weights"].values())) == Fraction(3, 4)
    assert (multi["roots"], multi["verdict"], multi["weights"]) == ("multi", "infeasible", None)
    assert "multi: infeasible on graphs of at most 8 nodes" in cli(*question).out


def test_prove_without_a_bound_is_about_the_whole_language(cli, tmp_path):
    certificate = tmp_path / "proof.json"
    outcome = cli("prove", THEOREM_1, "--json", "--certificate", certificate)
    assert [(r["verdict"], r["max_nodes"]) for r in outcome.records] == [("infeasible", None)] * 2
    assert cli("verify", THEOREM_1, certificate).status == 0


@pytest.mark.parametrize("bound", [(), ("--max-nodes", 6)])
def test_prove_saves_the_weights_that_it_reports(cli, tmp_path, bound):
    saved = tmp_path / "weighted.dga"
    question = "prove", EXAMPLES / "example3.dga", "--roots", "single", *bound
    [record] = cli(*question, "--json", "-o", saved).records
    weights = [transition.weight for transition in load_automaton(saved).transitions]
    assert weights == list(map(Fraction, record["weights"].values()))


def test_prove_writes_smtlib_for_each_root_mode(cli, tmp_path):
    evidence, formula = tmp_path / "evidence.smt2", tmp_path / "formula.smt2"
    files = "--certificate", evidence, "--formula", formula
    assert cli("prove", THEOREM_1, "--max-nodes", 8, "--min-weight", "3/4", *files).status == 0
    assert "the weights found" in evidence.read_text()
    assert [path.read_text().count("(check-sat)") for path in (evidence, formula)] == [2, 2]


def test_expect_sets_the_status_over_many_automata(cli, tmp_path):
    question = "--roots", "single", "--max-nodes", 25, "--min-weight", "1/2", "--expect", "feasible"
    assert cli("prove", EXAMPLE_6, *question).status == 0
    assert cli("prove", EXAMPLE_6, *question, "--timeout", 0).status == 3
    failed = cli("prove", THEOREM_1, EXAMPLE_6, *question)
    assert (failed.status, "is infeasible, not feasible" in failed.err) == (1, True)
    (tmp_path / "bad.dga").write_text("{} -[a]-> {p}\n{p} -> {}\n")
    bad, good = (
        outcome := cli("prove", tmp_path / "bad.dga", EXAMPLE_6, *question, "--json")
    ).records
    assert (outcome.status, bad["line"], good["verdict"]) == (2, 2, "feasible")


def test_an_unknown_proof_has_status_3(cli):
    outcome = cli("prove", THEOREM_1, "--roots", "multi", "--max-nodes", 14, "--max-graphs", 3)
    assert (outcome.status, outcome.out.startswith("multi: unknown")) == (3, True)


def test_an_irrational_weight_is_exact_in_json(cli):
    [record] = cli(
        "prove", *ONE_ROOT, "--max-nodes", 5, "--tie", "t1,t2, t3,t4,t5", "--json"
    ).records
    weight = record["weights"]["t3"]
    assert weight["polynomial"] == ["-1", "0", "0", "1", "0", "1"]
    low, high = map(Fraction, weight["between"])
    assert low**3 + low**5 < 1 < high**3 + high**5


def test_targets_name_graphs_by_id(cli):
    targets = (
        "--graphs",
        EXAMPLES / "example2.mrp",
        "--target",
        "nested=1/8",
        "--target",
        "crossed=1/9",
    )
    [record] = cli("prove", *ONE_ROOT, "--smallest", *targets, "--json").records
    assert (record["verdict"], record["max_nodes"], len(record["conflict"])) == ("infeasible", 7, 2)


@pytest.mark.parametrize(
    "constraint",
    [
        ("--min-weight", 0),
        ("--max-weight", 1),
        ("--floor", "t1=0"),
        ("--ceiling", "t1=1"),
        ("--pin", "t1=1"),
        ("--fix", "t1=1"),
        ("--tie", "t1,t2"),
        ("--local",),
        ("--partial",),
        ("--min-probability", 0),
        ("--target-size", "3=1"),
        ("--max-degree", 0),
    ],
)
def test_a_side_constraint_needs_a_bound(cli, constraint):
    outcome = cli("prove", THEOREM_1, *constraint)
    assert (outcome.status, outcome.out, "--max-nodes" in outcome.err) == (2, "", True)


def test_normalize_gives_sizes_probabilities_and_an_automaton(cli, tmp_path):
    sizes = cli(
        "normalize", *ONE_ROOT, "--max-nodes", 7, "--json", "-o", tmp_path / "a.dga"
    ).records
    assert [(r["nodes"], r["probability"]) for r in sizes] == [(3, "1/4"), (5, "1/4"), (7, "1/2")]
    assert load_automaton(tmp_path / "a.dga").transitions[0].weight == Fraction(1, 4)
    graphs = cli(
        "normalize", *ONE_ROOT, EXAMPLES / "example2.mrp", "--sizes", "geometric", "--json"
    )
    assert [r["probability"] for r in graphs.records] == ["1/16", "1/16", "1/768", "0"]


def test_the_seed_fixes_the_sample(cli, tmp_path):
    question = "sample", *ONE_ROOT, "--sizes", "9=1/2, 11=1/2", "-n", 20
    cli(*question, "--seed", 1, "-o", tmp_path / "drawn.mrp")
    assert {len(graph.labels) for graph in read_graphs(tmp_path / "drawn.mrp")} == {9, 11}
    written = list(map(json.loads, (tmp_path / "drawn.mrp").read_text().splitlines()))
    assert cli(*question, "--seed", 1).records == written != cli(*question, "--seed", 2).records


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("count", THEOREM_1, "--max-nodes", 3), "which language"),
        (("enumerate", *ONE_ROOT), "--max-nodes or --number"),
        (("sample", *ONE_ROOT), "give a bound"),
        (("sample", *ONE_ROOT, "--sizes", "poisson"), "write --sizes like"),
        (("sample", *ONE_ROOT, "--sizes", "geometric:1"), "between 0 and 1"),
        (("sample", *ONE_ROOT, "--sizes", "three=1"), "a number of nodes"),
        (("prove", THEOREM_1, "--max-nodes", 3, "--pin", "t1"), "write --fix like"),
        (("prove", THEOREM_1, "--max-nodes", 3, "--pin", "t1=1", "--pin", "t1=2"), "two values"),
        (("prove", THEOREM_1, "--max-nodes", 3, "--min-weight", "0,5"), "not a number"),
        (("prove", THEOREM_1, "--max-nodes", 3, "--target", "g=1"), "give both"),
        (("prove", THEOREM_1, "--max-nodes", 3, "-o", "unwritten.dga"), "give --roots"),
        (("prove", *ONE_ROOT, "-o", "-"), "name a file"),
    ],
)
def test_a_bad_call_names_its_cause(cli, arguments, message):
    outcome = cli(*arguments)
    assert (outcome.status, message in outcome.err) == (2, True)


@pytest.mark.parametrize("command", ["enumerate", "count", "prove", "normalize", "sample"])
def test_each_command_takes_a_variant_or_says_why_not(cli, tmp_path, command):
    bound = "--roots", "single", "--max-nodes", 7
    assert cli(command, EXAMPLE_6, *bound).status == 0
    assert cli(command, EXAMPLES / "unbounded.dga", *bound, "--max-degree", 4).status == 0
    unlimited = cli(command, EXAMPLES / "unbounded.dga", *bound)
    assert (unlimited.status, "--max-degree" in unlimited.err) == (2, True)
    (tmp_path / "classes.dga").write_text("{} -<*>-> {}\n")
    by_class = cli(command, tmp_path / "classes.dga", *bound)
    assert (by_class.status, "does not name" in by_class.err) == (2, True)


def test_an_irrational_weight_beyond_floating_point_is_reported(cli, tmp_path):
    (tmp_path / "a.dga").write_text("{} -[a]-> {p, p} @ 1\n{p} -[e]-> {}\n")
    question = (
        "prove",
        tmp_path / "a.dga",
        "--roots",
        "single",
        "--max-nodes",
        3,
        "--pin",
        "t1=2e-700",
    )
    assert "7.07106781187e+349" in cli(*question).out
    assert cli(*question, "--json").records[0]["weights"]["t2"]["approximately"] is None


def test_long_counts_do_not_widen_the_other_rows(cli):
    lines = cli("count", *ONE_ROOT, "--max-nodes", 403).out.splitlines()
    assert len(lines[1]) < 140 < len(lines[-1])
