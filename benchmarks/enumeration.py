"""Enumeration beside a plain generator that removes duplicates with networkx.

    python -m benchmarks.enumeration tests/data/cases
    python -m benchmarks.enumeration T.dga ...

The plain generator is the tests' oracle. It runs in both of its ways, removing duplicates after
every node and only at the end, and the faster one counts.

Given automata instead of a folder, it times whole commands on their graphs of 41 nodes.
"""

import resource
import signal
import subprocess
import sys
from pathlib import Path
from time import process_time

import dagmata
from benchmarks.timing import print_header, print_row
from tests.oracles.language import brute_graphs

WORKLOADS = [
    ("theorem1", "single", 13),
    ("theorem1", "single", 17),
    ("theorem1", "multi", 12),
    ("pool_pairs", "single", 11),
    ("binary_trees", "single", 14),
    ("ambiguous_trees", "single", 12),
    ("diamond_tree", "single", 10),
    ("parity_even", "multi", 8),
    ("triple_edge", "multi", 10),
    ("braided_ladder", "multi", 10),
]

COMMANDS = [
    "sample --sizes 41=1 --number 100",
    "count --max-nodes 41",
    "normalize --max-nodes 41",
    "prove --max-nodes 41",
]


def timed(list_graphs, limit=0.0):
    """Return the CPU seconds and the number of graphs, or None past a limit in CPU seconds."""

    def stop(*_):
        raise TimeoutError

    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, limit)
    start = process_time()
    try:
        graphs = len(list(list_graphs()))
        return process_time() - start, graphs
    except TimeoutError:
        return None
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def compare(path, roots, nodes):
    automaton = dagmata.load_automaton(path)
    ours, graphs = timed(lambda: dagmata.enumerate_graphs(automaton, roots, nodes))
    early = timed(lambda: brute_graphs(automaton, roots, nodes))
    late = timed(lambda: brute_graphs(automaton, roots, nodes, merge_early=False), early[0])
    plain, plain_graphs = min(early, late or early)
    assert graphs == plain_graphs, f"{graphs} graphs against {plain_graphs}"
    cells = path.stem, roots, nodes, graphs, f"{ours:.3f}", f"{plain:.2f}", f"{plain / ours:.0f}x"
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main(cases):
    # Both sides are timed with their libraries loaded.
    list(dagmata.enumerate_graphs(dagmata.load_automaton(cases / "triple_edge.dga"), "multi", 6))
    print("| Automaton | Roots | Nodes | Graphs | dagmata (s) | Plain (s) | Ratio |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for name, roots, nodes in WORKLOADS:
        compare(cases / f"{name}.dga", roots, nodes)


def command_seconds(command, path):
    """Return the CPU time of a whole command, which must end with status 0."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    arguments = [*command.split(), path, "--roots", "single"]
    subprocess.run([sys.executable, "-m", "dagmata", *arguments], capture_output=True, check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def time_commands(paths):
    print_header("Automaton", "Transitions", *(f"{command} (s)" for command in COMMANDS))
    for path in paths:
        seconds = (command_seconds(command, path) for command in COMMANDS)
        print_row(path.name, len(dagmata.load_automaton(path).transitions), *seconds)


if __name__ == "__main__":
    paths = list(map(Path, sys.argv[1:]))
    if paths[0].is_dir():
        main(paths[0])
    else:
        time_commands(paths)
