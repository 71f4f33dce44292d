"""Places where dagmata has to run: without a writable folder, and under a job scheduler's kill."""

import os
import signal
import subprocess
import sys

import pytest

from tests.paths import EXAMPLES

TINY_KERNEL = """
from dagmata.core.jit import NotCompiledError, from_cache_only, jit

@jit()
def double(x):
    return 2 * x

try:
    with from_cache_only():
        print("cached", double(2))
except NotCompiledError:
    print("compiled", double(2))
"""


def python(*arguments, **environment):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("NUMBA_", "XDG_"))}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=inherited | environment, capture_output=True, text=True)


@pytest.fixture
def read_only_script(tmp_path):
    # A file in a folder's place stops root too, which permissions do not.
    (tmp_path / "__pycache__").touch()
    (tmp_path / "kernel.py").write_text(TINY_KERNEL)
    return tmp_path / "kernel.py"


def test_kernels_run_where_no_cache_can_be_written(read_only_script):
    done = python(read_only_script, HOME=str(read_only_script))
    assert (done.stdout, done.stderr) == ("compiled 4\n", "")


def test_a_cache_in_the_home_folder_counts_as_warm(read_only_script, tmp_path):
    runs = [python(read_only_script, HOME=str(tmp_path / "home")).stdout for _ in range(2)]
    assert runs == ["compiled 4\n", "cached 4\n"]


def test_without_the_compiler_only_large_jobs_on_trees_are_refused(tmp_path):
    (tmp_path / "many.mrp").write_bytes((EXAMPLES / "example2.mrp").read_bytes() * 1000)
    weigh = "-m", "dagmata", "weigh", EXAMPLES / "example1.dga", tmp_path / "many.mrp"
    done = python(*weigh, NUMBA_DISABLE_JIT="1")
    assert (done.returncode, done.stdout.count("nested: weight 1 ")) == (0, 1000)
    score = "-m", "dagmata", "score", EXAMPLES / "pairs.rtg", EXAMPLES / "pairs.trees"
    assert python(*score, NUMBA_DISABLE_JIT="1").returncode == 0
    train = "-m", "dagmata", "train", EXAMPLES / "harbour.mrg", "-o", tmp_path / "m.model"
    done = python(*train, NUMBA_DISABLE_JIT="1")
    assert done.returncode == 2
    assert done.stderr == "error: this needs compiled code; unset NUMBA_DISABLE_JIT\n"


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("kill", ["SIGTERM", "SIGKILL"])
def test_no_worker_outlives_its_command(tmp_path, kill):
    (tmp_path / "many.mrp").write_bytes((EXAMPLES / "example2.mrp").read_bytes() * 5000)
    command = [sys.executable, "-m", "dagmata", "weigh", EXAMPLES / "example1.dga"]
    with subprocess.Popen(
        [*command, tmp_path / "many.mrp", "--jobs", "2"],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as process:
        assert process.stdout.readline().startswith(b"nested")
        process.send_signal(getattr(signal, kill))
        # Workers hold the pipe too, so it ends only when the last of them has.
        process.communicate(timeout=30)
    assert process.returncode in (-getattr(signal, kill), 128 + getattr(signal, kill))
