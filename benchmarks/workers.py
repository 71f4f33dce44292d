"""Two workers against one process, on this machine and on a dask cluster on 127.0.0.1.

    python -m benchmarks.workers BANK.amr BANK.conllu TRAIN.mrg DEV.mrg [--only NAME ...]

Each corpus is repeated up to a size that takes one process about ten seconds, times --scale. A
speed-up is of the whole command, by wall time, and "all CPU" is of every process, against one. A
share is the CPU time of the command's own process after its first output, over that of one process
that does everything; on dask it is the scheduler's where that is larger. Its inverse is the number
of workers that the command can feed. All three outputs must be the same.
"""

import argparse
import math
import os
import re
import subprocess
import sys
import tempfile
import time
import zlib
from pathlib import Path
from typing import NamedTuple

import psutil

import dagmata
from benchmarks import workloads
from benchmarks.timing import print_header, print_row
from tests.loopback import GUARDED, loopback_cluster

COMMANDS = {
    "check-amr": ("check amr --json", "bank.amr", 30),
    "check-ud": ("check ud --json", "bank.conllu", 45),
    "recognize": ("recognize split.dga", "corrupted.amr", 30),
    "weigh": ("weigh split.dga", "bank.amr", 20),
    "score-graphs": ("score graphs.model", "bank.amr", 8),
    "score-trees": ("score trees.model", "train.mrg", 25),
    "parse": ("parse trees.model", "sentences.txt", 0.3),
    "train": ("train --grammars 2 --cycles 3 -o product.model", "dev.mrg", 2),
}
"""Each with its corpus, and the megabytes to make of that."""
PLAIN = [sys.executable, "-m"]


class Cost(NamedTuple):
    """Seconds on the wall, of the process's own CPU after its first output, and of all its CPU."""

    wall: float
    steady: float
    total: float
    checksum: int


def own_cpu(process):
    return sum(psutil.Process(process.pid).cpu_times()[:2])


def cost(python, arguments):
    began = time.perf_counter()
    command = [*python, "dagmata", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        checksum = zlib.crc32(process.stdout.read(1))
        at_first = own_cpu(process)
        while piece := process.stdout.read(1 << 16):
            checksum = zlib.crc32(piece, checksum)
        # Until it is collected, a process that has ended still tells its times.
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        wall, times = time.perf_counter() - began, psutil.Process(process.pid).cpu_times()
    assert process.returncode in (0, 1, 3), command
    return Cost(wall, sum(times[:2]) - at_first, sum(times[:4]), checksum)


def prepare(arguments, wanted):
    for name in "bank.amr", "bank.conllu", "train.mrg", "dev.mrg":
        Path(name).write_bytes(getattr(arguments, name).read_bytes())
    graphs = list(dagmata.read_graphs("bank.amr"))
    dagmata.save_automaton(workloads.split_automaton(graphs, 4, seed=0), "split.dga")
    corrupted = workloads.corrupt_quarter(graphs, seed=0)
    dagmata.write_graphs(corrupted, "corrupted.amr", on_loss=lambda loss: None)
    if "score-graphs" in wanted:
        dagmata.save_model(dagmata.train_graph_model(graphs, 0), "graphs.model")
    if {"score-trees", "parse"} & set(wanted):
        dagmata.save_model(dagmata.train(dagmata.read_trees("dev.mrg"), 2), "trees.model")
    words = (" ".join(tree.tokens) for tree in dagmata.read_trees("train.mrg"))
    Path("sentences.txt").write_text("\n".join(list(words)[::20]) + "\n", encoding="utf-8")


def compare(name, scale, cluster):
    command, corpus, megabytes = COMMANDS[name]
    copies = math.ceil(scale * megabytes * 1e6 / Path(corpus).stat().st_size)
    text, large = Path(corpus).read_text(encoding="utf-8"), Path(f"large-{corpus}")
    if name == "train":
        # Equal trees would be trained on only once.
        large.write_text("".join(re.sub(r"\b\)", f"{n})", text) for n in range(copies)), "utf-8")
    else:
        large.write_text(text * copies, "utf-8")
    arguments = [*command.split(), large]
    # After this run the workers have their modules, and numba's cache is filled.
    cost(GUARDED, [*command.split(), corpus, "--scheduler", cluster.address])
    alone, local = cost(PLAIN, arguments), cost(PLAIN, [*arguments, "--jobs", "2"])
    before = own_cpu(cluster.scheduler), sum(map(own_cpu, cluster.workers))
    remote = cost(GUARDED, [*arguments, "--scheduler", cluster.address])
    scheduler = own_cpu(cluster.scheduler) - before[0]
    on_dask = remote.total + scheduler + sum(map(own_cpu, cluster.workers)) - before[1]
    assert alone.checksum == local.checksum == remote.checksum, f"the outputs of {name} differ"
    cells = [name, copies, alone.wall]
    for run, busiest, total in [
        (local, local.steady, local.total),
        (remote, max(remote.steady, scheduler), on_dask),
    ]:
        share = max(busiest, 0.01) / alone.steady
        cells += f"{alone.wall / run.wall:.2f}x", f"{total / alone.total:.2f}x"
        # Training has threads for workers, and on a cluster can use one for each grammar.
        cells += ("", "") if name == "train" else (f"{share:.1%}", int(1 / share))
    print_row(*cells)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "bank.amr", "bank.conllu", "train.mrg", "dev.mrg":
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    parser.add_argument("--only", nargs="+", choices=COMMANDS, default=list(COMMANDS))
    parser.add_argument("--scale", type=float, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, loopback_cluster() as cluster:
        os.chdir(folder)
        cluster.workers = [cluster.start_worker(), cluster.start_worker()]
        prepare(arguments, arguments.only)
        cluster.await_workers(2)
        columns = "speed-up", "all CPU", "share", "feeds"
        headings = (f"{where}: {column}" for where in ("--jobs 2", "dask") for column in columns)
        print_header("Command", "Copies", "One process, s", *headings)
        for name in arguments.only:
            compare(name, arguments.scale, cluster)


if __name__ == "__main__":
    main()
