"""``dagmata evaluate``."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Annotated

import typer

from dagmata import BracketScore, Evaluation, InputError, Tree, evaluate
from dagmata.cli.guard import Reads
from dagmata.cli.options import AsJson
from dagmata.cli.output import Report, note, say, say_json
from dagmata.cli.tree_options import FunctionTags, TreebankLabels
from dagmata.formats.kinds import Kind
from dagmata.formats.trees import scan_parses, scan_trees
from dagmata.trees.alignment import aligned
from dagmata.trees.cleaning import Cleaner
from dagmata.trees.tree import NO_WORDS


def command(
    gold: Annotated[Path, typer.Argument(help="The right trees."), Reads(Kind.TREES)],
    predicted: Annotated[
        Path, typer.Argument(help="A parser's trees, in order; - for stdin."), Reads(Kind.TREES)
    ],
    treebank: TreebankLabels,
    max_length: Annotated[
        int | None, typer.Option(min=1, help="Leave out sentences of more words than this.")
    ] = None,
    punctuation: Annotated[
        str | None,
        typer.Option(
            metavar="TAGS",
            help="The gold tags not to count, with spaces between. By default , : . and quotes, "
            "or a CorpusSearch treebank's own.",
        ),
    ] = None,
    function_tags: FunctionTags = False,
    by_label: Annotated[bool, typer.Option("--by-label", help="Break the scores down.")] = False,
    by_sentence: Annotated[
        bool, typer.Option("--by-sentence", help="Give each sentence's scores first.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Score parses by labelled brackets, as evalb does."""
    report, cleaner = Report(as_json), Cleaner(treebank.conventions)
    truths = list(cleaner.items(scan_trees(gold)))
    if cleaner.removed:
        cleaner.report(note)
    guesses = list(aligned(truths, *scan_parses(predicted)))
    spoiled = set()
    for number, pair in enumerate(zip_longest(truths, guesses)):
        for error in (item for item in pair if isinstance(item, InputError)):
            report.bad_item(error)
            spoiled.add(number)

    def usable(items: list[Tree | InputError]) -> Iterator[Tree]:
        # A pair of trees without words keeps its place and is not scored.
        for number, item in enumerate(items):
            if isinstance(item, Tree) and number not in spoiled:
                yield item
            else:
                yield replace(NO_WORDS, source=item.source, line=item.line)

    result = evaluate(
        usable(truths),
        usable(guesses),
        max_length=max_length,
        punctuation=None if punctuation is None else punctuation.split(),
        function_tags=function_tags,
        conventions=cleaner.conventions,
        on_note=note,
    )
    if by_sentence:
        _show_sentences(result, as_json)
    _show(result, by_label, as_json)
    report.finish()


def _show_sentences(result: Evaluation, as_json: bool) -> None:
    if not as_json:
        say("sentence    line  length    gold   found   right  crossing      F1")
    for s in result.by_sentence:
        if as_json:
            say_json({**_fields(s), "exact": s.exact})
        else:
            counts = "".join(f"{n:8}" for n in (s.number, s.line, s.length, s.gold, s.predicted))
            failed = "" if s.parsed else "  no parse"
            say(f"{counts}{s.matched:8}{s.crossing:10}{s.f1:8.2f}{failed}")


def _show(result: Evaluation, by_label: bool, as_json: bool) -> None:
    if as_json:
        labels = {label: _fields(score) for label, score in result.by_label.items()}
        fields = {**_fields(result), "by_label": labels}
        del fields["by_sentence"]
        say_json(fields)
        return
    say(f"sentences {result.sentences}, without a parse {result.unparsed}")
    say(f"precision {result.precision:.2f}, recall {result.recall:.2f}, F1 {result.f1:.2f}")
    say(f"exact match {result.exact_match:.2f}, tagging accuracy {result.tagging_accuracy:.2f}")
    if by_label:
        say(f"{'label':<8}{'gold':>7}{'found':>7}{'prec.':>8}{'recall':>8}{'F1':>8}")
        for label, s in result.by_label.items():
            say(f"{label:<8}{s.gold:7}{s.predicted:7}{s.precision:8.2f}{s.recall:8.2f}{s.f1:8.2f}")
    say(f"crossing brackets {result.average_crossing:.2f}, no crossing {result.no_crossing:.2f}")


def _fields(score: BracketScore) -> dict[str, object]:
    return {"precision": score.precision, "recall": score.recall, "f1": score.f1, **vars(score)}
