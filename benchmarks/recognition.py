"""Recognition and weighing beside python-sat and opt_einsum, on one core.

    python -m benchmarks.recognition BANK.amr [AUTOMATON.dga ...]

Answers are compared, and a difference stops the run.
"""

import argparse
import math
import tempfile
from pathlib import Path
from statistics import geometric_mean, median

import dagmata
from benchmarks import baselines, workloads
from benchmarks.timing import best_of, cpu_seconds, print_header, print_row, process_cost
from tests.runs.builders import COLOURING, flower_snark

SPLITS = [(1, 1), (4, 2), (8, 1), (8, 2)]
"""The k and the seed of each automaton made from the bank."""


def compare(name, automaton, bank, repeats):
    index = baselines.Index(automaton)

    def ratios(baseline, *ours):
        # A fresh automaton has no index, so its first pass pays for building one.
        fresh = [dagmata.Automaton(automaton.transitions) for _ in ours]
        works = [
            lambda run=run, a=a: list(run(a, bank)) for run, a in zip(ours, fresh, strict=True)
        ]
        first = [cpu_seconds(work)[0] for work in works]
        (base, expected), *timed = best_of(
            repeats, lambda: [baseline(index, g) for g in bank], *works
        )
        cells = [
            f"{s:.2f} ({base / s:.1f}x; {base / f:.1f}x)"
            for (s, _), f in zip(timed, first, strict=True)
        ]
        return [f"{base:.2f}", *cells], expected, [results for _, results in timed]

    def by_sat(automaton, graphs):
        return dagmata.recognize_all(automaton, graphs, engine="sat")

    recognition, runs, answers = ratios(baselines.sat_recognize, dagmata.recognize_all, by_sat)
    assert all(list(map(bool, found)) == [run is not None for run in runs] for found in answers)
    weighing, logs, (weighed,) = ratios(baselines.einsum_weigh, dagmata.weigh_all)
    for result, log in zip(weighed, logs, strict=True):
        assert result.log_weight is not None, result.reason
        assert log is None or math.isclose(result.log_weight, log, abs_tol=1e-9)
    if None in logs:
        weighing[0] += f" ({logs.count(None)} skipped)"
    print_row(name, f"{runs.count(None) / len(bank):.0%}", *recognition, *weighing)


def compare_cubic(seeds):
    index = baselines.Index(COLOURING)
    print_header("Cubic graphs", "python-sat", "dagmata", "Ratio")
    groups = {
        f"random, {n} nodes": [workloads.random_cubic(n, s) for s in range(seeds)]
        for n in (200, 500, 1000)
    }
    groups |= {f"flower snark, {4 * petals} nodes": [flower_snark(petals)] for petals in (51, 201)}
    for name, graphs in groups.items():
        theirs, ours = [], []
        for graph in graphs:
            base, run = cpu_seconds(lambda graph=graph: baselines.sat_recognize(index, graph))
            seconds, result = cpu_seconds(lambda graph=graph: dagmata.recognize(COLOURING, graph))
            assert bool(result) == (run is not None)
            theirs.append(base)
            ours.append(seconds)
        base, seconds = geometric_mean(theirs), geometric_mean(ours)
        print_row(name, base, seconds, f"{base / seconds:.1f}x")


def time_long_graphs():
    print_header("Ladder, nodes", "recognize", "weigh")
    for nodes in 10_000, 100_000:
        graph = workloads.ladder(nodes)
        timed = best_of(
            1, *(lambda f=f, g=graph: f(COLOURING, g) for f in (dagmata.recognize, dagmata.weigh))
        )
        assert all(result.verdict == "accepted" for _, result in timed)
        print_row(f"{nodes:,}", *(seconds for seconds, _ in timed))


def time_start(paths, bank):
    print_header("Automaton", "Loading", "recognize, one graph", "weigh, one graph")
    with tempfile.TemporaryDirectory() as folder:
        one = Path(folder, "one.mrp")
        dagmata.write_graphs(bank[1:2], one)
        for path in paths:
            [(loading, _)] = best_of(3, lambda path=path: dagmata.load_automaton(path))
            walls = (
                median(process_cost("-m", "dagmata", command, path, one)[0] for _ in range(5))
                for command in ("recognize", "weigh")
            )
            print_row(path.name, loading, *walls)


def compare_induction(bank, seen):
    print_header("Induction", "Transitions", "Held-out accepted", "Corrupted accepted")
    for name, generalize in ("exact", False), ("generalised", True):
        automaton = dagmata.induce(bank[:seen], generalize=generalize, on_cyclic=id)
        found = dagmata.coverage(automaton, bank[seen:])
        pairs = (found.accepted, found.graphs), (found.corrupted_accepted, found.corrupted)
        shares = (f"{part} of {whole} ({part / max(whole, 1):.1%})" for part, whole in pairs)
        print_row(name, len(automaton.transitions), *shares)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bank", type=Path)
    parser.add_argument("automata", type=Path, nargs="*")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--seeds", type=int, default=12)
    parser.add_argument("--seen", type=int, default=1200, help="the graphs to induce from")
    arguments = parser.parse_args()
    bank = list(dagmata.read_graphs(arguments.bank))
    dagmata.warm_up()
    print("CPU seconds (ratio; ratio on the first pass, which builds the index)")
    print_header("Automaton", "Rejected", "python-sat", "auto", "sat", "opt_einsum", "weigh")
    for path in arguments.automata:
        compare(path.name, dagmata.load_automaton(path), bank, arguments.repeats)
    for k, seed in SPLITS:
        automaton = workloads.split_automaton(bank, k, seed)
        compare(f"k={k}, seed {seed}", automaton, bank, arguments.repeats)
        if seed == 2:
            spoiled = workloads.corrupt_quarter(bank, seed)
            compare(f"k={k}, seed {seed}", automaton, spoiled, arguments.repeats)
    compare_cubic(arguments.seeds)
    time_long_graphs()
    time_start(arguments.automata, bank)
    compare_induction(bank, arguments.seen)


if __name__ == "__main__":
    main()
