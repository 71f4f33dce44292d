"""Whole-language verdicts on random automata, checked against brute force, and on given files.

    python -m benchmarks.whole_languages [--small N] [--large N] [--timeout SECONDS] [A.dga ...]

Automata are drawn in the order of their seeds until N have a language with one root that is not
proved empty; one that stays unknown counts among them. Every certificate is verified again from
its JSON text.
"""

import argparse
from collections import Counter
from itertools import count
from statistics import median
from time import process_time

import dagmata
from benchmarks.random_automata import random_automaton
from benchmarks.timing import cpu_seconds, print_header, print_row
from dagmata.formats.certificates import format_certificates, parse_certificates
from tests.oracles.growth import Frontiers

MODES = ("single", "multi")


def timed_proof(automaton, roots, timeout):
    began = process_time()
    proof = dagmata.prove(automaton, roots, timeout=timeout)
    seconds = process_time() - began
    if proof.certificate:
        (certificate,) = parse_certificates(format_certificates([proof.certificate]))
        assert dagmata.verify(automaton, certificate)
    return seconds, proof


def at_odds(automaton, proof, most_edges):
    if proof.verdict == "infeasible":
        graphs = [s.graph for s in proof.blow_up.family if len(s.graph.labels) <= 200]
        answers = (dagmata.recognize(automaton, graph, roots=proof.roots) for graph in graphs[:2])
        return any(answer.verdict == "rejected" for answer in answers)
    return Frontiers(automaton, proof.roots, most_edges).refutes(proof.verdict)


def random_rows(name, wanted, size, timeout, most_edges):
    verdicts = {roots: Counter() for roots in MODES}
    times = {roots: [] for roots in MODES}
    for seed in count():
        if len(times["single"]) == wanted:
            break
        automaton = random_automaton(seed, *size)
        for roots in MODES:
            seconds, proof = timed_proof(automaton, roots, timeout)
            verdicts[roots]["at odds"] += at_odds(automaton, proof, most_edges)
            if proof.verdict == "empty":
                break
            verdicts[roots][proof.verdict] += 1
            times[roots].append(seconds)
    for roots in MODES if wanted else ():
        tally = verdicts[roots]
        cells = [tally[key] for key in ("feasible", "infeasible", "unknown")]
        decided = f"{1 - tally['unknown'] / wanted:.2%}"
        milliseconds = round(1000 * median(times[roots]))
        print_row(name, roots, *cells, decided, tally["at odds"], milliseconds, max(times[roots]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*")
    parser.add_argument("--small", type=int, default=2000)
    parser.add_argument("--large", type=int, default=100)
    parser.add_argument("--timeout", type=float, default=10)
    options = parser.parse_args()
    print_header("Automaton", "Transitions", "Roots", "Verdict", "Prove (s)", "Verify (s)")
    for path in options.files:
        for roots in MODES:
            automaton = dagmata.load_automaton(path)
            seconds, proof = timed_proof(automaton, roots, 6 * options.timeout)
            fresh, checking = dagmata.load_automaton(path), "-"
            if proof.certificate:
                checking, _ = cpu_seconds(lambda a=fresh, p=proof: dagmata.verify(a, p.certificate))
            name = path.rpartition("/")[2]
            print_row(name, len(automaton.transitions), roots, proof.verdict, seconds, checking)
    columns = "Feasible", "Infeasible", "Unknown", "Decided", "At odds", "Median (ms)", "Most (s)"
    print_header("Random automata", "Roots", *columns)
    random_rows("3-6 states, 5-12 transitions", options.small, (), options.timeout, 6)
    random_rows("20 states, 60 transitions", options.large, (20, 60), options.timeout, 4)


if __name__ == "__main__":
    main()
