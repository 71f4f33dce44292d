"""``dagmata parse``."""

import os
import stat
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, Queue
from threading import Thread
from typing import Annotated, NamedTuple

import typer

import dagmata
from dagmata import Grammar, InputError, Sentence, Tree, read_sentences
from dagmata.cli.guard import Reads
from dagmata.cli.options import AsJson, Workers
from dagmata.cli.output import Report, json_line, note
from dagmata.cli.replies import Reply, bad_item, printing
from dagmata.cli.tree_options import GrammarFile
from dagmata.core.parallel import batches
from dagmata.core.text import printable
from dagmata.formats.files import source_name
from dagmata.formats.kinds import Kind, TreeFormat
from dagmata.formats.tiburon import format_term
from dagmata.grammars.parsing.options import BATCH, MAX_LENGTH, Decoder
from dagmata.trees.tree import fits_brackets

_Line = tuple[int, Sentence | InputError]
_STALLED_SECONDS = 0.002
_ADVICE = "punctuation clings to the words; if this is running text, add --tokenize"
"""It is given once, when a tenth of the lines look so."""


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
        float | None,
        typer.Option(
            min=0, help="Prune below this posterior (4e-5; half for a product); 0 for none."
        ),
    ] = None,
    max_length: Annotated[int, typer.Option(min=1, help="Refuse longer sentences.")] = MAX_LENGTH,
    notation: Annotated[
        TreeFormat, typer.Option("--to", help="How to write trees.")
    ] = TreeFormat.PENN,
    as_json: AsJson = False,
    *,
    workers: Workers,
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
    source_text, is_terminal = source_name(file), sys.stdout.isatty()
    job = _Job(parser, source_text, tokenize, spell, as_json, best > 1, probability, is_terminal)
    report, lines = Report(as_json), _lines(file, tagged)
    stream = batches(lines, BATCH) if _is_file(file) else _as_they_come(lines)
    log_probability, words, parsed, unparsed = 0.0, 0, 0, 0
    suspects, is_advised = 0, False
    with printing("Parsing", job.replies, stream, workers.chosen) as all_facts:
        for facts in all_facts:
            if isinstance(facts, _Parsed):
                report.unknown_items += facts.refused
                if facts.words is not None:
                    log_probability, parsed = log_probability + facts.log_probability, parsed + 1
                    words += facts.words
                unparsed += facts.words is None and facts.has_problem
                sys.stdout.flush()
            elif isinstance(facts, InputError):
                report.bad_item(facts)
            elif isinstance(facts, str):
                note(facts)
            elif not is_advised:
                suspects += 1
                if is_advised := 10 * suspects >= facts.line:
                    note(f"{source_text}:{facts.line}: {_ADVICE}")
    if probability and words:
        rest = f"; left out, without a parse: {unparsed}" if unparsed else ""
        perplexity = dagmata.perplexity([log_probability], words)
        note(f"sentences parsed: {parsed}, words: {words}, perplexity {perplexity:.2f}{rest}")
    report.finish()


class _Parsed(NamedTuple):
    """What a sentence adds to the totals. ``words`` is None unless it counts for the perplexity."""

    refused: bool
    has_problem: bool
    log_probability: float
    words: int | None


class _Untokenized(NamedTuple):
    """A line that looks untokenised."""

    line: int


@dataclass(frozen=True)
class _Job:
    parser: "dagmata.Parser"
    source: str
    tokenize: bool
    spell: Callable[[Tree], str]
    as_json: bool
    ranked: bool
    probability: bool
    is_terminal: bool

    def replies(self, lines: list[_Line]) -> Iterator[Reply]:
        sentences = [Sentence(()) if isinstance(item, InputError) else item for _, item in lines]
        if self.tokenize:
            sentences = [self.parser.tokenize(" ".join(sentence.words)) for sentence in sentences]
        for (line, item), parse in zip(lines, self.parser.parse_batch(sentences), strict=True):
            if isinstance(item, InputError):
                yield bad_item(item)
                # Only a line that is not text keeps its place among the trees.
                if self.as_json or line == 0:
                    continue
            elif not (self.tokenize or item.tags) and self.parser.looks_untokenized(item):
                yield Reply("", _Untokenized(line), in_place=True)
            if parse.problem:
                problem = parse.problem + ("" if parse.candidates else "; the tree is flat")
                yield Reply("", f"{self.source}:{line}: {problem}", in_place=True)
            words = len(parse.tree.tokens) if self.probability and parse.candidates else None
            facts = _Parsed(parse.refused, bool(parse.problem), parse.log_probability, words)
            yield Reply(self._text(parse, line), facts)

    def _text(self, parse: "dagmata.Parse", line: int) -> str:
        spell, log_probability = self.spell, parse.log_probability
        if self.as_json:
            record = {"line": line, "tree": spell(parse.tree), "log_probability": log_probability}
            record["problem"] = parse.problem
            if self.ranked:
                record["best"] = [{"tree": spell(t), "score": s} for t, s in parse.candidates]
            return json_line(record)
        columns = [f"{log_probability:z.6f}"] if self.probability else []
        if self.ranked:
            for tree, score in parse.candidates or [(parse.tree, log_probability)]:
                columns += f"{score:z.6f}", spell(tree)
        else:
            columns.append(spell(parse.tree))
        text = "\t".join(columns) + "\n"
        return printable(text) if self.is_terminal else text


def _lines(path: Path, tagged: bool) -> Iterator[_Line]:
    """Number each line's sentence or error. An error that ends the reading has the number 0."""
    failures: list[InputError] = []
    sentences = read_sentences(path, tagged=tagged, on_error=failures.append)

    def numbered() -> Iterator[_Line]:
        try:
            for line, sentence in enumerate(sentences, 1):
                yield line, failures.pop() if failures else sentence
        except InputError as error:
            yield 0, error

    return numbered()


def _is_file(path: Path) -> bool:
    is_stdin = str(path) == "-"
    return stat.S_ISREG(os.fstat(sys.stdin.fileno()).st_mode) if is_stdin else path.is_file()


def _as_they_come(lines: Iterator[_Line]) -> Iterator[list[_Line] | None]:
    """Batch a pipe. When it stalls, have all answered, since its writer may be waiting for that."""
    arrived: Queue[_Line | None] = Queue(2 * BATCH)

    def read() -> None:
        try:
            for line in lines:
                arrived.put(line)
        finally:
            arrived.put(None)

    Thread(target=read, daemon=True).start()
    batch: list[_Line] = []
    while True:
        try:
            line = arrived.get(timeout=_STALLED_SECONDS)
        except Empty:
            yield from [batch, None] if batch else [None]
            batch, line = [], arrived.get()
        if line is None:
            break
        batch.append(line)
        if len(batch) == BATCH:
            yield batch
            batch = []
    if batch:
        yield batch
