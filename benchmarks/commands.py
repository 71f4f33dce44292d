"""Every command, and the functions behind it, on a small input, a real one and ten times that.

    python -m benchmarks.commands BANK.amr TRAIN.mrg DEV.mrg [--only NAME ...]

A cell is the command's wall seconds and peak MiB, then the CPU seconds of the same work through the
API in a process that has its libraries loaded. Both include reading the input.
"""

import argparse
import os
import shlex
import tempfile
from dataclasses import replace
from itertools import islice
from pathlib import Path

import dagmata as d
from benchmarks import workloads
from benchmarks.timing import cpu_seconds, print_header, print_row, process_cost

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"


def graphs():
    return d.read_graphs("bank.amr")


def exact():
    return d.load_automaton("exact.dga")


def split():
    return d.load_automaton("split.dga")


def repeated():
    return d.load_automaton("repeated.dga")


def paper():
    return d.load_automaton("example1.dga")


def trees(name="train"):
    return list(d.read_trees(f"{name}.mrg"))


def grammar():
    return d.load_grammar("trees.rtg")


def model():
    return d.load_model("trees.model")


def parse_all(_):
    return list(d.Parser(model()).parse_all(d.read_sentences("sentences.txt")))


ROWS = [
    ("stats bank.amr", lambda n: list(map(d.stats, graphs()))),
    ("convert bank.amr -o out.mrp", lambda n: d.write_graphs(graphs(), "out.mrp")),
    ("induce bank.amr -o out.dga", lambda n: d.induce(graphs(), on_cyclic=id)),
    (
        "induce bank.amr --generalize -o out.dga",
        lambda n: d.induce(graphs(), generalize=True, on_cyclic=id),
    ),
    ("recognize split.dga bank.amr", lambda n: list(d.recognize_all(split(), graphs()))),
    ("weigh split.dga bank.amr", lambda n: list(d.weigh_all(split(), graphs()))),
    (
        "weigh split.dga bank.amr --exact",
        lambda n: list(d.weigh_all(split(), graphs(), exact=True)),
    ),
    (
        "encode split.dga bank.amr -o formulas",
        lambda n: [d.encode(a, g) for a in [split()] for g in graphs()],
    ),
    ("draw bank.amr -o pictures", lambda n: list(map(d.picture, graphs()))),
    ("union repeated.dga exact.dga -o out.dga", lambda n: d.union(repeated(), exact())),
    ("intersect repeated.dga exact.dga -o out.dga", lambda n: d.intersect(repeated(), exact())),
    (
        "prove repeated.dga --certificate c.json",
        lambda n: [d.prove(repeated(), roots=r) for r in d.Roots],
    ),
    (
        "verify repeated.dga c.json",
        lambda n: [d.verify(a, c) for a in [repeated()] for c in d.load_certificates("c.json")],
    ),
    ("trim repeated.dga --roots multi -o out.dga", lambda n: d.trim(repeated(), "multi")),
    ("mass repeated.dga --roots multi", lambda n: d.total_mass(repeated(), "multi")),
    ("count example1.dga --roots single --max-nodes {n}", lambda n: d.count(paper(), "single", n)),
    (
        "prove example1.dga --roots single --max-nodes {n} --min-weight 1/10",
        lambda n: d.prove(paper(), roots="single", max_nodes=n, min_weight="1/10"),
    ),
    (
        "normalize example1.dga --roots single --max-nodes {n}",
        lambda n: d.normalize(paper(), "single", n).size_probability(3),
    ),
    (
        "sample example1.dga --roots single --max-nodes 23 --number {n}0",
        lambda n: list(d.normalize(paper(), "single", 23).sample(10 * n, seed=0)),
    ),
    (
        "enumerate example1.dga --roots single --max-nodes 23 --limit {n}0",
        lambda n: list(islice(d.enumerate_graphs(paper(), "single", 23), 10 * n)),
    ),
    (
        "plot example1.dga --roots single --max-nodes {n} -o out.png",
        lambda n: d.save_plot(d.plot_counts(d.count(paper(), "single", n)), "out.png"),
    ),
    ("stats train.mrg", lambda n: [len(tree.tokens) for tree in trees()]),
    ("train train.mrg --cycles 1 -o out.model", lambda n: d.train(trees(), cycles=1)),
    ("em trees.rtg train.mrg --iterations 5 -o out.rtg", lambda n: d.em(grammar(), trees(), 5)),
    ("score trees.rtg train.mrg", lambda n: d.score_all(grammar(), trees())),
    ("derive trees.rtg --best {n}", lambda n: d.best_derivations(grammar(), n)),
    ("parse trees.model sentences.txt", parse_all),
    ("evaluate dev.mrg dev.mrg", lambda n: d.evaluate(trees("dev"), trees("dev"))),
    ("inspect trees.model", lambda n: list(d.substates(model()))),
    ("export trees.model -o out.rtg", lambda n: d.save_grammar(model().to_grammar(), "out.rtg")),
]


def prepare(folder, bank, train, dev, copies):
    """Write one scale's inputs. Automata grow by copies of their transitions under new labels."""
    folder.mkdir()
    os.chdir(folder)
    Path("example1.dga").write_bytes((EXAMPLES / "example1.dga").read_bytes())
    for name, source in ("bank.amr", bank), ("train.mrg", train), ("dev.mrg", dev):
        Path(name).write_bytes((source.read_bytes() + b"\n") * copies)
    once = list(d.read_graphs(bank))
    induced = d.induce(once, on_cyclic=id)
    d.save_automaton(induced, "exact.dga")
    d.save_automaton(workloads.split_automaton(once, 4, 1), "split.dga")
    more = (replace(t, label=t.label + "'" * n) for n in range(copies) for t in induced.transitions)
    d.save_automaton(d.Automaton(more), "repeated.dga")
    corpus = list(d.read_trees(train))
    d.save_grammar(d.treebank_grammar(corpus), "trees.rtg")
    d.save_model(d.train(corpus, cycles=2), "trees.model")
    # The first parse after an install compiles its loops.
    d.Parser(model()).parse(corpus[0].tokens)
    sentences = [" ".join(tree.tokens) + "\n" for tree in islice(d.read_trees(dev), 200)]
    Path("sentences.txt").write_text("".join(sentences) * copies, encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "bank", "train", "dev":
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    parser.add_argument("--only", nargs="*", help="the commands to time")
    arguments = parser.parse_args()
    real = arguments.bank, arguments.train, arguments.dev
    small = EXAMPLES / "harbour.amr", EXAMPLES / "harbour.mrg", EXAMPLES / "harbour.mrg"
    d.warm_up()
    with tempfile.TemporaryDirectory() as scratch:
        scales = {Path(scratch, str(n)): n for n in (9, 100, 1000)}
        for folder, inputs, copies in zip(scales, (small, real, real), (1, 1, 10), strict=True):
            prepare(folder, *inputs, copies)
        print_header("Command", "Small", "Real", "Ten times")
        for command, work in ROWS:
            if arguments.only and command.split()[0] not in arguments.only:
                continue
            cells = []
            for folder, n in scales.items():
                os.chdir(folder)
                wall, memory = process_cost("-m", "dagmata", *shlex.split(command.format(n=n)))
                api, _ = cpu_seconds(lambda work=work, n=n: work(n))
                cells.append(f"{wall:.1f} s, {memory:.0f} MiB; {api:.2f} s")
            print_row(f"`{command.format(n='N')}`", *cells)


if __name__ == "__main__":
    main()
