"""Every command as a whole process, on small and large inputs, beside another installation.

    python -m benchmarks.commands --bank BANK.amr --treebank TRAIN.mrg --beside OLD/bin/dagmata
        [--only recognize weigh ...] [--sizes large] [--repeats 3] [--keep FOLDER]

A cell is the least CPU time of some runs, after one that fills the caches of compiled code, and the
peak memory. The two installations take turns. The ratio is the other's time over this one's.
"""

import argparse
import math
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import dagmata
from benchmarks import workloads
from benchmarks.timing import print_header, print_row
from benchmarks.treebank import shuffled

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
OURS = Path(sys.executable).with_name("dagmata")

PAPER = "example1.dga --roots single"
ROWS = [
    "recognize example1.dga example2.mrp",
    "stats bank.amr",
    "convert bank.amr -o out.mrp",
    "check amr bank.amr",
    "induce bank.amr --skip-bad -o out.dga",
    "induce bank.amr --skip-bad --generalize -o out.dga",
    "recognize exact.dga bank.amr",
    "recognize split.dga bank.amr",
    "weigh exact.dga bank.amr",
    "weigh split.dga bank.amr",
    "weigh split.dga some.amr --exact",
    "encode split.dga some.amr -o out",
    "draw some.amr --to dot -o out",
    "union split.dga exact.dga -o out.dga",
    "intersect exact.dga exact.dga -o out.dga",
    "prove exact.dga --roots single",
    "prove exact.dga --roots multi",
    "verify exact.dga proof.json",
    "trim exact.dga --roots multi -o out.dga",
    "mass exact.dga --roots multi",
    f"count {PAPER} --max-nodes {{n}}",
    f"prove {PAPER} --max-nodes {{n}} --min-weight 1/10",
    f"normalize {PAPER} --max-nodes {{n}}",
    f"sample {PAPER} --max-nodes 23 --number {{n}}0",
    f"enumerate {PAPER} --max-nodes 23 --limit {{n}}0",
    f"plot {PAPER} --max-nodes {{n}} -o out.png",
    "train bank.amr --skip-bad -o out.model",
    "score graphs.model bank.amr",
    "sample graphs.model --number {n}0",
    "inspect graphs.model",
    "slips some.amr",
    "stats many.mrg",
    "train many.mrg --cycles 1 -o out.model",
    "em trees.rtg trees.mrg --iterations 5 -o out.rtg",
    "score trees.rtg trees.mrg",
    "derive trees.rtg --best {n}",
    "parse trees.model sentences.txt",
    "evaluate trees.mrg trees.mrg",
    "inspect trees.model",
    "export trees.model -o out.rtg",
    "examples out",
]


_MEASURE = """
import resource, subprocess, sys
done = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, done.returncode)
"""


class Cost(NamedTuple):
    cpu: float
    mebibytes: float
    status: int


def command_cost(*command):
    # Replacing a file waits for the disk, which a first run does not.
    shutil.rmtree("out", ignore_errors=True)
    # A child's peak starts at its parent's size, so a small process stands in between.
    measure = [sys.executable, "-S", "-c", _MEASURE, *map(str, command)]
    cpu, mebibytes, status = subprocess.check_output(measure).split()
    return Cost(float(cpu), float(mebibytes), int(status))


class Inputs:
    """One size's files in the current folder, each made when a row first names it."""

    def __init__(self, bank, treebank, trees, n, maker):
        self.bank, self.treebank, self.trees, self.n, self.maker = bank, treebank, trees, n, maker

    def __getitem__(self, name):
        if not Path(name).exists():
            self.make(name)
        return name

    def make(self, name):
        match name:
            case "example1.dga" | "example2.mrp":
                shutil.copy(EXAMPLES / name, name)
            case "bank.amr":
                shutil.copy(self.bank, name)
            case "trees.mrg":
                shutil.copy(self.treebank, name)
            case "some.amr":
                dagmata.write_graphs(islice(self.graphs(), self.n), name)
            case "exact.dga":
                dagmata.save_automaton(dagmata.induce(self.graphs(), on_cyclic=id), name)
            case "split.dga":
                dagmata.save_automaton(workloads.split_automaton(self.graphs(), 4, 1), name)
            case "many.mrg":
                shuffled(self.treebank, name, math.ceil(self.trees / len(self.read_trees())))
                dagmata.write_trees(list(islice(dagmata.read_trees(name), self.trees)), name)
            case "trees.rtg":
                dagmata.save_grammar(dagmata.treebank_grammar(self.read_trees()), name)
            case "sentences.txt":
                lines = (" ".join(t.tokens) + "\n" for t in self.read_trees()[: self.n // 4])
                Path(name).write_text("".join(lines), encoding="utf-8")
            case "graphs.model":
                dagmata.save_model(dagmata.train_graph_model(self.graphs()), name)
            # The older installation writes these, since the newer must read what it wrote.
            case "trees.model":
                command_cost(self.maker, "train", self["trees.mrg"], "--cycles", 2, "-o", name)
            case "proof.json":
                question = "prove", self["exact.dga"], "--roots", "single"
                command_cost(self.maker, *question, "--certificate", name)

    def graphs(self):
        return list(dagmata.read_graphs(self.bank))

    def read_trees(self):
        return list(dagmata.read_trees(self.treebank))


def cells(programs, words, repeats):
    """Time the programs. One that ends with another status than ours lacks the command."""
    statuses = [command_cost(program, *words).status for program in programs]
    if statuses[0] not in (0, 1):
        return [f"status {statuses[0]}", *[""] * (2 * len(programs) - 2)]
    able = [p for p, status in zip(programs, statuses, strict=True) if status == statuses[0]]
    rounds = [[command_cost(program, *words) for program in able] for _ in range(repeats)]
    best = [min(costs, key=lambda cost: cost.cpu) for costs in zip(*rounds, strict=True)]
    shown = [f"{cost.cpu:.2f} s, {cost.mebibytes:.0f} MiB" for cost in best]
    if len(programs) == 1:
        return shown
    if len(able) == 1:
        return [*shown, f"status {statuses[1]}", ""]
    return [*shown, f"{best[1].cpu / best[0].cpu:.2f}x"]


def compare(arguments, scratch):
    programs = [OURS, *filter(None, [arguments.beside])]
    sizes = {
        "small": Inputs(EXAMPLES / "harbour.amr", EXAMPLES / "harbour.mrg", 20, 9, programs[-1]),
        "large": Inputs(arguments.bank, arguments.treebank, arguments.trees, 1000, programs[-1]),
    }
    rows = [r for r in ROWS if any(f"{r} ".startswith(f"{s} ") for s in arguments.only or [r])]
    for size in arguments.sizes:
        inputs = sizes[size]
        (scratch / size).mkdir(parents=True, exist_ok=True)
        os.chdir(scratch / size)
        print_header(size.title(), "This", *["The other", "Ratio"] * (len(programs) - 1))
        for row in rows:
            command = row.format(n=inputs.n)
            words = [inputs[word] for word in shlex.split(command)]
            print_row(f"`{command}`", *cells(programs, words, arguments.repeats))


def main():
    def path(text):
        return Path(text).absolute()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bank", type=path, help="graphs in PENMAN, for the large rows")
    parser.add_argument("--treebank", type=path, help="bracketed trees, for the large rows")
    parser.add_argument("--trees", type=int, default=40_000, help="how many to make from those")
    parser.add_argument("--beside", type=path, help="another installation's dagmata command")
    parser.add_argument("--only", nargs="+", metavar="START", help="the rows that start so")
    parser.add_argument("--sizes", nargs="+", choices=("small", "large"))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--keep", type=path, help="a folder that keeps the inputs for a later run")
    arguments = parser.parse_args()
    has_corpora = arguments.bank and arguments.treebank
    arguments.sizes = arguments.sizes or (["small", "large"] if has_corpora else ["small"])
    if "large" in arguments.sizes and not has_corpora:
        parser.error("the large rows need --bank and --treebank")
    with tempfile.TemporaryDirectory() as scratch:
        compare(arguments, arguments.keep or Path(scratch))


if __name__ == "__main__":
    main()
