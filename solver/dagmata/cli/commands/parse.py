"""``dagmata parse``."""

import os
import stat
import sys
from collections import deque
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from queue import Queue
from threading import Thread
from typing import Annotated

import typer

import dagmata
from dagmata import Grammar, InputError, Sentence, Tree, read_sentences
from dagmata.cli.guard import Reads
from dagmata.cli.options import AsJson, Jobs
from dagmata.cli.output import Report, note, progress, say_data, say_json
from dagmata.cli.tree_options import GrammarFile
from dagmata.core.parallel import ordered_map
from dagmata.formats.files import source_name
from dagmata.formats.kinds import Kind, TreeFormat
from dagmata.formats.tiburon import format_term
from dagmata.grammars.parsing.options import BATCH, MAX_LENGTH, Decoder
from dagmata.trees.tree import fits_brackets


def command(
    model: GrammarFile,
    file: Annotated[
        Path,
        typer.Argument(help="A sentence a line; - for stdin."),
        Reads(Kind.SENTENCES),
    ] = Path("-"),
    tagged: Annotated[bool, typer.Option("--tagged", help="Words come as word/TAG.")] = False,
    tokenize: Annotated[
        bool, typer.Option("--tokenize", help="Part words from their punctuation first.")
    ] = False,
    decoder: Annotated[
        Decoder | None,
        typer.Option(help="What makes a tree the best: brackets, or viterbi for your own grammar."),
    ] = None,
    cycle: Annotated[
        int | None, typer.Option(min=0, help="Use a model's states of this earlier cycle.")
    ] = None,
    substates: Annotated[
        bool, typer.Option("--substates", help="Label nodes with their states, such as NP_01.")
    ] = False,
    best: Annotated[
        int, typer.Option("--best", "-k", min=1, help="List this many trees with their scores.")
    ] = 1,
    probability: Annotated[
        bool, typer.Option("--probability", help="Give log-probabilities, and the perplexity.")
    ] = False,
    threshold: Annotated[
        float | None, typer.Option(min=0, help="Prune below this posterior (4e-5); 0 for none.")
    ] = None,
    max_length: Annotated[int, typer.Option(min=1, help="Refuse longer sentences.")] = MAX_LENGTH,
    notation: Annotated[
        TreeFormat, typer.Option("--to", help="How to write trees.")
    ] = TreeFormat.PENN,
    jobs: Jobs = 1,
    as_json: AsJson = False,
) -> None:
    """Parse sentences with a model or a tree grammar: a sentence a line in, a tree a line out."""
    from dagmata.formats.model import load_grammar_or_model

    if tokenize and tagged:
        raise InputError("--tagged words are tokenised already; leave out --tokenize")
    source = load_grammar_or_model(model)
    if isinstance(source, Grammar) and notation is TreeFormat.PENN:
        labels = {label for rule in source.rules for label in rule.tree.labels}
        if not fits_brackets("".join(labels)):
            cause = "Penn brackets cannot hold a label with a space; add --to tiburon"
            raise InputError(cause, source_name(model))
    parser = dagmata.Parser(
        source,
        decoder=decoder,
        best=best,
        threshold=threshold,
        max_length=max_length,
        cycle=cycle,
        substates=substates,
    )
    spell = str if notation is TreeFormat.PENN else format_term
    report, failures = Report(as_json), deque[InputError]()
    sentences = read_sentences(file, tagged=tagged, on_error=failures.append)
    if tokenize:
        sentences = (parser.tokenize(" ".join(sentence.words)) for sentence in sentences)
    else:
        sentences = _checked(sentences, parser, source_name(file))
    work = _batches(sentences, _is_file(file), failures)
    log_probability, words, parsed, unparsed = 0.0, 0, 0, 0
    with progress("Parsing") as advance:
        parses = chain.from_iterable(ordered_map(parser.parse_batch, work, jobs, 1))
        for line, parse in enumerate(parses, 1):
            if failures and failures[0].line == line and not parse.tree.tokens:
                report.bad_item(failures.popleft())
                if as_json:
                    continue
            if parse.problem:
                flat = "" if parse.candidates else "; the tree is flat"
                note(f"{source_name(file)}:{line}: {parse.problem}{flat}")
            report.unknown_items += parse.refused
            if probability and parse.candidates:
                log_probability, parsed = log_probability + parse.log_probability, parsed + 1
                words += len(parse.tree.tokens)
            elif parse.problem:
                unparsed += 1
            _show(parse, line, spell, as_json, best > 1, probability)
            sys.stdout.flush()
            advance(1)
    for error in failures:
        report.bad_item(error)
    if probability and words:
        rest = f"; left out, without a parse: {unparsed}" if unparsed else ""
        perplexity = dagmata.perplexity([log_probability], words)
        note(f"sentences parsed: {parsed}, words: {words}, perplexity {perplexity:.2f}{rest}")
    report.finish()


def _checked(
    sentences: Iterator[Sentence], parser: "dagmata.Parser", source: str
) -> Iterator[Sentence]:
    """Pass the sentences on, with one note once a tenth of them look untokenised."""
    is_noted, suspects = False, 0
    for line, sentence in enumerate(sentences, 1):
        suspects += not (is_noted or sentence.tags) and parser.looks_untokenized(sentence)
        if not is_noted and (is_noted := 10 * suspects >= line):
            cause = "punctuation clings to the words; if this is running text, add --tokenize"
            note(f"{source}:{line}: {cause}")
        yield sentence


def _show(
    parse: "dagmata.Parse",
    line: int,
    spell: Callable[[Tree], str],
    as_json: bool,
    ranked: bool,
    probability: bool,
) -> None:
    if as_json:
        candidates = [{"tree": spell(tree), "score": score} for tree, score in parse.candidates]
        fields = {"line": line, "tree": spell(parse.tree), "log_probability": parse.log_probability}
        say_json({**fields, "problem": parse.problem, **({"best": candidates} if ranked else {})})
        return
    columns = [f"{parse.log_probability:z.6f}"] if probability else []
    if ranked:
        for tree, score in parse.candidates or [(parse.tree, parse.log_probability)]:
            columns += f"{score:z.6f}", spell(tree)
    else:
        columns.append(spell(parse.tree))
    say_data("\t".join(columns))


def _is_file(path: Path) -> bool:
    is_stdin = str(path) == "-"
    return stat.S_ISREG(os.fstat(sys.stdin.fileno()).st_mode) if is_stdin else path.is_file()


def _batches(
    sentences: Iterator[Sentence], can_wait: bool, failures: deque[InputError]
) -> Iterator[list[Sentence]]:
    """Batch the input. From a pipe take what has come, since its writer may await an answer."""
    arrived: Queue[Sentence | None] = Queue(2 * BATCH)

    def read() -> None:
        try:
            for sentence in sentences:
                arrived.put(sentence)
        except InputError as error:
            failures.append(error)
        finally:
            arrived.put(None)

    Thread(target=read, daemon=True).start()
    batch = []
    for sentence in iter(arrived.get, None):
        batch.append(sentence)
        if len(batch) == BATCH or (arrived.empty() and not can_wait):
            yield batch
            batch = []
    if batch:
        yield batch
