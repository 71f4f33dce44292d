"""Commands on several processes, and on several files."""

import pytest

import dagmata
from tests.cli.corpora import COMMANDS, screen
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
