"""``dagmata score``."""

import math
from pathlib import Path
from typing import Annotated

import typer

import dagmata
from dagmata import Grammar, InputError, Tree, binarize
from dagmata.cli import graph_models
from dagmata.cli.graph_input import GraphsOrTrees
from dagmata.cli.guard import Reads
from dagmata.cli.options import AsJson, Jobs
from dagmata.cli.output import Report, note, say, say_json
from dagmata.cli.tree_options import TREEBANK, Binarized, FunctionTags, GrammarFile, TreebankLabels
from dagmata.core.numbers import weight_text
from dagmata.core.parallel import batches
from dagmata.formats.kinds import Kind, identify
from dagmata.formats.trees import scan_trees
from dagmata.trees.cleaning import Cleaner, is_clean

_BATCH = 20_000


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
    surprises: graph_models.Surprises = 3,
    binarized: Binarized = False,
    function_tags: FunctionTags = False,
    jobs: Jobs = 1,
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
        graph_models.score(scorer, path, as_trained, surprises, as_json)
        return
    graph_models.refuse_options(context, (*graph_models.READING, "surprises"), "for graphs")
    is_grammar = isinstance(scorer, Grammar)
    needs_tags = binarized if isinstance(scorer, Grammar) else scorer.treebank is not None
    has_lexicon = needs_tags and not is_grammar
    conventions = treebank.conventions.over(
        scorer.conventions if isinstance(scorer, Model) else None
    )
    cleaner = Cleaner(conventions, keep_traces=not needs_tags)

    def prepared(item: Tree | InputError) -> Tree | InputError:
        if isinstance(item, InputError) or not needs_tags:
            return item
        # A model binarises for itself.
        if not is_grammar and item.is_tagged:
            return item
        try:
            binary = binarize(item, function_tags=function_tags)
        except InputError as error:
            return error
        return binary if is_grammar else item

    report = Report(as_json)
    log_likelihood, words, derived, underivable = 0.0, 0.0, 0, 0
    items = cleaner.items(scan_trees(path, format=reading.format))
    # What held only an id or a note is no sentence.
    items = (i for i in items if isinstance(i, InputError) or not is_clean(i) or i.tokens)
    for batch in batches(map(prepared, items), _BATCH):
        well_formed = [item for item in batch if isinstance(item, Tree)]
        scores = iter(dagmata.score_all(scorer, well_formed, conventions=conventions, jobs=jobs))
        for tree in report.good_items(batch):
            log_weight = next(scores)
            derivable = log_weight > -math.inf
            derived, underivable = derived + derivable, underivable + (not derivable)
            log_likelihood += tree.count * log_weight if derivable else 0
            words += tree.count * len(tree.tokens) if derivable and has_lexicon else 0
            if as_json:
                say_json({"line": tree.line, "derivable": derivable, "log_weight": log_weight})
            elif derivable:
                say(f"line {tree.line}: weight {weight_text(log_weight)} (log {log_weight:.6f})")
            else:
                say(f"line {tree.line}: weight 0 (no derivation)")
    cleaner.report(note)
    if not as_json:
        rest = f"; without a derivation: {underivable}" if underivable else ""
        note(f"trees derived: {derived}, log-likelihood {log_likelihood:.6f}{rest}")
        if words:
            note(f"their perplexity per word {dagmata.perplexity([log_likelihood], words):.2f}")
    report.finish()
