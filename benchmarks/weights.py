"""The mass of given automata, and the weights that `prove` finds for them.

    python -m benchmarks.weights [--roots single|multi] [--iterate] A.dga ...

``--iterate`` also sums the weights by plain iteration, which suits exported grammars.
"""

import argparse
from pathlib import Path

import dagmata
from benchmarks.timing import cpu_seconds, print_header, print_row
from tests.oracles.mass import iterated_mass


def measure(path, roots, iterate):
    automaton = dagmata.load_automaton(path)
    summing, total = cpu_seconds(lambda: dagmata.total_mass(automaton, roots, timeout=None))
    proof = dagmata.prove(automaton, roots, timeout=None)
    finding, mass = cpu_seconds(lambda: proof.mass)
    miss = "-"
    if mass and iterate:
        miss = iterated_mass(automaton.with_weights(list(proof.weights.values()))) - 1
    own = total.mass.text() if total.mass is not None else "infinite"
    width = float(mass.width) if mass else "no weights"
    print_row(path.name, len(automaton.transitions), own, summing, width, finding, miss)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--roots", default="single")
    parser.add_argument("--iterate", action="store_true")
    options = parser.parse_args()
    print_header("Automaton", "Transitions", "Own mass", "s", "Width at 1", "s", "Iterated - 1")
    for path in options.files:
        measure(path, options.roots, options.iterate)


if __name__ == "__main__":
    main()
