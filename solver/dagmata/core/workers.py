"""What a pool of workers does, and the pool of processes on this machine."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from dagmata.core.errors import DagmataError, TooCostlyError

if TYPE_CHECKING:
    from concurrent.futures import Future
    from multiprocessing.connection import Connection

Work = Callable[[Any], Iterable[Any]]
"""What gives the answers of a batch. It may hold a large model, which a worker gets once."""

_WATCH_SECONDS = 0.2

is_wanted: ContextVar[Callable[[], bool]] = ContextVar("is_wanted", default=lambda: True)
"""What tells a worker that outlives its caller whether the present batch still matters."""


class Outcome(NamedTuple):
    """The answers of a batch, and the error that came after them."""

    answers: list[Any]
    error: Exception | None

    @classmethod
    def of(cls, work: Work, batch: object) -> "Outcome":
        """Do the work, for as long as it is wanted."""
        answers = []
        try:
            for answer in work(batch):
                answers.append(answer)
                stop_if_unwanted()
        except Exception as error:
            if not isinstance(error, DagmataError | MemoryError):
                import traceback

                error.add_note(f"On a worker: {traceback.format_exc()}")
            return cls(answers, error)
        return cls(answers, None)

    def replay(self) -> Iterator[Any]:
        """Yield and raise what the work did."""
        yield from self.answers
        if self.error is not None:
            raise self.error


class Pool(Protocol):
    """Workers that all have the same work."""

    @property
    def size(self) -> int:
        """The number of workers now."""

    def submit(self, batch: object) -> Any:
        """Hand out a batch, and return a future with the method ``done``."""

    def outcome(self, future: Any) -> Outcome:
        """Wait for a batch."""


def stop_if_unwanted() -> None:
    """End a batch that nobody waits for. Work that takes long over one answer calls this."""
    if not is_wanted.get()():
        raise DagmataError("the job was dropped")


def worker_died() -> TooCostlyError:
    """Return the error for a batch that no worker lived to finish."""
    return TooCostlyError("a worker was killed, probably because the memory ran out")


class Processes:
    """A pool on this machine, which ends at once with ``cleanup``, as no standard pool does."""

    def __init__(self, work: Work, size: int, cleanup: ExitStack) -> None:
        from concurrent.futures import ThreadPoolExecutor
        from queue import SimpleQueue

        self.size = size
        self._idle: SimpleQueue[Connection] = SimpleQueue()
        self._couriers = ThreadPoolExecutor(size)
        pipes = cleanup.enter_context(ExitStack())
        cleanup.callback(self._couriers.shutdown, cancel_futures=True)
        context = _process_context()
        for _ in range(size):
            ours, theirs = context.Pipe()
            self._idle.put(pipes.enter_context(ours))
            process = context.Process(target=_serve, args=(work, theirs, os.getpid()), daemon=True)
            with theirs, _ctrl_c_held():
                process.start()
                cleanup.callback(process.join)
                cleanup.callback(process.terminate)

    def submit(self, batch: object) -> "Future[Outcome]":
        """Hand a batch to the next worker that is idle."""
        return self._couriers.submit(self._exchange, batch)

    def outcome(self, future: "Future[Outcome]") -> Outcome:
        """Wait for a batch."""
        return future.result()

    def _exchange(self, batch: object) -> Outcome:
        pipe = self._idle.get()
        try:
            pipe.send(batch)
            outcome: Outcome = pipe.recv()
            return outcome
        except (EOFError, OSError):
            raise worker_died() from None
        finally:
            self._idle.put(pipe)


def _process_context() -> Any:
    # A fork has the modules and the model already, but would inherit other threads' locks.
    if sys.platform == "linux" and threading.active_count() == 1:
        import multiprocessing

        return multiprocessing.get_context("fork")
    # Unlike the standard library, loky starts a process without running the user's script again.
    from joblib.externals.loky.backend import get_context

    return get_context("loky")


@contextmanager
def _ctrl_c_held() -> Iterator[None]:
    # Workers inherit the block, so none prints a traceback while it is still starting.
    with ExitStack() as restore:
        if os.name == "posix":
            before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            restore.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield


def _serve(work: Work, pipe: "Connection", parent: int) -> None:
    # Ctrl-C reaches workers too, but it is for the caller to end them.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    end_with_parent(parent)
    while True:
        try:
            pipe.send(Outcome.of(work, pipe.recv()))
        except (EOFError, OSError, MemoryError):
            os._exit(1)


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
