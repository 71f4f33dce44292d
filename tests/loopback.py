"""A real dask cluster that keeps to 127.0.0.1.

By default dask finds its own address by a socket towards a public one. So every part is told its
host, and every process refuses any other. ``python loopback.py MODULE ...`` runs a module so.
"""

import json
import math
import os
import runpy
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

HOST = "127.0.0.1"
GUARDED = [sys.executable, "-P", __file__]

_WITH_ADDRESS = {"socket.bind", "socket.connect", "socket.sendto", "socket.sendmsg"}
_WITH_HOST = {"socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"}
_WATCHED = {*_WITH_ADDRESS, *_WITH_HOST, "socket.getnameinfo"}
_LISTENING = "--host", HOST, "--no-dashboard", "--dashboard-address", f"{HOST}:0"


class OtherHostError(RuntimeError):
    """It is no `OSError`, after which dask would try another way."""


def _refuse_other_hosts(event, arguments):
    if event in _WATCHED:
        address = arguments[event in _WITH_ADDRESS]
        is_connected_already = event == "socket.sendmsg" and address is None
        host = address[0] if isinstance(address, tuple) else address
        if host != HOST and not is_connected_already:
            raise OtherHostError(f"{event} with {address!r}")


@cache
def keep_to_loopback():
    """Make this process refuse, for good, any address but those of `HOST`."""
    sys.addaudithook(_refuse_other_hosts)


def closed_address():
    """Return the address of a port that was ours a moment ago."""
    with socket.create_server((HOST, 0)) as server:
        return f"tcp://{HOST}:{server.getsockname()[1]}"


def wait_until(condition, seconds=60):
    end = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < end, "waited in vain"
        time.sleep(0.05)
    return result


class LoopbackCluster:
    """A scheduler and its workers, in a folder of their own."""

    def __init__(self, cleanup):
        import distributed

        keep_to_loopback()
        self._cleanup = cleanup
        self.folder = Path(cleanup.enter_context(TemporaryDirectory()))
        card = self.folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", card)
        wait_until(lambda: card.exists() and card.read_text().rstrip().endswith("}"))
        self.address = json.loads(card.read_text())["address"]
        client = distributed.Client(self.address, set_as_default=False)
        self.client = cleanup.enter_context(client)

    def _start(self, part, *arguments, **environment):
        command = [*GUARDED, f"distributed.cli.dask_{part}", *_LISTENING, *map(str, arguments)]
        log = self._cleanup.enter_context((self.folder / "log").open("a"))
        environment = os.environ | {"TMPDIR": str(self.folder)} | environment
        process = subprocess.Popen(command, cwd=self.folder, env=environment, stderr=log)
        self._cleanup.enter_context(process)
        self._cleanup.callback(process.kill)
        return process

    def start_worker(self, *arguments, threads=1, **environment):
        options = "--no-nanny", "--nthreads", threads
        return self._start("worker", self.address, *options, *arguments, **environment)

    def await_workers(self, count):
        wait_until(lambda: len(self.client.nthreads()) == count)


@contextmanager
def loopback_cluster():
    with ExitStack() as cleanup:
        cluster = LoopbackCluster(cleanup)
        yield cluster
        assert OtherHostError.__name__ not in (cluster.folder / "log").read_text()


def _end_with(parent):
    wait_until(lambda: os.getppid() != parent, math.inf)
    os._exit(1)


if __name__ == "__main__":
    keep_to_loopback()
    threading.Thread(target=_end_with, args=(os.getppid(),), daemon=True).start()
    del sys.argv[0]
    if sys.argv[0].endswith("dask_worker"):
        import distributed.worker

        # Even with its host given, a worker would point a socket at port 80 of the scheduler's.
        distributed.worker.get_ip = lambda host: HOST
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
