"""Commands and functions on a real dask cluster, on 127.0.0.1."""

import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from itertools import count, islice, repeat
from pathlib import Path

import pytest

import dagmata
from dagmata.core import cluster as dask_workers
from dagmata.core.parallel import Cluster, answering, ordered_map
from tests import loopback
from tests.cli.corpora import COMMANDS, screen
from tests.loopback import GUARDED, wait_until
from tests.paths import EXAMPLES

pytest.importorskip("distributed")
pytestmark = pytest.mark.usefixtures("corpora")

WEIGH = "weigh", "a.dga", "bank.amr"


@pytest.fixture(scope="module")
def cluster():
    with loopback.loopback_cluster() as cluster:
        cluster.workers = [cluster.start_worker(), cluster.start_worker(threads=2)]
        cluster.await_workers(2)
        yield cluster


@pytest.fixture(scope="module")
def empty_cluster():
    with loopback.loopback_cluster() as cluster:
        yield cluster


def is_free(cluster):
    """Tell whether no task is left, not even one that is cancelled and still running."""
    on_workers = cluster.client.run(lambda dask_worker: len(dask_worker.state.tasks))
    return not any(on_workers.values()) and not cluster.client.who_has()


@pytest.mark.parametrize(
    ("event", "arguments"),
    [
        ("socket.connect", (None, ("192.0.2.1", 80))),
        ("socket.bind", (None, ("", 0))),
        ("socket.sendto", (None, ("::", 80, 0, 0))),
        ("socket.getaddrinfo", ("example.invalid", 80, 0, 0, 0)),
    ],
)
def test_these_tests_refuse_other_hosts(event, arguments):
    loopback.keep_to_loopback()
    with pytest.raises(loopback.OtherHostError):
        sys.audit(event, *arguments)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_cluster_changes_no_byte(cluster, command):
    assert screen(command, "--scheduler", cluster.address) == screen(command)


def test_trees_are_scored_and_parsed_on_a_cluster(cluster):
    model, jobs = dagmata.load_model("trees.model"), Cluster(cluster.address)
    trees, parser = list(dagmata.read_trees(EXAMPLES / "harbour.mrg")), dagmata.Parser(model)
    assert dagmata.score_all(model, trees, jobs=jobs) == dagmata.score_all(model, trees)
    assert list(parser.parse_all(["She waited ."], jobs=jobs)) == [parser.parse("She waited .")]


def test_functions_take_a_cluster_for_jobs(cluster):
    automaton, rules = dagmata.load_automaton("a.dga"), dagmata.load_rules("amr")
    graphs = list(dagmata.read_graphs("bank.amr", on_error=lambda error: None))[:20]
    for function, model in [
        (dagmata.recognize_all, automaton),
        (dagmata.weigh_all, automaton),
        (dagmata.check_all, rules),
    ]:
        answers = function(model, graphs, jobs=dagmata.Cluster(cluster.address))
        assert list(answers) == list(function(model, graphs))


@pytest.mark.parametrize("options", ["", "--bare"])
def test_a_cluster_trains_the_same_product(cluster, tmp_path, options):
    trees, model = EXAMPLES / "harbour.mrg", tmp_path / "product.model"
    command = f"train --grammars 3 --cycles 2 {options}", trees, "--held-out", trees, "-o", model
    alone = screen(*command), model.read_bytes()
    model.unlink()
    cluster.client.run(lambda dask_worker: setattr(dask_worker.state, "executed_count", 0))
    assert (screen(*command, "--scheduler", cluster.address), model.read_bytes()) == alone
    assert all(cluster.client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_a_stream_outlives_its_workers_in_bounded_memory(cluster):
    stream = count()
    answers = ordered_map(abs, stream, Cluster(cluster.address), batch_size=10)
    assert list(islice(answers, 500)) == list(range(500))
    # With them goes every copy of the model, and the next worker was not there at the start.
    for worker in cluster.workers:
        worker.kill()
    cluster.workers = [cluster.start_worker(), cluster.start_worker()]
    assert list(islice(answers, 500)) == list(range(500, 1000))
    assert next(stream) <= 1100
    assert cluster.client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)) < 20
    answers.close()
    cluster.await_workers(2)
    wait_until(lambda: is_free(cluster))


def test_no_process_keeps_the_batches(cluster):
    psutil = pytest.importorskip("psutil")
    parts = [psutil.Process(each.pid) for each in (cluster.scheduler, *cluster.workers)]
    parts.append(psutil.Process())
    answers = ordered_map(len, repeat("x" * 600_000), Cluster(cluster.address), batch_size=1)
    sizes = []
    for number in 30, 200:
        assert sum(islice(answers, number)) == number * 600_000
        sizes.append(sum(part.memory_info().rss for part in parts))
    answers.close()
    assert sizes[1] - sizes[0] < 50 * 600_000


def test_a_worker_leaves_a_batch_that_nobody_wants(cluster):
    stream = [[0], [0.05] * 100_000]
    with answering(partial(map, time.sleep), stream, Cluster(cluster.address)) as answers:
        next(answers)
        wait_until(lambda: any(cluster.client.call_stack().values()))
    wait_until(lambda: is_free(cluster))


@contextmanager
def weighing(cluster, tmp_path):
    (tmp_path / "many.mrp").write_bytes((EXAMPLES / "example2.mrp").read_bytes() * 5000)
    arguments = "weigh", "pairs.dga", tmp_path / "many.mrp", "--scheduler", cluster.address
    with subprocess.Popen(
        [*GUARDED, "dagmata", *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert process.stdout.readline().startswith(b"nested")
        yield process


@pytest.mark.parametrize("ending", ["ctrl-c", "closed pipe"])
def test_an_early_end_is_quiet_and_frees_the_cluster(cluster, tmp_path, ending):
    with weighing(cluster, tmp_path) as process:
        process.send_signal(signal.SIGINT) if ending == "ctrl-c" else process.stdout.close()
        assert process.communicate(timeout=60)[1] == b""
    assert (process.returncode == 130) == (ending == "ctrl-c")
    wait_until(lambda: is_free(cluster))


def refusal(cli, address):
    outcome = cli(*WEIGH, "--scheduler", address)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    return outcome.err


def test_a_missing_scheduler_or_extra_is_named(cli, monkeypatch):
    loopback.keep_to_loopback()
    monkeypatch.setattr(dask_workers, "_CONNECTING_SECONDS", 0.3)
    address = loopback.closed_address()
    assert f"no dask scheduler answers at {address}" in refusal(cli, address)
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "pip install 'dagmata[dask]'" in refusal(cli, address)


def test_a_scheduler_without_workers_is_named(cli, empty_cluster, monkeypatch):
    monkeypatch.setattr(dask_workers, "_FIRST_WORKER_SECONDS", 0.1)
    assert "has no workers" in refusal(cli, empty_cluster.address)


def test_a_worker_with_no_or_another_dagmata_is_named(cli, empty_cluster, tmp_path):
    worker = empty_cluster.start_worker(PYTHONPATH=str(tmp_path))
    shutil.copytree(Path(dagmata.__file__).parent, tmp_path / "dagmata")
    with (tmp_path / "dagmata" / "runs" / "weigh.py").open("a") as source:
        source.write("MAX_PLANAR_RUNS = 1\n")
    empty_cluster.await_workers(1)
    assert "has another version of dagmata" in refusal(cli, empty_cluster.address)
    empty_cluster.client.run(exec, "import sys; sys.modules['dagmata'] = None")
    assert "has no dagmata" in refusal(cli, empty_cluster.address)
    worker.kill()
    empty_cluster.await_workers(0)


def test_a_scheduler_that_goes_is_named(cluster, tmp_path):
    """This comes last, since it ends the cluster."""
    with weighing(cluster, tmp_path) as process:
        cluster.scheduler.kill()
        (message,) = process.communicate(timeout=60)[1].splitlines()
    assert (process.returncode, b"has gone" in message) == (2, True)
