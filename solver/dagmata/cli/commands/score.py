"""``dagmata score``."""

import math

import dagmata
from dagmata import Grammar, InputError, Tree, binarize
from dagmata.cli.options import AsJson, Jobs
from dagmata.cli.output import Report, note, say, say_json
from dagmata.cli.tree_options import Binarized, FunctionTags, GrammarFile, TreeNotation, TreesFile
from dagmata.core.numbers import weight_text
from dagmata.core.parallel import batches
from dagmata.formats.trees import scan_trees

_BATCH = 20_000


def command(
    grammar: GrammarFile,
    trees: TreesFile,
    binarized: Binarized = False,
    function_tags: FunctionTags = False,
    format: TreeNotation = None,
    jobs: Jobs = 1,
    as_json: AsJson = False,
) -> None:
    """Give each tree's weight, summed over its derivations, and the likelihood of them all."""
    from dagmata.formats.model import load_grammar_or_model

    scorer = load_grammar_or_model(grammar)
    is_grammar = isinstance(scorer, Grammar)
    needs_tags = binarized if isinstance(scorer, Grammar) else scorer.treebank is not None

    def prepared(item: Tree | InputError) -> Tree | InputError:
        if isinstance(item, InputError) or not needs_tags:
            return item
        try:
            binary = binarize(item, function_tags=function_tags)
        except InputError as error:
            return error
        # A model binarises for itself.
        return binary if is_grammar else item

    report = Report(as_json)
    log_likelihood, derived, underivable = 0.0, 0, 0
    for batch in batches(map(prepared, scan_trees(trees, format=format)), _BATCH):
        well_formed = [item for item in batch if isinstance(item, Tree)]
        scores = iter(dagmata.score_all(scorer, well_formed, jobs=jobs))
        for tree in report.good_items(batch):
            log_weight = next(scores)
            derivable = log_weight > -math.inf
            derived, underivable = derived + derivable, underivable + (not derivable)
            log_likelihood += tree.count * log_weight if derivable else 0
            if as_json:
                say_json({"line": tree.line, "derivable": derivable, "log_weight": log_weight})
            elif derivable:
                say(f"line {tree.line}: weight {weight_text(log_weight)} (log {log_weight:.6f})")
            else:
                say(f"line {tree.line}: weight 0 (no derivation)")
    if not as_json:
        rest = f"; without a derivation: {underivable}" if underivable else ""
        note(f"trees derived: {derived}, log-likelihood {log_likelihood:.6f}{rest}")
    report.finish()
