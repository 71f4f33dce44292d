"""Running the command line as a process of its own."""

import os
import pty
import subprocess
import sys
import tty
from contextlib import suppress

COMMAND = [sys.executable, "-m", "dagmata"]


def process(*arguments, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
    return subprocess.run([*COMMAND, *map(str, arguments)], timeout=60, **streams)


def at_terminal(*arguments):
    """Return the status, and the bytes that a terminal gets as standard output."""
    ours, theirs = pty.openpty()
    tty.setraw(theirs)
    with subprocess.Popen([*COMMAND, *map(str, arguments)], stdout=theirs) as child:
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while piece := os.read(ours, 4096):
                shown += piece
    os.close(ours)
    return child.returncode, shown
