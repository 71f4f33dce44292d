"""Recognition, weighing and counting from files to answers, each as a fresh process.

    python -m benchmarks.recognition BANK.amr [AUTOMATON.dga ...] [--splits K ...] [--only PART ...]

Each part is a table of CPU seconds, the least of `--repeats` processes that take turns. Answers are
compared, and a difference stops the run.

    peers    beside python-sat and opt_einsum
    counts   beside Ganak, on the first graphs of the bank and on a cubic graph
    release  beside another release's command, given as `--release PATH`
    start    the first `weigh` after an install, and one small query
    hard     edge colouring: beside python-sat, and on long graphs
    induced  not times, but how much of the bank an automaton of its start accepts
"""

import argparse
import json
import math
import sys
import tempfile
from functools import cached_property
from pathlib import Path

import dagmata
from benchmarks import baselines, workloads
from benchmarks.timing import print_header, print_row, process_output
from tests.runs.builders import COLOURING, flower_snark

DAGMATA = sys.executable, "-m", "dagmata"
BASELINE = sys.executable, baselines.__file__


class Inputs:
    """The files to time, each written when a part first needs it."""

    def __init__(self, arguments, folder):
        self.arguments, self.folder, self.bank = arguments, folder, arguments.bank

    @cached_property
    def graphs(self):
        return list(dagmata.read_graphs(self.bank))

    @cached_property
    def automata(self):
        """The automata given, and for each k the bank's own with its states split k ways."""
        made = (
            self.saved(f"k={k}.dga", workloads.split_automaton(self.graphs, k, seed=1))
            for k in self.arguments.splits
        )
        return [*self.arguments.automata, *made]

    @cached_property
    def banks(self):
        """The bank and, if asked for, a copy with a role replaced in a quarter of its graphs."""
        if not self.arguments.spoiled:
            return [self.bank]
        return [self.bank, self.written("spoiled.amr", workloads.corrupt_quarter(self.graphs, 1))]

    @cached_property
    def colouring(self):
        return self.saved("colouring.dga", COLOURING)

    def saved(self, name, automaton):
        dagmata.save_automaton(automaton, self.folder / name)
        return self.folder / name

    def written(self, name, graphs):
        dagmata.write_graphs(graphs, self.folder / name)
        return self.folder / name

    def race(self, *commands):
        """Return each command's least time, and its lines of output."""
        rounds = [[process_output(*c) for c in commands] for _ in range(self.arguments.repeats)]
        return [(min(runs)[0], runs[0][1].splitlines()) for runs in zip(*rounds, strict=True)]

    def beside(self, peer, agree, command, *files):
        """Time a peer and a command of dagmata's, compare their answers, and return two cells."""
        (base, theirs), (seconds, ours) = self.race(
            (*BASELINE, peer, *files), (*DAGMATA, *command.split(), *files, "--json")
        )
        for expected, found in zip(map(json.loads, theirs), map(json.loads, ours), strict=True):
            if not agree(expected, found):
                raise SystemExit(f"{peer} answers {expected}, and dagmata {found}")
        skipped = theirs.count(b"null") if peer == "opt_einsum" else 0
        return f"{base:.2f}" + f" ({skipped} skipped)" * bool(skipped), ratio(base, seconds)


def ratio(base, seconds):
    return f"{seconds:.2f} ({base / seconds:.1f}x)"


def same_verdict(run, found):
    return found["verdict"] == ("rejected" if run is None else "accepted")


def same_weight(log, found):
    ours = -math.inf if found["log_weight"] is None else found["log_weight"]
    return found["verdict"] != "unknown" and (log is None or math.isclose(log, ours, abs_tol=1e-9))


def same_count(count, found):
    return str(count) == found["runs"]


def peers(inputs):
    print_header("Automaton", "Bank", "python-sat", "`recognize`", "opt_einsum", "`weigh`")
    for automaton in inputs.automata:
        for bank in inputs.banks:
            recognition = inputs.beside("python-sat", same_verdict, "recognize", automaton, bank)
            weighing = inputs.beside("opt_einsum", same_weight, "weigh", automaton, bank)
            print_row(automaton.stem, bank.name, *recognition, *weighing)


def counts(inputs):
    print_header("Automaton", "Graphs", "Ganak", "`weigh --exact`")
    number = inputs.arguments.counted
    first = inputs.written(f"first-{number}.amr", inputs.graphs[:number])
    cubic = inputs.written("cubic-60.mrp", [workloads.random_cubic(60, seed=0)])
    for files in *((automaton, first) for automaton in inputs.automata), (inputs.colouring, cubic):
        cells = inputs.beside("ganak", same_count, "weigh --exact", *files)
        print_row(files[0].stem, files[1].stem, *cells)


def release(inputs):
    if inputs.arguments.release is None:
        return
    other = inputs.arguments.release
    # A release that compiles loops has them in its cache from here on.
    process_output(other, "weigh", inputs.automata[0], inputs.bank)
    print_header("Automaton", "Bank", "Command", "Other release", "This one")
    for automaton in inputs.automata:
        for bank in inputs.banks:
            for command in inputs.arguments.commands:
                job = *command.split(), automaton, bank
                (base, theirs), (seconds, ours) = inputs.race((other, *job), (*DAGMATA, *job))
                if answers(theirs) != answers(ours):
                    raise SystemExit(f"the releases differ on {job}")
                print_row(automaton.stem, bank.name, f"`{command}`", base, ratio(base, seconds))


def answers(lines):
    """Keep verdicts and weights, without runs and explanations, which are a matter of choice."""
    if lines[0].startswith(b"{"):
        records = map(json.loads, lines)
        return [(r["verdict"], round(r.get("log_weight") or 0, 6), r.get("runs")) for r in records]
    return [line for line in lines if not line.startswith(b" ")]


def start(inputs):
    print_header("Automaton", "First `weigh`", "Second", "`recognize`, one graph", "`weigh`")
    one = inputs.written("one.amr", inputs.graphs[1:2])
    for automaton in inputs.automata:
        with tempfile.TemporaryDirectory() as empty:
            job = *DAGMATA, "weigh", automaton, inputs.bank
            cold, warm = (process_output(*job, NUMBA_CACHE_DIR=empty) for _ in range(2))
        if cold[1] != warm[1]:
            raise SystemExit(f"two runs of {job} differ")
        small = inputs.race(*((*DAGMATA, name, automaton, one) for name in ("recognize", "weigh")))
        print_row(automaton.stem, cold[0], warm[0], *(seconds for seconds, _ in small))


def hard(inputs):
    print_header("Cubic graphs", "python-sat", "`recognize`")
    seeds = range(inputs.arguments.seeds)
    groups = {
        f"{len(seeds)} random, {nodes} nodes": [workloads.random_cubic(nodes, s) for s in seeds]
        for nodes in (200, 500, 1000)
    }
    groups |= {f"flower snark, {4 * petals} nodes": [flower_snark(petals)] for petals in (51, 201)}
    for name, graphs in groups.items():
        files = inputs.colouring, inputs.written("cubic.mrp", graphs)
        print_row(name, *inputs.beside("python-sat", same_verdict, "recognize --explain 0", *files))
    print_header("Ladder, nodes", "`recognize`", "`weigh`")
    for nodes in 10_000, 100_000:
        files = inputs.colouring, inputs.written("ladder.mrp", [workloads.ladder(nodes)])
        timed = inputs.race(*((*DAGMATA, name, *files) for name in ("recognize", "weigh")))
        if any(b"rejected" in lines[0] for _, lines in timed):
            raise SystemExit("a ladder is rejected")
        print_row(f"{nodes:,}", *(seconds for seconds, _ in timed))


def induced(inputs):
    print_header("Induction", "Transitions", "Held-out accepted", "Corrupted accepted")
    seen, held_out = inputs.graphs[: inputs.arguments.seen], inputs.graphs[inputs.arguments.seen :]
    for name, generalize in ("exact", False), ("generalised", True):
        automaton = dagmata.induce(seen, generalize=generalize, on_cyclic=id)
        found = dagmata.coverage(automaton, held_out)
        pairs = (found.accepted, found.graphs), (found.corrupted_accepted, found.corrupted)
        shares = (f"{part} of {whole} ({part / max(whole, 1):.1%})" for part, whole in pairs)
        print_row(name, len(automaton.transitions), *shares)


PARTS = {part.__name__: part for part in (peers, counts, release, start, hard, induced)}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("bank", type=Path)
    parser.add_argument("automata", type=Path, nargs="*")
    parser.add_argument("--splits", type=int, nargs="*", default=[1, 4, 8], metavar="K")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS), metavar="PART")
    parser.add_argument("--spoiled", action="store_true", help="also time a bank with rejections")
    parser.add_argument("--release", type=Path, help="another release's dagmata command")
    parser.add_argument("--commands", nargs="+", default=["recognize", "weigh"], help="for release")
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--counted", type=int, default=50, help="the graphs to give Ganak")
    parser.add_argument("--seeds", type=int, default=4, help="the random cubic graphs of each size")
    parser.add_argument("--seen", type=int, default=1200, help="the graphs to induce from")
    arguments = parser.parse_args()
    if not arguments.automata + arguments.splits:
        parser.error("give an automaton or a split")
    with tempfile.TemporaryDirectory() as folder:
        inputs = Inputs(arguments, Path(folder))
        for name in arguments.only:
            PARTS[name](inputs)


if __name__ == "__main__":
    main()
