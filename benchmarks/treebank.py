"""Training and parsing as whole processes, beside the Berkeley Parser if its jar is given.

python -m benchmarks.treebank TRAIN DEV [--peer berkeley.jar] [--parts ...]
python -m benchmarks.treebank FILE... --draw 2000 400 [--peer berkeley.jar]
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import dagmata
from benchmarks.timing import print_header, print_row
from dagmata import Conventions

DAGMATA = [sys.executable, "-m", "dagmata"]
JAVA = ["java", "-Dfile.encoding=UTF-8"]
PARTS = ("one", "exact", "two-cores", "product", "tenfold")


@dataclass
class Run:
    cpu: float
    wall: float
    mebibytes: float
    output: Path


def run(folder, name, *command, stdin=os.devnull):
    output = folder / f"{name}.out"
    began = time.perf_counter()
    with Path(stdin).open() as source, output.open("w") as sink:
        process = subprocess.Popen(list(map(str, command)), stdin=source, stdout=sink)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{name} failed")
    cpu = usage.ru_utime + usage.ru_stime
    return Run(cpu, time.perf_counter() - began, usage.ru_maxrss / 1024, output)


def middle(repeats, *arguments, **options):
    """Run a command several times, and return the run of median wall time."""
    runs = sorted((run(*arguments, **options) for _ in range(repeats)), key=lambda each: each.wall)
    return runs[repeats // 2]


def shuffled(source, target, copies):
    """Write copies with the words shuffled within each tag, so that they share few subtrees."""
    trees = list(dagmata.read_trees(source))
    words = defaultdict(list)
    for tree in trees:
        for word, tag in tree.tagged_tokens:
            words[tag].append(word)
    choose = random.Random(0).choice

    def reworded(tree):
        nodes = zip(tree.nodes(), ("", *tree.labels), strict=False)
        labels = [x if rank else choose(words.get(tag, [x])) for (x, rank), tag in nodes]
        return tree.reshaped(labels, tree.ranks)

    dagmata.write_trees((reworded(tree) for _ in range(copies) for tree in trees), target)


def drawn(paths, sizes, seed, folder):
    """Draw trees to train on and short ones to parse, and write them as the treebank has them."""
    raw = [t for path in paths for t in dagmata.read_trees(path, conventions=Conventions("penn"))]
    clean = [tree for path in paths for tree in dagmata.read_trees(path)]
    pairs = [pair for pair in zip(raw, clean, strict=True) if pair[1].tokens]
    random.Random(seed).shuffle(pairs)
    short = [tree for tree, cleaned in pairs[sizes[0] :] if len(cleaned.tokens) <= 40]
    train, dev = folder / "train.mrg", folder / "dev.mrg"
    dagmata.write_trees((tree for tree, _ in pairs[: sizes[0]]), train)
    dagmata.write_trees(short[: sizes[1]], dev)
    return train, dev


def compare(arguments, folder):
    files = arguments.files
    arguments.train, arguments.dev = (
        drawn(files, arguments.draw, arguments.seed, folder) if arguments.draw else files
    )
    gold = [tree for tree in dagmata.read_trees(arguments.dev) if len(tree.tokens) <= 40]
    sentences = folder / "sentences.txt"
    sentences.write_text("".join(" ".join(tree.tokens) + "\n" for tree in gold), encoding="utf-8")

    def row(name, training, states, parse_command):
        cells = [
            name,
            *(f"{x:.1f}" for x in (training.cpu, training.wall)),
            int(training.mebibytes),
        ]
        scores = ["", ""]
        if parse_command:
            parsing = middle(arguments.repeats, folder, "parse", *parse_command, stdin=sentences)
            f1 = dagmata.evaluate(gold, dagmata.read_trees(parsing.output)).f1
            scores = [f"{len(gold) / parsing.cpu:.1f}", f"{f1:.2f}"]
        print_row(*cells, states, *scores)

    def ours(name, *options, trees=arguments.train, parse=False, repeats=arguments.repeats):
        model = folder / f"{name}.model"
        command = [*DAGMATA, "train", trees, "-o", model, "--cycles", arguments.cycles, "--json"]
        training = middle(repeats, folder, name, *command, *options)
        states = json.loads(training.output.read_text().splitlines()[-1])["states"]
        row(name, training, states, parse and [*DAGMATA, "parse", model])

    # The first use compiles the kernels.
    warm = folder / "warm.model"
    run(folder, "warm", *DAGMATA, "train", arguments.dev, "-o", warm, "--cycles", 1)
    (folder / "warm.txt").write_text(" ".join(gold[0].tokens), encoding="utf-8")
    run(folder, "warm", *DAGMATA, "parse", warm, folder / "warm.txt")

    print_header("Run", "CPU s", "Wall s", "MiB", "States", "Sentences per CPU s", "F1")
    if "one" in arguments.parts:
        ours("one", parse=True)
    if "two-cores" in arguments.parts:
        ours("two-cores", "--jobs", 2)
    if "exact" in arguments.parts:
        ours("exact", "--exact-losses")
    if "product" in arguments.parts:
        ours("product", "--grammars", arguments.grammars, parse=True, repeats=1)
    if "tenfold" in arguments.parts:
        scaled = folder / "scaled.mrg"
        scaled.write_bytes((arguments.train.read_bytes() + b"\n") * 10)
        ours("repeated, 10 copies", trees=scaled, repeats=1)
        for copies in 1, 10:
            shuffled(arguments.train, scaled, copies)
            ours(f"shuffled, {copies} copies", trees=scaled, repeats=1)
    if arguments.peer:
        trainer = [*JAVA, "-cp", arguments.peer, "edu.berkeley.nlp.PCFGLA.GrammarTrainer"]
        run(folder, "clean", *DAGMATA, "convert", arguments.train, "-o", folder / "clean.mrg")
        options = [
            "-path",
            folder / "clean.mrg",
            "-treebank",
            "SINGLEFILE",
            "-out",
            folder / "peer",
        ]
        training = run(folder, "peer", *trainer, *options, "-SMcycles", arguments.cycles)
        row("Berkeley", training, "", [*JAVA, "-jar", arguments.peer, "-gr", folder / "peer"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--draw", type=int, nargs=2, help="trees to train on, and to parse")
    parser.add_argument("--seed", type=int, default=0, help="of the draw")
    parser.add_argument("--peer", type=Path, help="the Berkeley Parser's jar")
    parser.add_argument("--cycles", type=int, default=5)
    parser.add_argument("--grammars", type=int, default=8)
    parser.add_argument("--repeats", type=int, default=3, help="of the short runs")
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=PARTS)
    with tempfile.TemporaryDirectory() as folder:
        compare(parser.parse_args(), Path(folder))


if __name__ == "__main__":
    main()
