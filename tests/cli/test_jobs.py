"""Commands on several processes, and on several files."""

import subprocess

import pytest

import dagmata
from dagmata.cli import tree_scores
from tests.cli.corpora import COMMANDS, screen
from tests.cli.processes import COMMAND
from tests.paths import EXAMPLES

pytestmark = pytest.mark.usefixtures("corpora")


@pytest.mark.parametrize("command", COMMANDS)
def test_workers_change_no_byte(command):
    status, shown, proofs = alone = screen(command)
    assert shown
    assert status in (0, 1, 2, 3)
    assert bool(proofs) == ("--proofs" in command)
    assert screen(command, "--jobs", 3) == alone


@pytest.mark.parametrize("name", ["bank.amr", "bank.mrp", "bank.conllu", "cut.amr.gz"])
def test_workers_read_what_the_library_does(cli, name):
    expected = [
        (item.cause, item.line) if isinstance(item, dagmata.InputError) else item.id
        for item in dagmata.scan_graphs(name)
    ]
    records = cli("weigh", "a.dga", name, "--json", "--jobs", 2).records
    assert [r["id"] if "id" in r else (r["error"], r["line"]) for r in records] == expected


def test_what_a_chunk_shows_of_a_treebank_holds_for_those_after_it(tmp_path, monkeypatch):
    plain = "(ROOT (NP (NN Fog-fog)))\n" * 200
    with_lemmas = "( (NP (NN Fog-fog)) (ID PIER,.1))\n" * 200
    (tmp_path / "t.mrg").write_text(plain + with_lemmas + plain * 2)
    screens = []
    for size, jobs in (200, 2), (200, 1), (1000, 1):
        monkeypatch.setattr(tree_scores, "_TREES_FOR_A_MODEL", size)
        screens.append(screen("score trees.model", tmp_path / "t.mrg", "--jobs", jobs))
    assert "600 lemmas" in str(screens[0])
    assert screens[0] == screens[1] == screens[2]


def test_workers_answer_a_pipe_before_it_closes():
    command = [*COMMAND, "parse", "trees.model", "--jobs", "2"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for word in b"him", b"her":
            process.stdin.write(b"She saw %s .\n" % word)
            process.stdin.flush()
            assert word in process.stdout.readline()
    assert process.returncode == 0


@pytest.mark.parametrize("command", ["check amr", "slips --folds 2", "train -o ids.model"])
def test_an_id_may_be_in_any_of_the_files(cli, command):
    files = [EXAMPLES / "harbour.amr", EXAMPLES / "slips.amr"]
    ids = [f"--id={graph.id}" for file in files for graph in dagmata.read_graphs(file)]
    assert "has the id" not in cli(*command.split(), *files, *ids).err
    outcome = cli(*command.split(), *files, *ids, "--id=absent")
    assert (outcome.status, outcome.err.count("no graph has the id")) == (2, 1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("weigh a.dga bank.amr --jobs 0", "jobs is a number of cores"),
        ("weigh a.dga bank.amr --scheduler nonsense", "a scheduler's address is tcp://HOST:PORT"),
        ("weigh a.dga bank.amr --scheduler=", "a scheduler's address is tcp://HOST:PORT"),
        ("train bank.amr -o m.model --jobs 2", "--jobs is for trees"),
    ],
)
def test_misuse_is_named(cli, arguments, cause):
    outcome = cli(*arguments.split())
    assert (outcome.status, outcome.out, cause in outcome.err) == (2, "", True)
