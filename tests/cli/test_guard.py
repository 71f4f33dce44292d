"""No output spoils an input or another output, and none fails after the work is done."""

import os
import signal
import subprocess
import sys
from importlib import import_module
from inspect import signature
from pathlib import Path

import pytest

import dagmata
from dagmata.cli.app import COMMANDS
from dagmata.cli.guard import Reads, Writes
from dagmata.cli.parameters import for_typer
from tests.cli.processes import COMMAND, process

NAMES = [name for names in COMMANDS.values() for name in names]


def parameters(name):
    return signature(for_typer(import_module(f"dagmata.cli.commands.{name}").command)).parameters


@pytest.mark.parametrize("name", NAMES)
def test_every_path_is_marked_as_input_or_output(name):
    paths = [p for p in parameters(name).values() if "pathlib" in repr(p.annotation)]
    assert paths
    for path in paths:
        assert sum(isinstance(m, Reads | Writes) for m in path.annotation.__metadata__) == 1, path


def test_commands_that_read_graphs_have_the_same_options():
    shared = {"format", "label", "edges", "properties", "ids"}
    having = {name for name in NAMES if shared <= parameters(name).keys()}
    assert having == {*COMMANDS["Graphs"], "normalize", "draw", "train", "score", "slips"}


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
@pytest.mark.parametrize(
    ("command", "victim"),
    [
        ("induce b.amr -o", "b.amr"),
        ("induce x.mrp --held-out b.amr -o", "b.amr"),
        ("encode a.dga x.mrp --id nested -o", "a.dga"),
        ("draw p.mrg --id 1 --to dot -o", "p.mrg"),
        ("em g.rtg t.trees -o", "t.trees"),
        ("export m.model -o", "m.model"),
        ("train t.trees --start g.rtg -o", "g.rtg"),
        ("prove a.dga --certificate", "a.dga"),
        ("prove a.dga --max-nodes 3 --formula", "a.dga"),
        ("trim a.dga --certificate", "a.dga"),
        ("normalize a.dga x.mrp --max-nodes 3 -o", "x.mrp"),
    ],
)
def test_an_input_is_not_overwritten(cli, files, command, victim, link):
    if link:
        link(victim, "alias.txt")
    before = files()
    done = cli(*command.split(), "alias.txt" if link else victim)
    assert (done.status, done.out, files()) == (2, "", before)
    assert "would overwrite an input" in done.err


@pytest.mark.parametrize("second", ["new", "./new", "link"])
def test_two_outputs_are_two_files(cli, files, second):
    Path("link").symlink_to("new")
    done = cli("prove", "a.dga", "--roots", "single", "-o", "new", "--certificate", second)
    assert (done.status, done.out, Path("new").exists()) == (2, "", False)
    assert "is the same file" in done.err


@pytest.mark.parametrize(
    "command", ["encode a.dga x.mrp -o out", "recognize a.dga x.mrp --proofs out"]
)
def test_files_in_an_output_folder_are_guarded(cli, files, command):
    Path("out").mkdir()
    Path("out/1-nested.cnf").symlink_to("../x.mrp")
    before = files()
    assert (cli(*command.split()).status, files()) == (2, before)
    Path("out/1-nested.cnf").unlink()
    assert [cli(*command.split()).status for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(
    "command",
    [
        "trim a.dga -o a.dga",
        "union a.dga a.dga -o a.dga",
        "prove a.dga --roots single -o a.dga",
        "em g.rtg t.trees -o g.rtg",
        "convert b.amr -o b.amr",
        "train p.mrg --cycles 0 --resume -o m.model",
    ],
)
def test_a_file_may_be_rewritten_as_its_own_kind(cli, files, command):
    target = Path(command.split()[-1])
    before = target.stat().st_ino
    assert cli(*command.split()).status == 0
    assert target.stat().st_ino != before


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("missing/out.dga", "there is no folder"),
        (".", "it is a folder"),
        ("new/", "this names a folder"),
        ("a.dga/", "this names a folder"),
        ("a.dga/out.dga", "Not a directory"),
        ("x" * 300, "too long"),
        ("/dev/fd/987", "Bad file descriptor"),
        ("b.amr", "the ending .amr is for graphs"),
        ("new.model", "the ending .model is for a model"),
        ("bank.txt", "this file holds graphs"),
    ],
    ids=range(10),
)
def test_a_bad_output_is_refused_before_the_input_is_read(cli, files, output, cause):
    Path("bank.txt").write_bytes(Path("b.amr").read_bytes())
    before = files()
    done = cli("induce", "absent.amr", "-o", output)
    assert (done.status, files()) == (2, before)
    assert cause in done.err


@pytest.mark.parametrize("folder", ["new/", "new.cnf/"])
def test_a_slash_at_the_end_makes_a_folder(cli, files, folder):
    assert cli("encode", "a.dga", "x.mrp", "--id", "nested", "-o", folder).status == 0
    assert [file.name for file in Path(folder).iterdir()] == ["1-nested.cnf"]


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anywhere")
def test_a_read_only_output_is_refused(cli, files):
    Path("a.dga").chmod(0o444)
    Path("closed").mkdir(0o555)
    assert "read-only" in cli("induce", "absent.amr", "-o", "a.dga").err
    assert "Permission denied" in cli("induce", "absent.amr", "-o", "closed/a.dga").err


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
def test_a_redirected_descriptor_is_appended_to(files, name):
    Path("log").write_text("earlier\n")
    with Path("log").open("a") as log:
        assert process("convert", "x.mrp", "-o", name, stdout=log).returncode == 0
    graphs = map(dagmata.format_graph, dagmata.read_graphs("x.mrp"))
    assert Path("log").read_text().splitlines() == ["earlier", *graphs]


def test_redirections_name_inputs_too(files):
    Path("bank").write_bytes(Path("b.amr").read_bytes())
    before = files()
    with Path("bank").open() as reading, Path("x.mrp").open("a") as appending:
        refused = [
            process("induce", "-", "-o", "bank", stdin=reading),
            process("convert", "x.mrp", stdout=appending),
        ]
    assert [b"would overwrite an input" in done.stderr for done in refused] == [True, True]
    assert files() == before


def test_standard_input_is_one_file(cli):
    assert "only one of the files" in cli("recognize", "-", "-").err


@pytest.mark.parametrize(
    "options", ["--id 1", "--skip-bad", "--no-properties", "--to mrp", "--format conllu"]
)
def test_converting_in_place_loses_nothing(cli, files, options):
    before = files()
    done = cli("convert", "b.amr", "-o", "b.amr", *options.split())
    assert (done.status, files()) == (2, before)
    assert "would overwrite its input" in done.err


@pytest.mark.parametrize("command", ["em g.rtg t.trees", "trim a.dga"])
def test_reports_keep_out_of_data_sent_to_dev_stdout(cli, files, command):
    piped = process(*command.split(), "-o", "/dev/stdout").stdout.decode()
    assert piped == cli(*command.split(), "-o", "-").out


@pytest.mark.skipif(sys.platform != "linux", reason="needs signals and ulimit")
@pytest.mark.parametrize(
    ("kill", "limit"), [("SIGTERM", "unlimited"), ("SIGHUP", "unlimited"), ("SIGTERM", "8000000")]
)
def test_a_terminated_command_leaves_the_old_file_and_no_draft(files, kill, limit):
    before = files()
    limited = ["sh", "-c", f'ulimit -S -v {limit}; exec "$@"', "sh", *COMMAND]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        [*limited, "convert", "-", "--skip-bad", "-o", "x.mrp"], **pipes
    ) as child:
        child.stdin.write(b'{"nodes": [{"id": 0}]}\nbad\n')
        child.stdin.flush()
        assert child.stderr.readline().startswith(b"skipped")
        assert len(files()) == len(before) + 1
        child.send_signal(signal.Signals[kill])
        assert child.wait(30) == 128 + signal.Signals[kill]
    assert files() == before
