"""Mapping work over a stream in input order: here, on processes, or on a cluster."""

import re
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain, islice
from typing import Any, TypeVar

from dagmata.core.errors import InputError
from dagmata.core.workers import Outcome, Pool, Processes, Work

Item = TypeVar("Item")
Batch = TypeVar("Batch")
Answer = TypeVar("Answer")

_BATCHES_AHEAD = 4
"""For each worker. That bounds the memory, and lets the others go on past a slow batch."""
_GROWTH = 16
_ADDRESS = r"(?:(?:tcp|tls)://)?(?:[\w.-]+|\[[\w:.%]+\]):(\d{1,5})"


@dataclass(frozen=True)
class Cluster:
    """The dask cluster whose scheduler has this address. Give it as ``jobs``.

    >>> Cluster("inproc://x")
    Traceback (most recent call last):
    dagmata.core.errors.InputError: a scheduler's address is tcp://HOST:PORT, not 'inproc://x'
    """

    address: str

    def __post_init__(self) -> None:
        found = re.fullmatch(_ADDRESS, self.address)
        if not (found and 0 < int(found[1]) < 2**16):
            raise InputError(f"a scheduler's address is tcp://HOST:PORT, not {self.address!r}")


Jobs = int | Cluster
"""Who does the work: so many cores, counted as by `worker_count`, or a cluster."""


def batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Cut a stream into lists of ``size`` items.

    >>> list(batches("abc", 2))
    [['a', 'b'], ['c']]
    """
    return _cut(items, lambda total: size)


def growing_batches(items: Iterable[Item], most: int) -> Iterator[list[Item]]:
    """Cut a stream into lists, each a small part of all so far, so a short job is shared too."""
    return _cut(items, lambda total: min(most, 1 + total // _GROWTH))


def _cut(items: Iterable[Item], size_after: Callable[[int], int]) -> Iterator[list[Item]]:
    stream, total = iter(items), 0
    while True:
        batch: list[Item] = []
        try:
            batch.extend(islice(stream, size_after(total)))
        except Exception:
            # The items before a failure still come.
            yield from filter(None, [batch])
            raise
        if not batch:
            return
        total += len(batch)
        yield batch


def worker_count(jobs: Jobs) -> int:
    """Count the cores to use here, as joblib does: -1 is every one, -2 all but one."""
    if isinstance(jobs, Cluster):
        return 1
    if jobs == 0:
        raise InputError("jobs is a number of cores, or -1 for all of them, not 0")
    if jobs > 0:
        return jobs
    import joblib

    return int(joblib.effective_n_jobs(jobs))


def is_alone(jobs: Jobs) -> bool:
    """Tell whether this process has to do all the work."""
    return not isinstance(jobs, Cluster) and worker_count(jobs) == 1


def ordered_map(
    function: Callable[[Item], Answer], items: Iterable[Item], jobs: Jobs = 1, batch_size: int = 256
) -> Iterator[Answer]:
    """Yield ``function(item)`` for each item in order, as `answering` does for batches."""

    def on_workers() -> Iterator[Answer]:
        work: Callable[[list[Item]], Iterable[Answer]] = partial(map, function)
        with answering(work, growing_batches(items, batch_size), jobs) as answers:
            yield from answers

    return map(function, items) if is_alone(jobs) else on_workers()


@contextmanager
def answering(
    work: Callable[[Batch], Iterable[Answer]],
    stream: Iterable[Batch | Exception | None],
    jobs: Jobs,
) -> Iterator[Iterator[Answer]]:
    """Start workers, and give the answers of all batches in order, reading a bounded way ahead.

    An error, of the work or of the stream, comes after the answers before it. None in the stream
    means that it may now stall, so every answer so far is given first.
    """
    with ExitStack() as cleanup:
        ahead = with_failure(stream)
        if not isinstance(jobs, Cluster) and (jobs := worker_count(jobs)) > 1:
            # A job of few batches needs few workers.
            first = []
            for batch in ahead:
                first.append(batch)
                if batch is None or len(first) == jobs:
                    break
            else:
                jobs = max(1, len(first))
            ahead = chain(first, ahead)
        yield cleanup.enter_context(hired(work, jobs))(ahead)


@contextmanager
def hired(
    work: Callable[[Batch], Iterable[Answer]], jobs: Jobs
) -> Iterator[Callable[[Iterable[Batch | Exception | None]], Iterator[Answer]]]:
    """Give each worker the work once, and yield a function that answers streams of batches."""
    with ExitStack() as cleanup:
        if isinstance(jobs, Cluster):
            from dagmata.core.cluster import DaskWorkers

            yield partial(_on_pool, DaskWorkers(work, jobs.address, cleanup))
        elif (count := worker_count(jobs)) == 1:
            yield partial(_here, work)
        elif _is_up_to_joblib():
            yield partial(_on_joblib, work, count)
        else:
            yield partial(_on_pool, Processes(work, count, cleanup))


def with_failure(stream: Iterable[Item]) -> Iterator[Item | Exception]:
    """Yield the items and then the error, if there is one, which workers raise in its place."""
    try:
        yield from stream
    except Exception as error:
        yield error


def _here(work: Work, stream: Iterable[object]) -> Iterator[Any]:
    for batch in stream:
        if isinstance(batch, Exception):
            raise batch
        if batch is not None:
            yield from work(batch)


def _on_pool(pool: Pool, stream: Iterable[object]) -> Iterator[Any]:
    pending: deque[Any] = deque()
    for batch in chain(stream, [None]):
        stalls = batch is None or isinstance(batch, Exception)
        if not stalls:
            pending.append(pool.submit(batch))
        while pending and (
            stalls or pending[0].done() or len(pending) >= _BATCHES_AHEAD * pool.size
        ):
            yield from pool.outcome(pending.popleft()).replay()
        if isinstance(batch, Exception):
            raise batch


def _is_up_to_joblib() -> bool:
    """Tell whether ``joblib.parallel_config`` has picked workers, or none may start here."""
    from multiprocessing import current_process

    if (joblib := sys.modules.get("joblib")) is not None:
        backend = joblib.parallel.get_active_backend()[0]
        if not isinstance(backend, joblib.parallel.LokyBackend):
            return True
    return current_process().daemon


def _on_joblib(work: Work, jobs: int, stream: Iterable[object]) -> Iterator[Any]:
    import pickle

    import joblib

    # joblib has no way to send something once to the workers of any backend.
    task = partial(joblib.delayed(_packed_outcome), pickle.dumps(work))
    with joblib.Parallel(jobs, batch_size=1, pre_dispatch="all") as workers:
        for window in batches(stream, _BATCHES_AHEAD * jobs):
            failure = window.pop() if isinstance(window[-1], Exception) else None
            for outcome in workers(task(batch) for batch in window if batch is not None):
                yield from outcome.replay()
            if isinstance(failure, Exception):
                raise failure


@lru_cache(maxsize=1)
def _unpacked(packed: bytes) -> Any:
    import pickle

    return pickle.loads(packed)


def _packed_outcome(packed: bytes, batch: object) -> Outcome:
    return Outcome.of(_unpacked(packed), batch)
