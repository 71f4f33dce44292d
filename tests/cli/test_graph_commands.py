import subprocess
import sys

import dratify
import pytest

import dagmata
from tests.paths import CASES, EXAMPLES, INPUTS

EXAMPLE1, GRAPHS = EXAMPLES / "example1.dga", EXAMPLES / "example2.mrp"


def test_recognize_answers_every_graph_in_order(cli):
    outcome = cli("recognize", EXAMPLE1, GRAPHS, "--json")
    assert outcome.status == 0
    assert [record["verdict"] for record in outcome.records] == ["accepted"] * 3 + ["rejected"]
    assert outcome.records[0]["run"] == ["p", "p", "p", "p'", "p'", "p'", "q", "q"]
    assert outcome.records[3]["explanation"]["nearest"] == ["{p} -[b]-> {p, q}"]


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("command", ["recognize", "weigh"])
def test_a_bad_graph_is_reported_in_its_place(cli, command, jobs):
    outcome = cli(command, EXAMPLE1, INPUTS / "extra_paren.amr", "--json", "--jobs", jobs)
    assert outcome.status == 2
    assert [record.get("id", record.get("line")) for record in outcome.records] == [
        "1",
        3,
        "3",
        "4",
    ]
    assert "extra_paren.amr:3: there is one closing bracket too many" in outcome.err


@pytest.mark.parametrize("command", ["recognize", "weigh"])
def test_unknown_has_its_own_status(cli, command):
    outcome = cli(command, EXAMPLE1, GRAPHS, "--timeout", 0, "--json")
    assert (outcome.status, outcome.records[0]["verdict"]) == (3, "unknown")


def test_pins_ids_and_listed_runs(cli, tmp_path):
    (tmp_path / "g.mrp").write_text(
        '{"id": "g", "nodes": [{"id": 0, "label": "a"}, {"id": 1, "label": "c"}],'
        ' "edges": [{"source": 0, "target": 1}, {"source": 0, "target": 1}]}'
    )
    query = "recognize", EXAMPLES / "example3.dga", tmp_path / "g.mrp", "--json", "--runs", 9
    assert sorted(cli(*query).records[0]["all_runs"]) == [["p", "q"], ["q", "p"]]
    assert cli(*query, "--pin", "0=q").records[0]["all_runs"] == [["q", "p"]]
    for wrong in ("--pin", "7=q"), ("--pin", "q"), ("--pin", "0=z"), ("--id", "h"):
        assert cli(*query, *wrong).status == 2


def test_proofs_are_written_for_rejections_only(cli, tmp_path):
    cli("recognize", EXAMPLE1, GRAPHS, "--proofs", tmp_path / "proofs")
    cnf, drat = (path.read_text() for path in sorted((tmp_path / "proofs").iterdir()))
    assert dratify.check_proof(dratify.parse_dimacs(cnf), drat).ok


def test_weigh_gives_exact_numbers_as_strings(cli):
    query = EXAMPLES / "example3.dga", EXAMPLES / "example4.mrp"
    (record,) = cli("weigh", *query, "--exact", "--best", 2, "--marginals", "--json").records
    assert (record["runs"], record["weight"]) == ("1", "1/8")
    assert record["best"] == [{"run": ["p", "p", "p", "q"], "weight": "1/8"}]
    assert record["marginals"]["nodes"][0] == {"t1": pytest.approx(1)}
    rejected = cli("weigh", EXAMPLE1, GRAPHS, "--exact", "--json").records[3]
    assert (rejected["log_weight"], rejected["runs"], rejected["weight"]) == (None, "0", "0")


def test_encode_writes_one_file_or_a_folder(cli, tmp_path):
    assert cli("encode", EXAMPLE1, GRAPHS).status == 2
    cli("encode", EXAMPLE1, GRAPHS, "--id", "nested", "-o", tmp_path / "one.smt2")
    assert "(check-sat)" in (tmp_path / "one.smt2").read_text()
    cli("encode", EXAMPLE1, GRAPHS, "-o", tmp_path / "all")
    assert sorted(path.name for path in (tmp_path / "all").iterdir())[0] == "1-nested.cnf"


def test_induce_stops_at_a_bad_graph_unless_told_to_skip(cli, tmp_path):
    query = "induce", INPUTS / "missing_concept.amr", "-o", tmp_path / "a.dga"
    assert cli(*query).status == 2
    assert not (tmp_path / "a.dga").exists()
    outcome = cli(*query, "--skip-bad", "--json")
    assert (outcome.status, outcome.records[0]["transitions"]) == (0, 4)
    assert "missing_concept.amr:3" in outcome.err


def test_stats_reads_graphs_and_trees(cli):
    assert cli("stats", GRAPHS, "--json").records[2] == {
        "id": "non-planar",
        "nodes": 11,
        "edges": 14,
        "roots": 1,
        "acyclic": True,
        "connected": True,
        "planar": False,
    }
    assert [r["tokens"] for r in cli("stats", INPUTS / "empty_parse.mrg", "--json").records] == [
        1,
        0,
        0,
        2,
    ]


def test_labels_cannot_steer_the_terminal(cli, tmp_path):
    (tmp_path / "g.mrp").write_text(
        '{"id": "[red]\\u001b[2J", "nodes": [{"id": 0, "label": "\\u009b"}]}'
    )
    out = cli("recognize", EXAMPLE1, tmp_path / "g.mrp").out
    assert out.startswith("[red]\\x1b[2J: rejected")
    assert "\x9b" not in out


def test_missing_files_and_unwritable_outputs_are_messages(cli, tmp_path):
    for arguments in (
        ("stats", tmp_path / "absent.amr"),
        ("stats", tmp_path),
        ("union", EXAMPLE1, EXAMPLE1, "-o", tmp_path / "absent" / "a.dga"),
        ("convert", GRAPHS, "-o", tmp_path),
    ):
        outcome = cli(*arguments)
        assert (outcome.status, outcome.err[:6]) == (2, "error:")


def test_a_small_query_loads_no_heavy_library():
    script = (
        "import sys, atexit; from dagmata.cli.app import main;"
        "heavy = {'numba', 'numpy', 'z3', 'networkx', 'pysat', 'rich', 'joblib', 'pydantic'};"
        "atexit.register(lambda: print('loaded', heavy & sys.modules.keys())); main()"
    )
    for command in "recognize", "weigh":
        output = subprocess.check_output([sys.executable, "-c", script, command, EXAMPLE1, GRAPHS])
        assert output.splitlines()[-1] == b"loaded set()"


@pytest.mark.parametrize("command", ["prove", "trim", "mass"])
def test_a_small_question_with_many_roots_loads_only_z3(command):
    script = (
        "import sys, atexit; from dagmata.cli.app import main;"
        "heavy = {'numpy', 'scipy', 'networkx'};"
        "atexit.register(lambda: print('loaded', heavy & sys.modules.keys())); main()"
    )
    question = command, EXAMPLE1, "--roots", "multi"
    output = subprocess.check_output([sys.executable, "-c", script, *question])
    assert output.splitlines()[-1] == b"loaded set()"


def test_listing_symmetric_graphs_does_not_wait_for_matplotlib():
    command = [sys.executable, "-X", "importtime", "-m", "dagmata", "enumerate"]
    command += [CASES / "triple_edge.dga", "--roots", "multi", "--max-nodes", "6"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert ("igraph.drawing" in imported, "matplotlib.colors" in imported) == (True, False)


def test_standard_input_works_and_a_closed_pipe_is_quiet():
    command = [sys.executable, "-m", "dagmata", "stats", "-", "--json"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    assert subprocess.check_output(command, input=GRAPHS.read_bytes()).count(b"\n") == 4
    with subprocess.Popen(command, **pipes) as process:
        process.stdout.close()
        process.stdin.write(GRAPHS.read_bytes())
        process.stdin.close()
        assert process.stderr.read() == b""


def test_induce_can_skip_a_label_that_no_file_could_hold(cli, tmp_path):
    graphs = dagmata.Graph(["a"], id="good"), dagmata.Graph(["a\nb"], id="broken")
    dagmata.write_graphs(graphs, tmp_path / "bank.mrp")
    outcome = cli("induce", tmp_path / "bank.mrp", "--skip-bad")
    assert (outcome.out, "graph broken" in outcome.err) == ("{} -[a]-> {}\n", True)
