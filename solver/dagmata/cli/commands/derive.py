"""``dagmata derive``."""

from itertools import islice
from typing import Annotated

import typer

import dagmata
from dagmata import Grammar, InputError, Tree, binarize, format_tree, parse_tree, unbinarize
from dagmata.cli.options import AsJson, Seed
from dagmata.cli.output import note, say_data, say_json
from dagmata.cli.tree_options import GrammarFile, Member
from dagmata.core.numbers import weight_text
from dagmata.formats.kinds import TreeFormat
from dagmata.formats.tiburon import format_rule


def command(
    grammar: GrammarFile,
    best: Annotated[
        int | None, typer.Option("--best", "-k", min=1, help="List this many of the best.")
    ] = None,
    of: Annotated[
        str | None, typer.Option(metavar="TREE", help="Rank the derivations of this tree only.")
    ] = None,
    sample: Annotated[
        int | None,
        typer.Option("--number", "-n", "--sample", min=0, help="Draw this many at random."),
    ] = None,
    seed: Seed = 0,
    rules: Annotated[bool, typer.Option("--rules", help="Show each one's rules.")] = False,
    format: Annotated[
        TreeFormat, typer.Option("--to", "--format", help="How to write trees.")
    ] = TreeFormat.TIBURON,
    member: Member = 0,
    as_json: AsJson = False,
) -> None:
    """Show a tree grammar's best derivation, its k best, or random ones, with their weights."""
    from dagmata.formats.model import load_grammar_or_model

    if sample is not None and (best or of):
        raise InputError("--number (or --sample) goes with neither --best nor --of")
    source = load_grammar_or_model(grammar)
    treebank = None if isinstance(source, Grammar) else source.treebank
    spelled = source if isinstance(source, Grammar) else source.to_grammar(member)
    if sample is None:
        target = None if of is None else parse_tree(of)
        if target and not isinstance(source, Grammar):
            target = _as_trained(target, source)
        derivations = iter(found := dagmata.best_derivations(spelled, best or 1, of=target))
        if len(found) < (best or 1):
            note(f"derivations in all: {len(found)}")
    else:
        derivations = islice(dagmata.sample_derivations(spelled, seed=seed), sample)
    for derivation in derivations:
        tree = unbinarize(derivation.tree, treebank.wrapper) if treebank else derivation.tree
        text = format_tree(tree, format)
        steps = list(map(format_rule, derivation.rules)) if rules or as_json else []
        if as_json:
            say_json({"tree": text, "log_weight": derivation.log_weight, "rules": steps})
            continue
        # After a "#" the weight would read back as a count, which a sample must not have.
        if sample is None:
            text += f" # {weight_text(derivation.log_weight)}"
        say_data("\n    ".join([text, *steps]))


def _as_trained(tree: Tree, model: "dagmata.Model") -> Tree:
    """Return a tree in the form that the model's spelled-out grammar derives."""
    if model.treebank is None:
        return tree
    (tree,) = dagmata.clean_trees([tree], model.conventions)
    binary = binarize(tree, function_tags=model.settings.function_tags)
    for word in binary.tokens:
        if word not in model.treebank.lexicon.words:
            raise InputError(f"{word} is not a training word; `score` takes unknown words")
    return binary
