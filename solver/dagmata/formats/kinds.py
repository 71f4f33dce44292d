"""What a file holds, told by how it starts and by its ending."""

import re
from collections.abc import Iterable
from contextlib import suppress
from enum import StrEnum
from typing import NamedTuple

from dagmata.core.choices import Choice
from dagmata.core.errors import InputError
from dagmata.core.text import either
from dagmata.formats.files import (
    FilePath,
    format_suffix,
    is_regular,
    open_bytes,
    read_lines,
    source_name,
    with_preview,
)


class Kind(StrEnum):
    """The things that a file can hold, as messages call them."""

    AUTOMATON = "a DAG automaton"
    RULES = "rules"
    FRAMES = "frames"
    BASELINE = "accepted violations"
    GRAPHS = "graphs"
    TREES = "trees"
    GRAMMAR = "a tree grammar"
    MODEL = "a model"
    SENTENCES = "sentences"
    CERTIFICATE = "a certificate"
    FORMULA = "a formula"
    PICTURE = "a picture"


class GraphFormat(Choice):
    """The formats of graphs, each read by the module of its name in `dagmata.formats.graphs`."""

    PENMAN = "penman"
    MRP = "mrp"
    CONLLU = "conllu"
    SDP = "sdp"
    UMR = "umr"


class TreeFormat(Choice):
    """``(A b c)`` or ``A(b c)``."""

    PENN = "penn"
    TIBURON = "tiburon"


class FileType(NamedTuple):
    """A kind and, where it has several, a format, with the signs by which it is known.

    ``start`` matches the first lines that are no comments, and ``header`` a comment before them.
    A pattern is for what no well-formed file of a later type starts with.
    """

    kind: Kind
    format: str | None = None
    endings: str = ""
    start: str | None = None
    header: str | None = None


class Identified(NamedTuple):
    """A file with what it holds. Read from this ``path``: it has kept the start of a pipe."""

    path: FilePath
    kind: Kind
    format: str | None


CLAIMS_COMMENT = "; for dagmata verify: "
"""What starts an SMT-LIB file that is a certificate too."""

_FILE_TYPES = (
    FileType(
        Kind.AUTOMATON,
        endings=".dga",
        start=r"roots\s*:\s*\w+\s*(?:#|$)|class\s+\S+\s*:\s*[\[<]"
        r"|(?:[^\s:]++\s*:\s*)?(?:\{(?:[^{}]++|\{[^{}]*+\})*+\}|\([^()]*+\))\s*-[\[<]",
    ),
    FileType(Kind.SENTENCES, endings=".txt"),
    FileType(Kind.RULES, endings=".toml"),
    FileType(Kind.BASELINE, None, ".baseline", r'\{"graph": ".*", "rule": "'),
    FileType(
        Kind.CERTIFICATE,
        start=r'\{\s*"(?:format"\s*:\s*"dagmata-cert|claims"\s*:\s*\[)',
        header=CLAIMS_COMMENT,
    ),
    FileType(Kind.FORMULA, "dimacs", ".cnf .dimacs .drat", r"p cnf \d|c [^(\n]*+\nc .*+\n[cp] "),
    FileType(Kind.FORMULA, "smtlib", ".smt2 .smt", r"\((?:set-(?:logic|info|option)|declare-\w+) "),
    FileType(Kind.PICTURE, "dot", ".dot .gv", r"digraph\s[^{\n]*+\{"),
    FileType(
        Kind.GRAPHS,
        GraphFormat.PENMAN,
        ".amr .penman .txt",
        start=r"\(\s*[^\s()/]++(?:\s*/\s*[^\s()]++\s+:[^\s()]|\s+/\s+[^\s()]++\s*\))",
    ),
    FileType(Kind.GRAPHS, GraphFormat.MRP, ".mrp .jsonl", r'\{(?s:.*?)"nodes"\s*:\s*\[\s*\{'),
    FileType(
        Kind.GRAPHS,
        GraphFormat.CONLLU,
        ".conllu .conll .conllup",
        start=r"\d++(?:\t[^\t\n]*+){5}",
        header=r"#\s*global\.columns\s*=",
    ),
    FileType(Kind.GRAPHS, GraphFormat.SDP, ".sdp", header="#SDP 20"),
    FileType(
        Kind.GRAPHS,
        GraphFormat.UMR,
        ".umr",
        header=r"#\s*(?:meta-info\s*::|:: snt\d|sentence level graph)",
    ),
    FileType(
        Kind.TREES,
        TreeFormat.PENN,
        ".mrg .ptb .psd",
        start=r"\(\s*+[^\s()/]*+\s*+\((?!\s*[^\s()]++\s+/\s+[^\s()])|/~?\*(?:\s|$)",
    ),
    FileType(Kind.GRAMMAR, None, ".rtg", r"[^\s({]++[^\S\n]*+(?:%.*+)?\n[^\s({]+?\s*->"),
    FileType(
        Kind.TREES,
        TreeFormat.TIBURON,
        ".trees",
        start=r"(?!.*(?:->| / ))[^\s(){}:]++\(.*\)\s*(?:[#%].*)?$",
    ),
    FileType(Kind.MODEL, None, ".model .npz"),
    *(FileType(Kind.PICTURE, format, f".{format}") for format in ("svg", "png", "pdf")),
)
ONLY_READ = (GraphFormat.CONLLU, GraphFormat.SDP, GraphFormat.UMR)
_LOOKALIKES = [(GraphFormat.PENMAN, GraphFormat.UMR), (GraphFormat.CONLLU, GraphFormat.SDP)]
"""Without its header the second of a pair starts like the first, so there the ending tells."""

_ENDINGS = {ending: each for each in _FILE_TYPES for ending in each.endings.split()}
_ANY_TEXT = ".txt"
_MODEL_SIGNATURE = rb"(?s)PK\x03\x04.{26}\w+\.npy"
_LINES_TO_TELL = 3
_CHARACTERS_TO_TELL = 10_000

_USES = {
    Kind.AUTOMATON: "it is for `dagmata recognize`, `weigh`, `prove` and the like",
    Kind.BASELINE: "they are for `dagmata check --baseline`",
    Kind.RULES: "they are for `dagmata check`, and `dagmata export` makes an automaton of one",
    Kind.GRAPHS: "`dagmata stats` describes them, `dagmata induce` makes an automaton of them, "
    "and `dagmata train` a model",
    Kind.TREES: "`dagmata stats` describes them, and `dagmata train` makes a model of them",
    Kind.GRAMMAR: "it is for `dagmata score`, `derive` and `em`, "
    "and `dagmata export -o A.dga` makes an automaton of it",
    Kind.MODEL: "it is for `dagmata parse`, `score`, `sample` and `inspect`, "
    "and `dagmata export` makes a grammar or an automaton of it",
    Kind.CERTIFICATE: "`dagmata verify A.dga CERTIFICATE` checks it",
    Kind.FORMULA: "give SMT-LIB to an SMT solver, and DIMACS to a SAT solver",
    Kind.PICTURE: "dagmata only writes those",
}


def identify(path: FilePath, *wanted: Kind, format: str | None = None) -> Identified:
    """Tell which of the wanted kinds a file holds, and in what format; refuse any other kind.

    The start of the file tells, or else its ending, or else it is of the first kind wanted.
    A ``format`` of graphs or trees overrides all that. Nothing of a pipe is lost.
    """
    if format:
        if Kind.TREES in wanted and (Kind.GRAPHS not in wanted or format in list(TreeFormat)):
            return Identified(path, Kind.TREES, TreeFormat(format))
        return Identified(path, Kind.GRAPHS, graph_format(format))
    path, preview = with_preview(path)
    by_start, start = _by_start(preview)
    by_ending = _by_ending(path)
    kind, format, *_ = by_start or by_ending or FileType(wanted[0])
    named = by_ending.format if by_ending else None
    if kind not in wanted:
        raise _wrong_kind(path, kind, wanted)
    if kind is Kind.TREES:
        format = named if named == TreeFormat.PENN else tree_format(start)
    elif (format, named) in _LOOKALIKES:
        format = named
    elif kind is Kind.GRAPHS and format is None:
        format = GraphFormat.MRP if start.startswith("{") else GraphFormat.PENMAN
    return Identified(path, kind, format)


def evident_kind(path: FilePath) -> Kind | None:
    """Return the kind that the start of a regular file shows beyond doubt, if there is one."""
    with suppress(InputError):
        if is_regular(path) and (found := _by_start(path)[0]):
            return found.kind
    return None


def require_sentences(path: FilePath) -> None:
    """Refuse a file whose start and ending agree on another kind. Alone, either may be chance."""
    by_ending = _by_ending(path)
    if by_ending and by_ending.kind is evident_kind(path):
        raise _wrong_kind(path, by_ending.kind, [Kind.SENTENCES])


def endings(*kinds: Kind) -> list[str]:
    """List the endings of these kinds."""
    return [ending for ending, content in _ENDINGS.items() if content.kind in kinds]


def output_content(path: FilePath, *offered: Kind) -> FileType:
    """Return what the ending asks for, by default the first kind offered; refuse any other kind.

    >>> output_content("out.amr.gz", Kind.GRAPHS).format
    <GraphFormat.PENMAN: 'penman'>
    """
    suffix = format_suffix(path)
    content = _ENDINGS.get(suffix)
    if content and content.kind in offered:
        return content
    if content is None or suffix == _ANY_TEXT:
        return FileType(offered[0])
    fitting = [
        each for each in _FILE_TYPES if each.kind in offered and each.format not in ONLY_READ
    ]
    usual = [(each.endings or ".json").split()[0] for each in fitting]
    cause = (
        f"the ending {suffix} is for {content.kind}, but this would hold {either(offered)}; "
        f"end the name in {either(usual)}"
    )
    if Kind.MODEL in offered and content.kind in (Kind.GRAMMAR, Kind.AUTOMATON):
        cause += ", and `dagmata export` makes such a file of it"
    raise InputError(cause, str(path))


def graph_format(name: str) -> GraphFormat:
    """Take a format by its name, or by an ending such as ``amr``."""
    content = _ENDINGS.get(f".{name}")
    return GraphFormat(str(content.format) if content and content.kind is Kind.GRAPHS else name)


def tree_format(start: str) -> TreeFormat:
    """Tell the notation of trees from their first line that is no comment."""
    return (
        TreeFormat.PENN if re.match(r"\(|$|(?:/~?\*|//|<\+)(?!\()", start) else TreeFormat.TIBURON
    )


def is_comment(text: str) -> bool:
    """Whether a line between items is a comment, or markup such as ``<S ID=1>``."""
    is_markup = text.startswith("<") and text.rstrip().endswith(">")
    return is_markup or text.startswith(("#", "%", ";", "*x*"))


def _by_ending(path: FilePath) -> FileType | None:
    suffix = format_suffix(path)
    return None if suffix == _ANY_TEXT else _ENDINGS.get(suffix)


def _by_start(path: FilePath) -> tuple[FileType | None, str]:
    """Return what the start shows, and its text. Read no further: a pipe's writer may wait."""
    path, preview = with_preview(path)
    start = ""
    # The reader will meet the same fault, and say so.
    with open_bytes(preview) as stream, suppress(InputError, OSError):
        if re.match(_MODEL_SIGNATURE, stream.peek(64)):
            return FileType(Kind.MODEL), ""
        for _, line in read_lines(path, lambda error: ""):
            text = line.strip()[:_CHARACTERS_TO_TELL]
            if not text:
                continue
            if is_comment(line.strip()):
                found = (
                    each for each in _FILE_TYPES if each.header and re.match(each.header, text)
                )
            else:
                start = f"{start}\n{text}".lstrip()
                found = (each for each in _FILE_TYPES if each.start and re.match(each.start, start))
            if (first := next(found, None)) or start.count("\n") + 1 == _LINES_TO_TELL:
                return first, start
    return None, start


def _wrong_kind(path: FilePath, kind: Kind, wanted: Iterable[Kind]) -> InputError:
    return InputError(
        f"this file holds {kind}, not {either(wanted)}; {_USES[kind]}", source_name(path)
    )
