"""Users' text forges no line and sends no escape, yet reaches a pipe exactly."""

import json
from pathlib import Path

import pytest

import dagmata
from tests.cli.processes import at_terminal, process

FORGERY = "\x1b[31m\x9b\u2028\r\nfake: accepted"
LABEL = "x\x1b[2J\x07"


@pytest.fixture
def odd(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nodes = [{"id": f"n{FORGERY}", "label": LABEL}, {"id": 1, "label": "b"}]
    edges = [{"source": f"n{FORGERY}", "target": 1, "label": "r\x1b[1m"}]
    Path("odd.mrp").write_text(json.dumps({"id": FORGERY, "nodes": nodes, "edges": edges}))
    dagmata.save_automaton(dagmata.induce(dagmata.read_graphs("odd.mrp")), "odd.dga")
    Path("other.dga").write_text("{} -[a]-> {}")


@pytest.mark.parametrize(
    "arguments",
    [
        ("recognize", "odd.dga", "odd.mrp", "--runs", 1),
        ("recognize", "other.dga", "odd.mrp"),
        ("recognize", "odd.dga", "odd.mrp", "--pin", "9=q"),
        ("weigh", "odd.dga", "odd.mrp", "--best", 1, "--marginals"),
        ("normalize", "odd.dga", "odd.mrp", "--max-nodes", 3, "--roots", "single"),
        ("stats", FORGERY),
        ("stats", "odd.mrp", "--id", FORGERY * 2),
        ("stats", "odd.mrp", FORGERY),
        ("stats", f"--{FORGERY}"),
        (FORGERY,),
    ],
)
def test_no_line_is_forged(cli, odd, arguments):
    done = cli(*arguments)
    lines = (done.out + done.err).split("\n")
    assert any("\\x1b" in line for line in lines)
    assert all(line.isprintable() for line in lines)
    assert not any(line.lstrip("│ ").startswith("fake") for line in lines)


@pytest.mark.parametrize("output", ["-", "/dev/stdout"])
def test_data_is_safe_at_a_terminal_and_exact_in_a_pipe(odd, output):
    exact = Path("odd.dga").read_bytes()
    assert LABEL.encode() in exact
    assert process("induce", "odd.mrp", "-o", output).stdout == exact
    spelled_out = exact.replace(b"\x1b", b"\\x1b").replace(b"\x07", b"\\x07")
    assert at_terminal("induce", "odd.mrp", "-o", output) == (0, spelled_out)


def test_binary_data_is_kept_from_a_terminal(odd):
    Path("packed.gz").symlink_to("/dev/stdout")
    assert at_terminal("induce", "odd.mrp", "-o", "packed.gz")[0] == 2


def test_a_long_list_of_ids_is_abridged(cli, tmp_path):
    (tmp_path / "loops.amr").write_text("(a / b)\n\n" + "(a / b :c a)\n\n" * 200)
    err = cli("induce", tmp_path / "loops.amr").err
    assert "(200): 2, 3, 4 and 197 more" in err
    assert "--allow-cycles" in err
