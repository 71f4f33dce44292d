"""A pool of workers on a dask cluster.

The work is the result of one task, on which each batch's task depends. So dask copies it once to
each worker, late ones too, makes it again if all copies are lost, and drops it with its client.
"""

import gc
import logging
import os
import pickle
import threading
import time
import warnings
import weakref
from array import array
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from hashlib import sha256
from importlib.resources import files
from itertools import count
from pathlib import Path
from typing import Any

from dagmata.core.errors import DagmataError, UnsupportedError
from dagmata.core.workers import Outcome, Work, is_wanted, worker_died

_CONNECTING_SECONDS = 4
_FIRST_WORKER_SECONDS = 4
_NEXT_WORKER_SECONDS = 60
"""When all workers have gone in the middle of a job, they may be on their way back."""
_LOOK_SECONDS = 0.5

# A worker's threads share the model, whose caches and buffers serve one batch at a time.
_turn = threading.Lock()
_unpacked: dict[int, Work] = {}


@cache
def code_digest() -> str:
    """Identify this dagmata by its sources, since many commits share a version number."""
    digest = sha256()
    for package in "dagmata", "dagmata_encodings":
        sources = Path(str(files(package))).rglob("*.py")
        for text in sorted(path.read_text(encoding="utf-8") for path in sources):
            digest.update(text.encode())
    return digest.hexdigest()[:12]


class DaskWorkers:
    """The workers of a scheduler, which are free again after ``cleanup``."""

    def __init__(self, work: Work, address: str, cleanup: ExitStack) -> None:
        try:
            import cloudpickle
            import dask
            import distributed
        except ImportError:
            raise UnsupportedError("a cluster needs dask: pip install 'dagmata[dask]'") from None
        self._address = address
        # Failures come as exceptions, which dask would log too.
        for log in map(
            logging.getLogger, ("distributed", "distributed.client", "tornado.application")
        ):
            cleanup.callback(log.setLevel, log.level)
            log.setLevel(logging.CRITICAL + 1)
        try:
            with (
                warnings.catch_warnings(record=True, action="always") as mismatches,
                dask.config.set({"distributed.admin.low-level-log-length": 0}),
            ):
                self._client = distributed.Client(
                    address, timeout=_CONNECTING_SECONDS, set_as_default=False, name="dagmata"
                )
        except (OSError, RuntimeError, ImportError) as error:
            cause = getattr(error.__cause__ or error, "__cause__", None) or error
            detail = getattr(cause, "strerror", None) or str(cause)
            raise DagmataError(f"no dask scheduler answers at {address}: {detail}") from None
        cleanup.callback(self._close)
        self._workers: list[str] = []
        self._looked = 0.0
        self._given: dict[Any, str] = {}
        """The futures that are not yet collected, each with the worker that it is meant for."""
        job = os.urandom(8).hex()
        self._keys = (f"dagmata-{job}{number:08x}" for number in count())
        self._task = _task(code_digest())
        with self._connected():
            if mismatches:
                self._require_same_python()
            self._look(_FIRST_WORKER_SECONDS)
            # An array, because a worker cannot learn when mere bytes are dropped.
            with warnings.catch_warnings(action="ignore"):
                packed = cloudpickle.dumps(work, pickle.HIGHEST_PROTOCOL)
                self._work = self._client.submit(array, "B", packed, key=f"dagmata_work-{job}")

    @property
    def size(self) -> int:
        """The number of workers at the last look."""
        return len(self._workers)

    def submit(self, batch: object) -> Any:
        """Hand a batch to the least busy worker; dask would favour those that have the work."""
        with self._connected(), warnings.catch_warnings(action="ignore"):
            self._look()
            load = Counter(worker for future, worker in self._given.items() if not future.done())
            worker = min(self._workers, key=load.__getitem__)
            future = self._client.submit(
                self._task,
                self._work,
                pickle.dumps(batch, pickle.HIGHEST_PROTOCOL),
                key=next(self._keys),
                workers=[worker],
                allow_other_workers=True,
                fifo_timeout=0,
            )
        self._given[future] = worker
        return future

    def outcome(self, future: Any) -> Outcome:
        """Wait for a batch. If its worker dies, dask gives it to another."""
        with self._connected():
            while True:
                with suppress(TimeoutError):
                    reply = future.result(_LOOK_SECONDS)
                    break
                self._look()
        del self._given[future]
        if isinstance(reply, str):
            raise DagmataError(f"{reply}; install the same as here, and restart the worker")
        outcome: Outcome = pickle.loads(reply)
        return outcome

    def _require_same_python(self) -> None:
        """Refuse the one difference of versions that would crash dask's processes."""
        versions = self._client.get_versions()
        for address, part in {self._address: versions["scheduler"], **versions["workers"]}.items():
            ours, theirs = (
                ".".join(each["host"]["python"].split(".")[:2])
                for each in (versions["client"], part)
            )
            if theirs != ours:
                raise DagmataError(f"dask at {address} runs on Python {theirs}, and this is {ours}")

    def _look(self, patience: float = _NEXT_WORKER_SECONDS) -> None:
        """Learn now and then which workers there are, and wait for one if there is none."""
        began = time.monotonic()
        if self._workers and began < self._looked + _LOOK_SECONDS:
            return
        while not (workers := list(self._client.nthreads())):
            if time.monotonic() > began + patience:
                advice = f"start some with `dask worker {self._address}`"
                raise DagmataError(f"the scheduler at {self._address} has no workers; {advice}")
            time.sleep(_LOOK_SECONDS / 5)
        if workers != self._workers:
            self._stop_logging_batches()
        self._workers, self._looked = workers, time.monotonic()

    def _stop_logging_batches(self) -> None:
        """For dask's developers, a scheduler keeps its last thousand messages to each worker."""

        def stop(dask_scheduler: Any) -> None:
            for stream in dask_scheduler.stream_comms.values():
                stream.recent_message_log = deque(maxlen=0)

        self._client.run_on_scheduler(stop)

    @contextmanager
    def _connected(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except KilledWorker:
            raise worker_died() from None
        except Exception as error:
            if isinstance(error, OSError | CancelledError) or self._client.status != "running":
                cause = f"the scheduler at {self._address} has gone, or has dropped the job"
                raise DagmataError(cause) from None
            raise

    def _close(self) -> None:
        with suppress(OSError):
            self._client.close(_CONNECTING_SECONDS)


def _task(digest: str) -> Callable[[Any, bytes], bytes | str]:
    # A nested function travels whole, so it runs even where dagmata is missing or another.
    def task(work: Any, batch: bytes) -> bytes | str:
        from importlib.util import find_spec

        from distributed import get_worker

        worker = f"the worker at {get_worker().address}"
        try:
            if not find_spec("dagmata"):
                return f"{worker} has no dagmata"
            from dagmata.core import cluster

            if cluster.code_digest() == digest:
                return cluster.serve(work, batch)
        except ImportError:
            pass
        return f"{worker} has another version of dagmata"

    return task


def serve(work: "array[int]", batch: bytes) -> bytes:
    """Answer a batch on a dask worker, and stop early if its client has gone."""
    from distributed import get_worker

    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    with _turn, _collecting_seldom():
        if id(work) not in _unpacked:
            _unpacked[id(work)] = pickle.loads(work)
            weakref.finalize(work, _unpacked.pop, id(work))
        before = is_wanted.set(lambda: task.state != "cancelled")
        outcome = Outcome.of(_unpacked[id(work)], pickle.loads(batch))
        is_wanted.reset(before)
    return pickle.dumps(outcome, pickle.HIGHEST_PROTOCOL)


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    # The work makes many objects and no cycles, and dask times every collection.
    before = gc.get_threshold()
    gc.set_threshold(50_000)
    try:
        yield
    finally:
        gc.set_threshold(*before)
