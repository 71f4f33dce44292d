"""Models of graphs beside the counting baseline: bits, planted slips, samples, slack and speed.

python -m benchmarks.graph_models counting_model.py BANK... [--parts ...]

The baseline's script splits each bank into a training and a test file. A folder that holds those
two already can stand for a bank.
"""

import argparse
import math
import random
import runpy
import statistics
import tempfile
from itertools import islice
from pathlib import Path

import numpy as np

import dagmata
from benchmarks.timing import best_of, cpu_seconds, print_header, print_row
from dagmata.dags.roles import arcs_of
from tests.oracles.derivations import all_derivations, distinct, linked

SLIPS = ("role", "concept", "attachment")
MOST_DERIVATIONS = 500


class Baseline:
    """The counting model, for one graph at a time."""

    def __init__(self, script, folder):
        self.script = script
        trees = [script["Spanned"](*graph) for graph in script["read"](folder / "train.amr")]
        labels = {x for tree in trees for x in tree.labels.values()} | {*script["RARE"].values()}
        roles = {role for tree in trees for each in tree.roles.values() for role in each}
        roles = {role.removesuffix("*").removesuffix("-of") for role in roles} | {":rare"}

        def events(name):
            return [event for tree in trees for event in getattr(tree, name)()]

        self.parts = {
            "label_events": script["kneser_ney"](events("label_events"), len(labels)),
            "role_events": script["kneser_ney"](events("role_events"), 3 * len(roles) + 1),
            "pointer_events": script["log_linear"](events("pointer_events")),
        }

    def log_probability(self, graph):
        nodes, arcs = arcs_of(graph)
        labels = {node: "=" * (node in graph.constants) + graph.labels[node] for node in nodes}
        tree = self.script["Spanned"](graph.top, labels, [(s, f":{r}", t) for s, r, t, _ in arcs])
        return sum(
            math.log(probability(*event))
            for name, probability in self.parts.items()
            for event in getattr(tree, name)()
        )


def planted(graph, slip, pool, chance):
    """Return the graph with one slip and the nodes that show it, or None if this try fails.

    A wrong role or concept is drawn by its frequency in the ``pool`` of graphs.
    """
    nodes, arcs = arcs_of(graph)
    labels, links = [graph.labels[node] for node in nodes], [arc[:3] for arc in arcs]
    concepts = [node for node in nodes if node not in graph.constants]
    if not links:
        return None
    index = chance.randrange(len(links))
    source, role, target = links[index]
    shown = len(nodes) + index
    if slip == "role":
        links[index] = source, chance.choice(pool["roles"]), target
    elif slip == "attachment":
        links[index] = chance.choice([n for n in concepts if n != target]), role, target
    else:
        shown = chance.choice(concepts)
        labels[shown] = chance.choice(pool["concepts"])
    wrong = linked(labels, links, graph.tops, graph.constants)
    return (wrong, shown) if wrong.is_connected and wrong != graph else None


def planted_pairs(train, test, slip):
    chance = random.Random(0)
    marked = [
        (x, n in g.role_nodes)
        for g in train
        for n, x in enumerate(g.labels)
        if n not in g.constants
    ]
    pool = {
        "roles": [label[1:] for label, is_role in marked if is_role],
        "concepts": [label for label, is_role in marked if not is_role],
    }
    for graph in test * max(1, 1500 // len(test)):
        tries = (planted(graph, slip, pool, chance) for _ in range(10))
        if found := next(filter(None, tries), None):
            yield graph, *found


def bits(model, baseline, train, test, folder):
    nodes = sum(len(arcs_of(graph)[0]) for graph in test)
    ours, theirs = (
        -sum(map(m.log_probability, test)) / math.log(2) / nodes for m in (model, baseline)
    )
    yield (
        "bits per node: ours, baseline, saved",
        f"{ours:.3f}, {theirs:.3f}, {1 - ours / theirs:.1%}",
    )


def slips(model, baseline, train, test, folder):
    for slip in SLIPS:
        gold, wrong, shown = zip(*planted_pairs(train, test, slip), strict=True)
        ours, theirs = (
            statistics.mean(
                m.log_probability(a) > m.log_probability(b) + 1e-9
                for a, b in zip(gold, wrong, strict=True)
            )
            for m in (model, baseline)
        )
        first = statistics.mean(
            [each.node for each in score.surprises] == [node]
            for score, node in zip(model.score_all(wrong, surprises=1), shown, strict=True)
        )
        yield (
            f"wrong {slip}: gold preferred, by baseline, first surprise",
            f"{ours:.1%}, {theirs:.1%}, {first:.1%}",
        )


def samples(model, baseline, train, test, folder):
    for name, graphs in ("bank", train), ("samples", list(model.sample(5000))):
        sizes, edges = np.array([list(map(len, arcs_of(graph))) for graph in graphs]).T
        extra = np.maximum(edges - sizes + 1, 0)
        rate = extra.sum() / sizes.sum()
        spread = "/".join(f"{size:.0f}" for size in np.percentile(sizes, [10, 50, 90, 99]))
        yield (
            f"{name}: size, percentiles, reentrancies a node, share with any",
            f"{sizes.mean():.1f}, {spread}, {rate:.3f}, {(extra > 0).mean():.0%}",
        )


def slack(model, baseline, train, test, folder):
    """Sum all derivations, for the test graphs that have few enough to list."""
    scored = exact = done = 0
    for graph in test[:400]:
        nodes, arcs = arcs_of(graph)
        if math.comb(len(arcs), len(nodes) - 1) > 10 * MOST_DERIVATIONS:
            continue
        derivations = list(islice(all_derivations(graph), MOST_DERIVATIONS + 1))
        if len(derivations) <= MOST_DERIVATIONS:
            logs = model.parameters.score(distinct(derivations)).log_probabilities
            exact += np.logaddexp.reduce(logs)
            scored += model.log_probability(graph)
            done += 1
    yield "bits given away, graphs summed", f"{1 - exact / scored:.2%}, {done} of {len(test[:400])}"


def speed(model, baseline, train, test, folder):
    (reading, _), (plain, _), (scoring, _), (sampling, drawn) = best_of(
        3,
        lambda: list(dagmata.read_graphs(folder / "test.amr")),
        lambda: list(model.score_all(test, surprises=0)),
        lambda: list(model.score_all(test)),
        lambda: list(model.sample(len(test))),
    )
    sampling *= sum(len(g.labels) for g in test) / sum(len(g.labels) for g in drawn)
    ratios = ", ".join(f"{seconds / reading:.1f}" for seconds in (plain, scoring, sampling))
    yield "times reading: scoring, with surprises, sampling", ratios


PARTS = {part.__name__: part for part in (bits, slips, samples, slack, speed)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baseline")
    parser.add_argument("banks", nargs="+", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    arguments = parser.parse_args()
    script = runpy.run_path(arguments.baseline)
    print_header("Bank", "Measure", "Result")
    for bank in arguments.banks:
        with tempfile.TemporaryDirectory() as scratch:
            folder = bank if bank.is_dir() else Path(scratch)
            if folder != bank:
                script["prepare"](bank, folder)
            train, test = (
                list(dagmata.read_graphs(folder / f"{x}.amr")) for x in ("train", "test")
            )
            seconds, model = cpu_seconds(lambda train=train: dagmata.train_graph_model(train))
            print_row(
                bank.name,
                "graphs, CPU s to train, cycle",
                f"{len(train)}, {seconds:.1f}, {model.grammar.cycle}",
            )
            baseline = Baseline(script, folder) if {"bits", "slips"} & {*arguments.parts} else None
            for part in arguments.parts:
                for row in PARTS[part](model, baseline, train, test, folder):
                    print_row(bank.name, *row)


if __name__ == "__main__":
    main()
