"""Inputs past the stated limits, and failing outputs, in a process with capped resources."""

import gzip
import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.paths import EXAMPLES

resource = pytest.importorskip("resource")


def capped(*arguments, file_size=resource.RLIM_INFINITY, memory=2**30):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_size, file_size))
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)

    command = [sys.executable, "-B", "-m", "dagmata", *arguments]
    return subprocess.run(command, preexec_fn=cap, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("exponent.dga", "{} -[a]-> {} @ 1e999999999"),
        ("digits.dga", "{} -[a]-> {} @ " + "9" * 200_000),
        ("degree.dga", "{} -[a]-> {p{999999999}}"),
        ("degrees.dga", "".join(f"{{}} -[a]-> {{p{n}{{999999}}}}\n" for n in range(500))),
        ("braces.dga", "{" * 1_000_000),
        ("nesting.amr", "(a / b :c " * 200_001 + "d" + ")" * 200_001),
        ("nesting.mrp", '{"nodes": ' + "[" * 1_000_000),
        ("long.amr.gz", "x" * 65_000_000),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_input_past_a_limit_is_refused_with_its_line(tmp_path, name, text):
    path = tmp_path / name
    path.write_bytes(gzip.compress(text.encode(), 1) if name.endswith(".gz") else text.encode())
    done = capped("union", path, path) if name.endswith(".dga") else capped("stats", path)
    assert done.returncode == 2
    assert done.stderr.startswith(f"error: {path}:")
    assert len(done.stderr) < 400


def test_a_full_disk_leaves_the_old_output_whole(tmp_path):
    (tmp_path / "out.mrp").write_text("old")
    done = capped("convert", EXAMPLES / "harbour.amr", "-o", tmp_path / "out.mrp", file_size=100)
    assert (done.returncode, "cannot write" in done.stderr) == (2, True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@contextmanager
def weighing_on_workers(tmp_path):
    (tmp_path / "many.mrp").write_bytes((EXAMPLES / "example2.mrp").read_bytes() * 5000)
    command = [sys.executable, "-m", "dagmata", "weigh", EXAMPLES / "example1.dga"]
    with subprocess.Popen(
        [*command, tmp_path / "many.mrp", "--jobs", "2"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert process.stdout.readline().startswith(b"nested")
        yield process


def test_ctrl_c_on_workers_is_quiet(tmp_path):
    with weighing_on_workers(tmp_path) as process:
        os.killpg(process.pid, signal.SIGINT)
        assert (process.communicate(timeout=30)[1], process.returncode) == (b"", 130)


def test_a_kill_leaves_the_old_output_whole(tmp_path):
    (tmp_path / "out.mrp").write_text("old")
    command = [sys.executable, "-m", "dagmata", "convert", "-", "-o", tmp_path / "out.mrp"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        # More than a pipe holds, so the command is writing by the time this returns.
        process.stdin.write((EXAMPLES / "example2.mrp").read_bytes() * 200)
        process.stdin.flush()
        process.kill()
    assert (tmp_path / "out.mrp").read_text() == "old"


def test_a_closed_pipe_is_quiet_on_workers(tmp_path):
    with weighing_on_workers(tmp_path) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
@pytest.mark.parametrize("mebibytes", [48, 72, 96, 128])
def test_too_little_memory_for_native_libraries_is_unknown(mebibytes, tmp_path):
    # Enough work that numba is loaded too.
    arguments = "train", EXAMPLES / "harbour.mrg", "--grammars", "50", "-o", tmp_path / "m"
    done = capped(*arguments, memory=mebibytes << 20)
    assert (done.returncode, "Traceback" in done.stderr) == (3, False)
    assert done.stderr.splitlines()[-1].startswith("unknown: the memory")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_data_that_fills_the_memory_is_unknown(tmp_path):
    (tmp_path / "a.dga").write_text("".join(f"{{}} -[a]-> {{p{n}{{999999}}}}\n" for n in range(19)))
    done = capped("union", tmp_path / "a.dga", tmp_path / "a.dga", memory=100 << 20)
    assert (done.returncode, done.stderr.startswith("unknown: the memory ran out")) == (3, True)


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_signal_ends_a_command_under_a_memory_limit(sent, status):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    command = [sys.executable, "-m", "dagmata", "stats", "-"]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, preexec_fn=cap, **pipes) as process:
        # More than a pipe holds, so the command is at work by the time this returns.
        process.stdin.write((EXAMPLES / "example2.mrp").read_bytes() * 200)
        process.stdin.flush()
        process.send_signal(sent)
        assert (process.stderr.read(), process.wait(30)) == (b"", status)
