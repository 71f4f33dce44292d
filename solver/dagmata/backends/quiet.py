"""Keeping what a compiled library prints off standard output."""

import ctypes
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_STDOUT = 1
_one_at_a_time = threading.RLock()


@contextmanager
def stdout_discarded() -> Iterator[None]:
    """Drop what the process, in any of its threads, writes to standard output within the block."""
    flush = ctypes.CDLL("ucrtbase" if os.name == "nt" else None).fflush
    with _one_at_a_time, ExitStack() as undo:
        # A process may have no standard output.
        with suppress(OSError):
            saved = os.dup(_STDOUT)
            undo.callback(os.close, saved)
            undo.callback(os.dup2, saved, _STDOUT)
            # C holds text back, and would write it wherever the descriptor points later.
            undo.callback(flush, None)
            flush(None)
            with Path(os.devnull).open("wb") as nowhere:
                os.dup2(nowhere.fileno(), _STDOUT)
        yield
