"""Mapping a function over a stream, on joblib, in input order."""

import os
import pickle
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import lru_cache
from itertools import chain, islice
from typing import TypeVar

from dagmata.core.errors import InputError

Item = TypeVar("Item")
Answer = TypeVar("Answer")

_BATCHES_AHEAD = 8
_WATCH_SECONDS = 0.2


def batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Cut a stream into lists of ``size`` items.

    >>> list(batches("abc", 2))
    [['a', 'b'], ['c']]
    """
    stream = iter(items)
    while batch := list(islice(stream, size)):
        yield batch


def worker_count(jobs: int) -> int:
    """Read ``jobs`` as joblib does: -1 is every core that this process may use, -2 all but one."""
    if jobs == 0:
        raise InputError("jobs is a number of cores, or -1 for all of them, not 0")
    if jobs > 0:
        return jobs
    import joblib

    return int(joblib.effective_n_jobs(jobs))


def ordered_map(
    function: Callable[[Item], Answer], items: Iterable[Item], jobs: int = 1, batch_size: int = 64
) -> Iterator[Answer]:
    """Yield ``function(item)`` for each item in order, reading only a bounded way ahead.

    ``jobs`` counts as in joblib, and ``joblib.parallel_config`` picks the backend. The function
    is pickled once, and each worker unpickles it once, so it may hold a large model.
    """
    jobs = worker_count(jobs)
    return map(function, items) if jobs == 1 else _on_workers(function, items, jobs, batch_size)


def _on_workers(
    function: Callable[[Item], Answer], items: Iterable[Item], jobs: int, batch_size: int
) -> Iterator[Answer]:
    import joblib

    # Left to itself, joblib would run ahead of a slow reader, and read the input on another thread.
    windows = batches(batches(items, batch_size), _BATCHES_AHEAD * jobs)
    backend = joblib.parallel.get_active_backend()[0]
    streams = backend.supports_return_generator
    is_local = isinstance(backend, joblib.parallel.LokyBackend) and os.name == "posix"
    setup = {"initializer": _start_worker, "initargs": (os.getpid(),)} if is_local else {}
    packed = pickle.dumps(function)
    with joblib.Parallel(
        jobs,
        batch_size=1,
        pre_dispatch="all",
        return_as="generator" if streams else "list",
        **setup,
    ) as workers:
        done: list[list[Answer]] = []
        window = next(windows, None)
        while window is not None:
            with _ctrl_c_held() if is_local else nullcontext():
                running = workers(joblib.delayed(_map_batch)(packed, batch) for batch in window)
            try:
                # The caller takes the last answers, and the next items are read, while workers run.
                yield from chain.from_iterable(done)
                window = next(windows, None)
                done = list(running)
            except (GeneratorExit, Exception):
                # Workers that are stopped midway can print tracebacks, and a window ends soon.
                with suppress(Exception):
                    list(running)
                raise
            finally:
                # After Ctrl-C, joblib would warn of the work that it drops.
                with warnings.catch_warnings(action="ignore"):
                    if streams:
                        running.close()
        yield from chain.from_iterable(done)


_unpack = lru_cache(maxsize=1)(pickle.loads)


def _map_batch(packed: bytes, batch: list[Item]) -> list[object]:
    return list(map(_unpack(packed), batch))


@contextmanager
def _ctrl_c_held() -> Iterator[None]:
    # Workers inherit the block, so none prints a traceback while it is still starting.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker(parent: int) -> None:
    # Ctrl-C reaches workers too. They end at once and in silence, and the caller reports it.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
    end_with_parent(parent)


def end_with_parent(parent: int | None = None) -> None:
    """End this process soon after the one that started it, even if that one is killed.

    Pass the parent's id where it may have died already.
    """
    expected = parent or os.getppid()

    def watch() -> None:
        while os.getppid() == expected:
            time.sleep(_WATCH_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
