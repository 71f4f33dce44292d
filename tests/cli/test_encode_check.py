import shutil

import pytest

from dagmata import Graph, read_graphs, write_graphs
from tests.paths import CASES, EXAMPLES

AUTOMATON = (EXAMPLES / "example1.dga").read_text()
GRAPHS = list(read_graphs(EXAMPLES / "example2.mrp"))


@pytest.fixture(params=["dimacs", "smtlib"])
def folder(request, cli, tmp_path):
    stored = tmp_path / "formulas"
    files = EXAMPLES / "example1.dga", EXAMPLES / "example2.mrp"
    assert cli("encode", *files, "-o", stored, "--to", request.param).status == 0
    return stored


@pytest.fixture
def check(cli, folder, tmp_path):
    def run(*options, automaton=AUTOMATON, graphs=GRAPHS):
        (tmp_path / "a.dga").write_text(automaton)
        write_graphs(graphs, tmp_path / "g.mrp")
        return cli("encode", tmp_path / "a.dga", tmp_path / "g.mrp", "--check", folder, *options)

    return run


def outcomes(result):
    return result.status, [record["outcome"] for record in result.records]


def test_layout_weights_and_the_order_of_graphs_are_no_difference(check, folder):
    for path in folder.iterdir():
        path.write_text(path.read_text() + "\n\n", encoding="utf-8-sig", newline="\r\n")
    (folder / "README").write_text("Stored formulas")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    result = check(automaton=AUTOMATON.replace("{p, q}", "{p, q} @ 1/3"), graphs=GRAPHS[::-1])
    assert (result.status, result.out) == (0, "formulas: 4 unchanged\n")
    assert check("--id", "crossed").status == 0
    assert before == {path: path.read_bytes() for path in folder.iterdir()}


def test_a_change_is_told_in_nodes_edges_and_states(check):
    result = check("--json", automaton=AUTOMATON + "{p} -[c]-> {r}\n{r, q} -[d]-> {p'}\n")
    first = result.records[0]
    assert (result.status, first["id"], first["runs_changed"]) == (1, "nested", True)
    states, place, run = first["details"]
    assert (states, run) == ("edge 3 -> 4 can now be r", "a new run has 3 -> 4 = r")
    assert "node 3 (c)" in place
    assert "was accepted, and is now rejected" in check("--pin", "0=q").out


def test_a_formula_can_change_without_its_runs(check):
    result = check(automaton=AUTOMATON + "{q} -[c]-> {q}\n{q, q} -[d]-> {p'}\n{p'} -[b]-> {p, q}\n")
    assert (result.status, "so did" in result.out) == (1, False)
    assert "changed, but the runs are the same" in result.out


def test_a_changed_graph(check):
    nested = GRAPHS[0]
    renamed = Graph(nested.labels, nested.edges, nested.id, [f"n{n}" for n in nested.names])
    record = check("--json", graphs=[renamed]).records[0]
    assert (record["details"], record["runs_changed"]) == (["nodes have other names"], False)
    longer = Graph([*nested.labels, "e"], [*nested.edges, (0, 7)], nested.id)
    assert check("--json", graphs=[longer]).records[0]["details"] == [
        "the graph has gained the nodes 7",
        "the graph has gained the edges 0 -> 7",
        "the graph was accepted, and is now rejected",
    ]


def test_missing_extra_and_damaged_files_are_named(check, folder):
    first, second, third, _ = sorted(folder.iterdir())
    first.rename(first.with_stem("9-old"))
    second.write_text(second.read_text()[:-30])
    third.write_bytes(b"\xff\xfe\0")
    result = check("--json")
    assert outcomes(result) == (1, ["missing", "damaged", "damaged", "unchanged", "extra"])
    assert [record["file"] for record in result.records[:3]] == list(
        map(str, (first, second, third))
    )


@pytest.mark.parametrize(
    "line",
    [
        '(set-option :regular-output-channel "x")',
        "(assert true) (exit)",
        "(assert undeclared)",
        "999999999 0",
    ],
)
def test_foreign_lines_are_damage(check, folder, line):
    path = min(folder.iterdir())
    lines = path.read_text().splitlines()
    lines[-2] = line
    path.write_text("\n".join(lines))
    assert outcomes(check("--json", "--id", "nested")) == (1, ["damaged"])


def test_bad_usage_and_limits(check, folder):
    assert check("-o", folder).status == 2
    assert outcomes(check("--json", "--timeout", 0)) == (3, ["unknown"] * 4)
    shutil.rmtree(folder)
    assert (check().status, folder.exists()) == (2, False)


@pytest.mark.parametrize("suffix", [".cnf", ".smt2"])
def test_the_formulas_of_the_first_release_are_read(cli, tmp_path, suffix):
    shutil.copy(CASES.parent / "formulas-0.1.0" / f"1-nested{suffix}", tmp_path)
    files = EXAMPLES / "example1.dga", EXAMPLES / "example2.mrp"
    [record] = cli("encode", *files, "--id", "nested", "--check", tmp_path, "--json").records
    assert record["runs_changed"] is False
