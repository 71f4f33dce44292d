"""The paper's open questions: merge losses, mu, noise and selective splitting, on held-out trees.

python -m benchmarks.state_splitting TRAIN [--cycles 5] [--only NAME ...]
"""

import argparse
from dataclasses import replace

import dagmata
from benchmarks.timing import cpu_seconds, print_header, print_row

VARIANTS = {
    "default": {},
    "seed 1": {"seed": 1},
    "seed 2": {"seed": 2},
    "exact": {"exact": True},
    "exact, seed 1": {"exact": True, "seed": 1},
    "exact, seed 2": {"exact": True, "seed": 2},
    "mu 1e-10": {"mu": 1e-10},
    "mu 1e-30": {"mu": 1e-30},
    "mu 1e-30, seed 1": {"mu": 1e-30, "seed": 1},
    "mu 1e-30, seed 2": {"mu": 1e-30, "seed": 2},
    "mu 1e-100": {"mu": 1e-100},
    "merge 75%": {"merge_fraction": 0.75},
    "noise 0.001": {"noise": 0.001},
    "noise 0.01": {"noise": 0.01},
    "noise 0.6": {"noise": 0.6},
    "no backoff": {"backoff": 0},
    "split 50%, no merging": {"split_fraction": 0.5, "merge_fraction": 0},
    "split 25%, no merging": {"split_fraction": 0.25, "merge_fraction": 0},
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train")
    parser.add_argument("--cycles", type=int, default=5)
    parser.add_argument("--only", nargs="*", choices=VARIANTS, default=VARIANTS)
    arguments = parser.parse_args()
    # Every seventh run of 120 trees is held out, so that its topics are new to the grammar.
    fit, held_out = [], []
    for number, tree in enumerate(dagmata.read_trees(arguments.train)):
        (held_out if number // 120 % 7 == 3 else fit).append(tree)
    short = [tree for tree in held_out if len(tree.tokens) <= 40]

    print_header("Setting", "States", "Rules", "Train", "Held-out", "F1", "CPU s")
    for name in arguments.only:
        settings = dagmata.Settings(**VARIANTS[name])
        seconds, model = cpu_seconds(
            lambda chosen=settings: dagmata.train(fit, arguments.cycles, chosen, held_out=held_out)
        )
        last = model.reports[-1]
        parses = dagmata.Parser(replace(model, grammars=model.latest)).parse_all(
            tree.tokens for tree in short
        )
        f1 = dagmata.evaluate(short, (parse.tree for parse in parses)).f1
        figures = last.states, last.rules, last.log_likelihood, last.held_out_log_likelihood
        print_row(name, *(f"{x:,.0f}" for x in figures), f"{f1:.2f}", round(seconds))


if __name__ == "__main__":
    main()
