"""Measuring CPU time and memory, and printing tables."""

import gc
import os
import resource
import subprocess
import sys
import time

_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def cpu_seconds(work):
    """Return the CPU time of a call, and its result."""
    gc.collect()
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def best_of(repeats, *works):
    """Run the works in turn, ``repeats`` times; return each one's least time and last result."""
    rounds = [[cpu_seconds(work) for work in works] for _ in range(repeats)]
    return [
        (min(seconds for seconds, _ in runs), runs[-1][1]) for runs in zip(*rounds, strict=True)
    ]


def process_cost(*arguments):
    """Run Python with these arguments; return the wall seconds and the peak memory in MiB."""
    # A child's peak starts at its parent's size, so a small process stands in between.
    command = [sys.executable, "-S", "-c", _MEASURE, sys.executable, *map(str, arguments)]
    seconds, kibibytes = subprocess.check_output(command).split()
    return float(seconds), int(kibibytes) / 1024


def process_output(*command, **environment):
    """Run a program with further environment variables; return its CPU seconds and its output."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(
        list(map(str, command)), capture_output=True, env=os.environ | environment
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode:
        raise RuntimeError(
            f"{command} ended with {done.returncode}: {done.stderr.decode()[-2000:]}"
        )
    return after.ru_utime - before.ru_utime + after.ru_stime - before.ru_stime, done.stdout


def print_header(*names):
    """Start a Markdown table."""
    print()
    print_row(*names)
    print("|" + "---|" * len(names))


def print_row(*cells):
    """Print a row of a Markdown table."""
    texts = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)
