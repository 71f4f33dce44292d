"""``dagmata evaluate``."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from dagmata import BracketScore, Evaluation, InputError, Tree, evaluate
from dagmata.cli.guard import Reads
from dagmata.cli.options import AsJson
from dagmata.cli.output import Report, say, say_json
from dagmata.cli.tree_options import FunctionTags
from dagmata.formats.kinds import Kind
from dagmata.formats.trees import scan_trees
from dagmata.trees.evaluation import PUNCTUATION


def command(
    gold: Annotated[Path, typer.Argument(help="The right trees."), Reads(Kind.TREES)],
    predicted: Annotated[
        Path, typer.Argument(help="A parser's trees, in order; - for stdin."), Reads(Kind.TREES)
    ],
    max_length: Annotated[
        int | None, typer.Option(min=1, help="Leave out sentences of more words than this.")
    ] = None,
    punctuation: Annotated[
        str, typer.Option(metavar="TAGS", help="The gold tags not to count, with spaces between.")
    ] = " ".join(sorted(PUNCTUATION)),
    function_tags: FunctionTags = False,
    by_label: Annotated[bool, typer.Option("--by-label", help="Break the scores down.")] = False,
    as_json: AsJson = False,
) -> None:
    """Score parses by labelled brackets, with evalb's conventions."""
    report = Report(as_json)
    truths, guesses = list(scan_trees(gold)), list(scan_trees(predicted))
    items = (*enumerate(truths), *enumerate(guesses))
    spoiled = {number for number, item in items if isinstance(item, InputError)}

    def aligned(trees: list[Tree | InputError]) -> Iterator[Tree]:
        for number, tree in enumerate(trees):
            if isinstance(tree, InputError):
                report.bad_item(tree)
            # A pair of trees without words keeps its place and is not scored.
            yield tree if isinstance(tree, Tree) and number not in spoiled else Tree.of("", "")

    result = evaluate(
        aligned(truths),
        aligned(guesses),
        max_length=max_length,
        punctuation=punctuation.split(),
        function_tags=function_tags,
    )
    _show(result, by_label, as_json)
    report.finish()


def _show(result: Evaluation, by_label: bool, as_json: bool) -> None:
    if as_json:
        labels = {label: _fields(score) for label, score in result.by_label.items()}
        say_json({**_fields(result), "by_label": labels})
        return
    say(f"sentences {result.sentences}, without a parse {result.unparsed}")
    say(f"precision {result.precision:.2f}, recall {result.recall:.2f}, F1 {result.f1:.2f}")
    say(f"exact match {result.exact_match:.2f}, tagging accuracy {result.tagging_accuracy:.2f}")
    if by_label:
        say(f"{'label':<8}{'gold':>7}{'found':>7}{'prec.':>8}{'recall':>8}{'F1':>8}")
        for label, s in result.by_label.items():
            say(f"{label:<8}{s.gold:7}{s.predicted:7}{s.precision:8.2f}{s.recall:8.2f}{s.f1:8.2f}")


def _fields(score: BracketScore) -> dict[str, object]:
    return {"precision": score.precision, "recall": score.recall, "f1": score.f1, **vars(score)}
