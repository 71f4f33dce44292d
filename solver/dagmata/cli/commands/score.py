"""``dagmata score``."""

from pathlib import Path
from typing import Annotated

import typer

import dagmata
from dagmata import Grammar
from dagmata.cli import graph_models
from dagmata.cli.graph_input import GraphsOrTrees
from dagmata.cli.guard import Reads
from dagmata.cli.options import AsJson, Workers
from dagmata.cli.tree_options import TREEBANK, Binarized, FunctionTags, GrammarFile, TreebankLabels
from dagmata.cli.tree_scores import TreeScorer
from dagmata.formats.kinds import Kind, identify


def command(
    context: typer.Context,
    grammar: GrammarFile,
    file: Annotated[
        Path,
        typer.Argument(metavar="TREES|GRAPHS", help="What to score; - for stdin."),
        Reads(Kind.TREES, Kind.GRAPHS),
    ],
    reading: GraphsOrTrees,
    treebank: TreebankLabels,
    workers: Workers,
    surprises: graph_models.Surprises = 3,
    binarized: Binarized = False,
    function_tags: FunctionTags = False,
    as_json: AsJson = False,
) -> None:
    """Give each tree's weight or each graph's probability, and the likelihood of them all."""
    from dagmata.formats.model import load_model, misused
    from dagmata.grammars.training.model import Model

    source, holds, _ = identify(grammar, Kind.GRAMMAR, Kind.MODEL)
    scorer = load_model(source) if holds is Kind.MODEL else dagmata.load_grammar(source)
    # A file that does not show its kind is taken for the first, which is the model's own.
    kinds = [Kind.TREES, Kind.GRAPHS][:: 1 if isinstance(scorer, Grammar | Model) else -1]
    path, kind, format = identify(file, *kinds, format=reading.format)
    if kind is not kinds[0]:
        raise misused(scorer, grammar)
    if not isinstance(scorer, Grammar | Model):
        graph_models.refuse_options(context, ("binarized", "function_tags", *TREEBANK), "for trees")
        as_trained = graph_models.as_trained(context, reading, scorer, format)
        graph_models.score(scorer, path, as_trained, surprises, as_json, workers.chosen)
        return
    graph_models.refuse_options(context, (*graph_models.READING, "surprises"), "for graphs")
    need_tags = binarized if isinstance(scorer, Grammar) else scorer.treebank is not None
    own = scorer.conventions if isinstance(scorer, Model) else None
    trees = TreeScorer(scorer, treebank.conventions.over(own), need_tags, function_tags, as_json)
    trees.report(path, reading.format, workers.chosen)
