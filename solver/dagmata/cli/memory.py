"""Knowing that the memory ran out, however a library shows it."""

import errno
import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn

from dagmata.cli.output import Status, note
from dagmata.formats.files import TERMINATIONS

_SET_PARENT_DEATH_SIGNAL = 1


def memory_limit() -> int | None:
    """Return the bytes that ``ulimit -v`` or ``ulimit -d`` allows. Only Linux enforces them."""
    if sys.platform != "linux":
        return None
    import resource

    limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return min((limit for limit in limits if limit != resource.RLIM_INFINITY), default=None)


def shortage(error: BaseException) -> str | None:
    """Return a message if an unexpected error is, or is likely to be, for want of memory."""
    if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
        return f"the memory ran out{_under_limit()}"
    last_line = str(error).strip().rpartition("\n")[2]
    # Under a limit, libraries fail to load and threads to start, with errors of any type.
    if memory_limit() is not None:
        return _suspicion(f"{type(error).__name__}: {last_line[:160]}")
    return None


def supervise() -> None:
    """Under a limit on memory, go on in a child process, and report from this one if it crashes.

    Native libraries abort or exit when an allocation fails, and no exception tells of that.
    """
    if memory_limit() is None:
        return
    awaited = {signal.SIGCHLD, signal.SIGINT, *TERMINATIONS}
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
    reader, writer = os.pipe()
    parent = os.getpid()
    with suppress(OSError):
        if child := os.fork():
            _await(child, reader, awaited)
        _become_child(parent, writer)
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _become_child(parent: int, writer: int) -> None:
    import atexit
    import ctypes

    ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, int(signal.SIGKILL))
    if os.getppid() != parent:
        os._exit(1)
    atexit.register(os.write, writer, b"ended in Python")


def _await(child: int, reader: int, awaited: set[signal.Signals]) -> NoReturn:
    while not (ended := os.waitpid(child, os.WNOHANG))[0]:
        received = signal.sigwaitinfo(awaited)
        # A terminal's Ctrl-C has no sender, and reaches the child by itself.
        if received.si_signo != signal.SIGCHLD and received.si_pid:
            os.kill(child, received.si_signo)
    status = os.waitstatus_to_exitcode(ended[1])
    os.set_blocking(reader, False)
    if status >= 0:
        with suppress(BlockingIOError):
            os.read(reader, 1)
            os._exit(status)
    elif -status not in (signal.SIGABRT, signal.SIGSEGV, signal.SIGBUS):
        os._exit(128 - status)
    note(f"unknown: {_suspicion('a native library stopped the process')}")
    os._exit(Status.UNKNOWN)


def _suspicion(cause: str) -> str:
    return f"the memory probably ran out{_under_limit()} ({cause})"


def _under_limit() -> str:
    limit = memory_limit()
    return "" if limit is None else f" at the limit of {limit >> 20:,} MiB that ulimit sets"
