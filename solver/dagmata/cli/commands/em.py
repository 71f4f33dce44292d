"""``dagmata em``."""

from pathlib import Path
from typing import Annotated

import typer

import dagmata
from dagmata import InputError, load_grammar, save_grammar
from dagmata.cli.guard import Reads
from dagmata.cli.options import AsJson, GrammarOutput, Jobs, SkipBad
from dagmata.cli.output import note, progress, say, say_json, skipping
from dagmata.cli.tree_options import (
    Binarized,
    FunctionTags,
    TreebankLabels,
    TreeNotation,
    TreesFile,
)
from dagmata.formats.files import descriptor, good_items
from dagmata.formats.kinds import Kind
from dagmata.formats.trees import scan_trees
from dagmata.trees.cleaning import Cleaner
from dagmata.trees.treebank import binarize_all


def command(
    grammar: Annotated[
        Path,
        typer.Argument(metavar="G.rtg", help="The grammar to start from."),
        Reads(Kind.GRAMMAR),
    ],
    trees: TreesFile,
    treebank: TreebankLabels,
    output: GrammarOutput = Path("-"),
    iterations: Annotated[int, typer.Option(min=0, help="How many updates to make.")] = 10,
    binarized: Binarized = False,
    function_tags: FunctionTags = False,
    format: TreeNotation = None,
    skip_bad: SkipBad = False,
    jobs: Jobs = 1,
    as_json: AsJson = False,
) -> None:
    """Fit a tree grammar's weights to trees by EM, and report the likelihood after each update."""
    to_stdout = descriptor(output) == 1
    if as_json and to_stdout:
        raise InputError("--json needs -o FILE, since the grammar would go to the same stream")
    start = load_grammar(grammar)
    on_error = skipping(skip_bad)
    cleaner = Cleaner(treebank.conventions, keep_traces=not binarized)
    corpus = good_items(cleaner.items(scan_trees(trees, format=format)), on_error)
    if binarized:
        corpus = binarize_all(corpus, on_error, function_tags)
    with progress("EM", iterations) as advance:
        estimate = dagmata.em(
            start, corpus, iterations, jobs=jobs, on_error=on_error, progress=advance
        )
    cleaner.report(note)
    save_grammar(estimate.grammar.without_zero_rules(), output)
    for updates, log_likelihood in enumerate(estimate.log_likelihoods):
        if as_json:
            say_json({"updates": updates, "log_likelihood": log_likelihood})
        else:
            (note if to_stdout else say)(f"update {updates}: log-likelihood {log_likelihood:.6f}")
