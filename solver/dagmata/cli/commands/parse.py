"""``dagmata parse``."""

import os
import stat
import sys
from collections import deque
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from queue import Queue
from threading import Thread
from typing import Annotated

import typer

import dagmata
from dagmata import InputError, Sentence, read_sentences
from dagmata.cli.guard import Reads
from dagmata.cli.options import AsJson, Jobs
from dagmata.cli.output import Report, note, progress, say_data, say_json
from dagmata.cli.tree_options import ModelFile
from dagmata.core.parallel import ordered_map
from dagmata.formats.files import source_name
from dagmata.formats.kinds import Kind
from dagmata.grammars.parsing.options import BATCH, MAX_LENGTH, THRESHOLD, Decoder


def command(
    model: ModelFile,
    file: Annotated[
        Path,
        typer.Argument(help="A tokenised sentence a line; - for stdin."),
        Reads(Kind.SENTENCES),
    ] = Path("-"),
    tagged: Annotated[bool, typer.Option("--tagged", help="Words come as word/TAG.")] = False,
    decoder: Annotated[
        Decoder, typer.Option(help="What makes a tree the best.")
    ] = Decoder.MAX_RULE,
    best: Annotated[
        int, typer.Option("--best", "-k", min=1, help="List this many trees with their scores.")
    ] = 1,
    probability: Annotated[
        bool, typer.Option("--probability", help="Start each line with the log-probability.")
    ] = False,
    threshold: Annotated[
        float, typer.Option(min=0, help="Prune below this posterior; 0 for no pruning.")
    ] = THRESHOLD,
    max_length: Annotated[int, typer.Option(min=1, help="Refuse longer sentences.")] = MAX_LENGTH,
    jobs: Jobs = 1,
    as_json: AsJson = False,
) -> None:
    """Parse sentences with a trained model: a sentence a line in, a bracketed tree a line out."""
    from dagmata.formats.model import load_tree_model

    trained = load_tree_model(model)
    parser = dagmata.Parser(
        trained, decoder=decoder, best=best, threshold=threshold, max_length=max_length
    )
    report, failures = Report(as_json), deque[InputError]()
    sentences = read_sentences(file, tagged=tagged, on_error=failures.append)
    work = _batches(sentences, _is_file(file), failures)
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
            _show(parse, line, as_json, best > 1, probability)
            sys.stdout.flush()
            advance(1)
    for error in failures:
        report.bad_item(error)
    report.finish()


def _show(
    parse: "dagmata.Parse", line: int, as_json: bool, ranked: bool, probability: bool
) -> None:
    if as_json:
        candidates = [{"tree": str(tree), "score": score} for tree, score in parse.candidates]
        fields = {"line": line, "tree": str(parse.tree), "log_probability": parse.log_probability}
        say_json({**fields, "problem": parse.problem, **({"best": candidates} if ranked else {})})
        return
    columns = [f"{parse.log_probability:.6f}"] if probability else []
    if ranked:
        for tree, score in parse.candidates or [(parse.tree, parse.log_probability)]:
            columns += f"{score:.6f}", str(tree)
    else:
        columns.append(str(parse.tree))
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
