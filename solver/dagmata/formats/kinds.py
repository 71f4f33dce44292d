"""What a file holds, told by how it starts and by its ending."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import StrEnum
from itertools import islice
from typing import NamedTuple

from dagmata.core.choices import Choice
from dagmata.core.errors import InputError
from dagmata.formats.files import (
    FilePath,
    format_suffix,
    open_bytes,
    previewing,
    read_lines,
    rereadable,
    source_name,
)


class Kind(StrEnum):
    """The things that a file can hold, as messages call them."""

    AUTOMATON = "a DAG automaton"
    GRAPHS = "graphs"
    TREES = "trees"
    GRAMMAR = "a tree grammar"
    MODEL = "a model"
    SENTENCES = "sentences"
    CERTIFICATE = "a certificate"
    FORMULA = "a formula"
    PICTURE = "a picture"


class GraphFormat(Choice):
    """The formats of graphs."""

    PENMAN = "penman"
    MRP = "mrp"
    CONLLU = "conllu"
    SDP = "sdp"
    UMR = "umr"


class TreeFormat(Choice):
    """``(A b c)`` or ``A(b c)``."""

    PENN = "penn"
    TIBURON = "tiburon"


class Content(NamedTuple):
    """A kind and, where it has several, a format."""

    kind: Kind
    format: str | None = None


class Identified(NamedTuple):
    """A file with what it holds. Read from this ``path``: it has kept the start of a pipe."""

    path: FilePath
    kind: Kind
    format: str | None


_PENMAN, _MRP, _CONLLU, _SDP, _UMR = (Content(Kind.GRAPHS, format) for format in GraphFormat)
_PENN, _TIBURON = (Content(Kind.TREES, format) for format in TreeFormat)

_ENDINGS = {
    ending: content
    for endings, content in {
        ".dga": Content(Kind.AUTOMATON),
        ".amr .penman .txt": _PENMAN,
        ".mrp .jsonl": _MRP,
        ".conllu .conll .conllup": _CONLLU,
        ".sdp": _SDP,
        ".umr": _UMR,
        ".mrg .ptb": _PENN,
        ".trees": _TIBURON,
        ".rtg": Content(Kind.GRAMMAR),
        ".model .npz": Content(Kind.MODEL),
        ".cnf .dimacs": Content(Kind.FORMULA, "dimacs"),
        ".drat": Content(Kind.FORMULA, "dimacs"),
        ".smt2 .smt": Content(Kind.FORMULA, "smtlib"),
        ".dot .gv": Content(Kind.PICTURE, "dot"),
        ".svg": Content(Kind.PICTURE, "svg"),
        ".png": Content(Kind.PICTURE, "png"),
        ".pdf": Content(Kind.PICTURE, "pdf"),
    }.items()
    for ending in endings.split()
}
_ANY_TEXT = ".txt"

_SIGNATURES = {
    rb"(?s)PK\x03\x04.{26}\w+\.npy": Content(Kind.MODEL),
    rb"\x89PNG|%PDF-": Content(Kind.PICTURE),
}
_HEADERS = {
    r"#\s*global\.columns\s*=": _CONLLU,
    r"#SDP 20": _SDP,
    r"#\s*(?:meta-info\s*::|:: snt\d|sentence level graph)": _UMR,
    r"<svg\b": Content(Kind.PICTURE),
}
# The first match counts. A pattern is for what no other kind's well-formed file starts with.
_STARTS = {
    r"roots\s*:\s*\w+\s*(?:#|$)|class\s+\S+\s*:\s*[\[<]": Content(Kind.AUTOMATON),
    r"(?:[^\s:]++\s*:\s*)?(?:\{(?:[^{}]++|\{[^{}]*+\})*+\}|\([^()]*+\))\s*-[\[<]": Content(
        Kind.AUTOMATON
    ),
    r'\{\s*"(?:format"\s*:\s*"dagmata-certificate|claims"\s*:\s*\[)': Content(Kind.CERTIFICATE),
    r'\{(?s:.*?)"nodes"\s*:\s*\[\s*\{': _MRP,
    r"\((?:set-logic|set-info|set-option|declare-const|declare-fun) ": Content(Kind.FORMULA),
    r"p cnf \d|c [^(\n]*+\nc .*+\n[cp] ": Content(Kind.FORMULA),
    r"digraph\s[^{\n]*+\{": Content(Kind.PICTURE),
    r"\(\s*[^\s()/]++(?:\s*/\s*[^\s()]++\s+:[^\s()]|\s+/\s+[^\s()]++\s*\))": _PENMAN,
    r"\(\s*+[^\s()/]*+\s*+\((?!\s*[^\s()]++\s+/\s+[^\s()])": _PENN,
    r"\d++(?:\t[^\t\n]*+){5}": _CONLLU,
    r"[^\s({]++[^\S\n]*+(?:%.*+)?\n[^\s({]+?\s*->": Content(Kind.GRAMMAR),
    r"(?!.*(?:->| / ))[^\s(){}:]++\(.*\)\s*(?:[#%].*)?$": _TIBURON,
}
_LINES_TO_TELL = 3
_CHARACTERS_TO_TELL = 10_000

_USES = {
    Kind.AUTOMATON: "it is for `dagmata recognize`, `weigh`, `prove` and the like",
    Kind.GRAPHS: "`dagmata stats` describes them, and `dagmata induce` makes an automaton of them",
    Kind.TREES: "`dagmata stats` describes them, and `dagmata train` makes a model of them",
    Kind.GRAMMAR: "it is for `dagmata score`, `derive` and `em`, "
    "and `dagmata export -o A.dga` makes an automaton of it",
    Kind.MODEL: "it is for `dagmata parse`, `score` and `inspect`, "
    "and `dagmata export` makes a grammar or an automaton of it",
    Kind.CERTIFICATE: "`dagmata verify A.dga CERTIFICATE` checks it",
    Kind.FORMULA: "give SMT-LIB to an SMT solver, and DIMACS to a SAT solver",
    Kind.PICTURE: "dagmata only writes those",
}


def identify(path: FilePath, *wanted: Kind, format: str | None = None) -> Identified:
    """Tell which of the wanted kinds a file holds, and in what format; refuse any other kind.

    The start of the file tells the kind, or else its ending, or else it is the first one wanted.
    A ``format`` of graphs or trees overrides all that. Nothing of a pipe is lost.
    """
    if format:
        return Identified(path, *_named(format, wanted))
    path = rereadable(path)
    with previewing(path):
        try:
            by_start, start = _preview(path)
        except InputError:
            # The reader will meet the same fault, and say so.
            by_start, start = Content(wanted[0]), ""
    by_ending = _by_ending(path)
    kind = (by_start or by_ending or Content(wanted[0])).kind
    if kind not in wanted:
        raise _wrong_kind(path, kind, wanted)
    if kind is Kind.TREES:
        return Identified(path, kind, _PENN.format if by_ending == _PENN else tree_format(start))
    if kind is Kind.GRAPHS:
        guess = _MRP if start.startswith("{") else _PENMAN
        # UMR is PENMAN with more blocks, and is often named like it.
        clues = (by_start, by_ending) if by_start == _UMR else (by_ending, by_start)
        format = next(c.format for c in (*clues, guess) if c and c.kind is kind and c.format)
    return Identified(path, kind, format)


def evident_kind(path: FilePath) -> Kind | None:
    """Return the kind that the start of a regular file shows beyond doubt, if there is one."""
    with suppress(InputError):
        if rereadable(path) is path and (content := _preview(path)[0]):
            return content.kind
    return None


def require_sentences(path: FilePath) -> None:
    """Refuse a file whose start and ending agree on another kind. Alone, either may be chance."""
    by_ending = _by_ending(path)
    if by_ending and by_ending.kind is evident_kind(path):
        raise _wrong_kind(path, by_ending.kind, [Kind.SENTENCES])


def endings(*kinds: Kind) -> list[str]:
    """List the endings of these kinds."""
    return [ending for ending, content in _ENDINGS.items() if content.kind in kinds]


def output_content(path: FilePath, *offered: Kind) -> Content:
    """Return what the ending asks for, by default the first kind offered; refuse any other kind.

    >>> output_content("out.amr.gz", Kind.GRAPHS).format
    <GraphFormat.PENMAN: 'penman'>
    """
    suffix = format_suffix(path)
    content = _ENDINGS.get(suffix)
    if content and content.kind in offered:
        return content
    if content is None or suffix == _ANY_TEXT:
        return Content(offered[0])
    fitting = {c: e for e, c in reversed(_ENDINGS.items()) if c.kind in offered}
    usual = [e for c, e in reversed(fitting.items()) if c not in (_CONLLU, _SDP, _UMR)]
    is_export = Kind.MODEL in offered and content.kind in (Kind.GRAMMAR, Kind.AUTOMATON)
    raise InputError(
        f"the ending {suffix} is for {content.kind}, but this would hold {_either(offered)}; "
        f"end the name in {_either(usual or ['.json'])}"
        + ", and `dagmata export` makes such a file of it"
        * is_export,
        str(path),
    )


def graph_format(name: str) -> GraphFormat:
    """Take a format by its name, or by an ending such as ``amr``."""
    content = _ENDINGS.get(f".{name}")
    return GraphFormat(str(content.format) if content and content.kind is Kind.GRAPHS else name)


def tree_format(start: str) -> TreeFormat:
    """Tell the notation of trees from their first line that is no comment."""
    return TreeFormat.PENN if start[:1] in "(" else TreeFormat.TIBURON


def is_comment(text: str) -> bool:
    """Whether a line between items is a comment, or markup such as ``<S ID=1>``."""
    is_markup = text.startswith("<") and text.rstrip().endswith(">")
    return is_markup or text.startswith(("#", "%", ";", "*x*"))


def _named(format: str, wanted: tuple[Kind, ...]) -> Content:
    if Kind.TREES in wanted and (Kind.GRAPHS not in wanted or format in list(TreeFormat)):
        return Content(Kind.TREES, TreeFormat(format))
    return Content(Kind.GRAPHS, graph_format(format))


def _by_ending(path: FilePath) -> Content | None:
    suffix = format_suffix(path)
    return None if suffix == _ANY_TEXT else _ENDINGS.get(suffix)


def _preview(path: FilePath) -> tuple[Content | None, str]:
    """Return what the start shows, and its text. Read no further: a pipe's writer may wait."""
    with open_bytes(path) as stream:
        first_bytes = stream.peek(64)
    for signature, content in _SIGNATURES.items():
        if re.match(signature, first_bytes):
            return content, ""
    start = ""
    with suppress(InputError):
        for text in islice(_telling_lines(path), _LINES_TO_TELL):
            if header := _match(_HEADERS, text):
                return header, start
            start = f"{start}\n{text}".lstrip()
            if found := _match(_STARTS, start):
                return found, start
    return None, start


def _telling_lines(path: FilePath) -> Iterator[str]:
    for _, line in read_lines(path, lambda error: ""):
        text = line.strip()
        if text and (not is_comment(text) or _match(_HEADERS, text)):
            yield text[:_CHARACTERS_TO_TELL]


def _match(patterns: dict[str, Content], text: str) -> Content | None:
    return next((content for pattern, content in patterns.items() if re.match(pattern, text)), None)


def _wrong_kind(path: FilePath, kind: Kind, wanted: Iterable[Kind]) -> InputError:
    return InputError(
        f"this file holds {kind}, not {_either(wanted)}; {_USES[kind]}", source_name(path)
    )


def _either(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} or {last}" if others else last
