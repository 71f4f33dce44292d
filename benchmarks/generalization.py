"""What `induce` with ``generalize`` accepts of the part of a bank that it has not seen."""

import argparse
from pathlib import Path

import dagmata
from benchmarks.timing import cpu_seconds, print_header, print_row


def joined(graphs):
    """Put sentences under one top, as AMR's ``multi-sentence`` does."""
    labels, edges, roles = ["multi-sentence"], [], []
    for number, graph in enumerate(graphs, 1):
        role, first = len(labels), len(labels) + 1
        labels += [f":snt{number}", *graph.labels]
        roles += [role, *(first + node for node in graph.role_nodes)]
        edges += [(0, role), (role, first + (graph.top or 0))]
        edges += [(first + source, first + target) for source, target in graph.edges]
    return dagmata.Graph(labels, edges, role_nodes=roles)


def read_bank(arguments):
    bank = [
        graph
        for path in arguments.files
        for graph in dagmata.read_graphs(path, label=arguments.label, edges=arguments.edges)
        if arguments.framework in (None, graph.framework)
    ]
    if size := arguments.join:
        bank = [graph for graph in bank if arguments.allow_cycles or graph.is_acyclic]
        bank = [joined(bank[end - size : end]) for end in range(size, len(bank) + 1, size)]
    return bank


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help="one bank, in order")
    parser.add_argument("--held-out", type=int, nargs=2, help="a slice; else the second half")
    parser.add_argument("--join", type=int, help="make one graph of this many")
    parser.add_argument("--framework", help="keep only the graphs of this one")
    parser.add_argument("--label")
    parser.add_argument("--edges")
    parser.add_argument("--allow-cycles", action="store_true")
    arguments = parser.parse_args()
    bank, cycles = read_bank(arguments), arguments.allow_cycles
    start, end = arguments.held_out or (len(bank) // 2, len(bank))
    seen = bank[:start] + bank[end:]
    seconds, automaton = cpu_seconds(
        lambda: dagmata.induce(seen, generalize=True, allow_cycles=cycles, on_cyclic=id)
    )
    found = dagmata.coverage(automaton, bank[start:end], allow_cycles=cycles)
    pairs = (found.accepted, found.graphs), (found.corrupted_accepted, found.corrupted)
    shares = (f"{part} of {whole} ({part / max(whole, 1):.1%})" for part, whole in pairs)
    print_header("Seen", "CPU seconds", "Held-out accepted", "Corrupted accepted", "Unknown")
    print_row(len(seen), seconds, *shares, found.unknown)


if __name__ == "__main__":
    main()
