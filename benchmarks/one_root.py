"""Emptiness and trimming with one root, on Petri nets or the automata of banks.

    python -m benchmarks.one_root A.dga ... [--trim]

Every certificate is verified again from its JSON text.
"""

import argparse
from functools import partial
from pathlib import Path

import dagmata
from benchmarks.timing import cpu_seconds, print_header, print_row
from dagmata.formats.certificates import format_certificates, parse_certificates


def emptiness_row(automaton):
    seconds, proof = cpu_seconds(partial(dagmata.decide_emptiness, automaton, "single"))
    if proof.certificate:
        (certificate,) = parse_certificates(format_certificates([proof.certificate]))
        assert dagmata.verify(automaton, certificate)
    return proof.verdict, seconds


def trim_row(automaton):
    seconds, trimmed = cpu_seconds(partial(dagmata.trim, automaton, "single"))
    return f"{len(trimmed.removed)} removed, {len(trimmed.undecided)} undecided", seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--trim", action="store_true")
    options = parser.parse_args()
    print_header("Automaton", "Transitions", "Result", "Seconds")
    for path in options.files:
        automaton = dagmata.load_automaton(path)
        cells = (trim_row if options.trim else emptiness_row)(automaton)
        print_row(path.name, len(automaton.transitions), *cells)


if __name__ == "__main__":
    main()
