"""Dependency graphs in columns: CoNLL-U, CoNLL-U Plus and SDP."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from dagmata.core.choices import Choice
from dagmata.core.errors import InputError
from dagmata.dags.attributes import ByNode, SparseAttributes
from dagmata.dags.graph import Graph
from dagmata.dags.roles import Link, LinkedGraph, unfold
from dagmata.formats.metadata import COMMENT, Entry, collected

Row = tuple[int, list[str]]

_CONLLU = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_SDP = ("id", "form", "lemma", "xpos", "top", "pred", "frame")
_WORD_NUMBER = re.compile(r"[0-9]+(\.[0-9]+)?")
_USUAL_NUMBERS = frozenset(map(str, range(1, 200)))
_RANGE = re.compile("[0-9]+-[0-9]+")


class LabelColumn(Choice):
    """The column that labels a word's node. SDP has one tag column, which both tag names mean."""

    FORM = "form"
    LEMMA = "lemma"
    UPOS = "upos"
    XPOS = "xpos"


class Edges(Choice):
    """Which edges of CoNLL-U to read: those of HEAD and DEPREL, or those of DEPS."""

    BASIC = "basic"
    ENHANCED = "enhanced"


class _Sentence(NamedTuple):
    comments: list[str]
    rows: list[Row]
    texts: list[str]


def _sentences(lines: Iterable[tuple[int, str]]) -> Iterator[_Sentence]:
    comments, rows, texts = sentence = _Sentence([], [], [])
    for number, line in lines:
        line = line.strip(" \t")
        if not line or line.isspace():
            if rows:
                yield sentence
                comments, rows, texts = sentence = _Sentence([], [], [])
        elif line[0] == "#":
            comments.append(line[1:].strip())
        else:
            if " " in line:
                line = "\t".join([cell.strip(" ") for cell in line.split("\t")])
            rows.append((number, line.split("\t")))
            texts.append(line)
    if rows:
        yield sentence


def _positions(rows: list[Row], column: int) -> dict[str, int]:
    position = {cells[column]: node for node, (_, cells) in enumerate(rows)}
    if len(position) == len(rows) and _USUAL_NUMBERS.issuperset(position):
        return position
    position.clear()
    for node, (number, cells) in enumerate(rows):
        name = cells[column]
        if name == "0" or not _WORD_NUMBER.fullmatch(name):
            raise InputError(f"{name[:40]!r} is not a word's number", line=number)
        if position.setdefault(name, node) != node:
            cause = f"word {name} comes twice; is a blank line missing between sentences?"
            raise InputError(cause, line=number)
    return position


def _filled(columns: Sequence[str], cells: Sequence[str]) -> dict[str, Any]:
    """Name a row's cells, without the empty ones; a word itself may be an underscore."""
    return {
        column: cell
        for column, cell in zip(columns, cells, strict=False)
        if cell != "_" or column == "form"
    }


def _word_graph(words: list[Row], linked: LinkedGraph, graph_id: str, **details: Any) -> Graph:
    lines = [number for number, _ in words]
    lines += [lines[dependent] for _, _, dependent in linked.links]
    return unfold(linked, graph_id, lines=lines, **details)


def scan_conllu(
    lines: Iterable[tuple[int, str]],
    source: str | None = None,
    label: LabelColumn | None = None,
    edges: Edges | None = None,
) -> Iterator[Graph | InputError]:
    """Yield each sentence's graph, or the error in its place. Labels default to UPOS."""
    columns: Sequence[str] = _CONLLU
    for position, (comments, rows, texts) in enumerate(_sentences(lines), 1):
        entries: list[Entry] = []
        for comment in filter(None, comments):
            key, equals, value = comment.partition("=")
            if key.strip() == "global.columns":
                columns = value.lower().split()
            elif key and (equals or " " not in key):
                entries.append((key.rstrip(), value.lstrip()))
            else:
                entries.append((COMMENT, comment))
        metadata = collected(entries)
        graph_id = metadata.get("sent_id", "").rpartition("\n")[2] or str(position)
        try:
            words, linked, tops = _conllu_graph(rows, columns, label or LabelColumn.UPOS, edges)
        except InputError as error:
            yield error
            continue
        # One string is far cheaper to keep, and to send to a worker, than its cells.
        attributes = partial(_conllu_attributes, "\n".join(texts), columns, linked.names)
        yield _word_graph(
            words,
            linked,
            graph_id,
            tops=tops,
            metadata=metadata,
            framework="ud",
            attributes=SparseAttributes(len(words) + len(linked.links), attributes),
            source=source,
            line=rows[0][0],
        )


def _conllu_graph(
    rows: list[Row], columns: Sequence[str], label: LabelColumn, edges: Edges | None
) -> tuple[list[Row], LinkedGraph, list[int]]:
    def column(name: str) -> int:
        if columns.count(name) != 1:
            raise InputError(f"global.columns must name {name.upper()} once", line=rows[0][0])
        return columns.index(name)

    for number, cells in rows:
        if len(cells) != len(columns):
            cause = f"expected {len(columns)} columns between tabs, not {len(cells)}"
            if columns is _CONLLU and len(cells) > len(columns):
                cause += "; name other columns in a first line `# global.columns = ID FORM ...`"
            raise InputError(cause, line=number)
    ids, labels = column("id"), column(label)
    words = [row for row in rows if not ("-" in row[1][ids] and _RANGE.fullmatch(row[1][ids]))]
    deps = column("deps") if "deps" in columns else None
    has_deps = deps is not None and any(cells[deps] != "_" for _, cells in words)
    if edges is Edges.ENHANCED and not has_deps:
        raise InputError("the sentence has no enhanced edges: DEPS is empty", line=rows[0][0])
    if deps is not None and has_deps and edges is not Edges.BASIC:
        arcs = [
            (node, arc.partition(":"))
            for node, (_, cells) in enumerate(words)
            if cells[deps] != "_"
            for arc in cells[deps].split("|")
        ]
    else:
        heads, relations = column("head"), column("deprel")
        # An empty node belongs to the enhanced graph alone.
        words = [row for row in words if not ("." in row[1][ids] and row[1][heads] == "_")]
        arcs = [(n, (cells[heads], ":", cells[relations])) for n, (_, cells) in enumerate(words)]
    position = _positions(words, ids)
    links: list[Link] = []
    tops = {}
    for node, (head, _, relation) in arcs:
        if not relation:
            raise InputError(f"{head[:40]!r} is not head:relation", line=words[node][0])
        if head in position:
            links.append((position[head], relation, node))
        elif head == "0":
            tops[node] = True
        else:
            cause = f"the head {head[:40]} is no word of this sentence"
            raise InputError(cause, line=words[node][0])
    linked = LinkedGraph([cells[labels] for _, cells in words], list(position), links)
    return words, linked, list(tops)


def _conllu_attributes(table: str, columns: Sequence[str], names: Sequence[str]) -> ByNode:
    """Give each word its columns, and the first word of a multiword token that token's too."""
    rows = [_filled(columns, row.split("\t")) for row in table.split("\n")]
    by_name = {row["id"]: row for row in rows}
    for name, row in by_name.items():
        first = name.partition("-")[0]
        if first == name:
            del row["id"]
        elif first in by_name:
            by_name[first]["token"] = row
    return {node: by_name[name] for node, name in enumerate(names)}


def scan_sdp(
    lines: Iterable[tuple[int, str]], source: str | None = None, label: LabelColumn | None = None
) -> Iterator[Graph | InputError]:
    """Yield each sentence's graph, or the error in its place. Labels default to lemmas."""
    column = _SDP.index("xpos" if label is LabelColumn.UPOS else label or "lemma")
    for position, sentence in enumerate(_sentences(lines), 1):
        try:
            yield _sdp_graph(sentence, column, position, source)
        except InputError as error:
            yield error


def _sdp_graph(sentence: _Sentence, column: int, position: int, source: str | None) -> Graph:
    comments, rows, _ = sentence
    for number, cells in rows:
        if len(cells) < 6 or not {cells[4], cells[5]} <= {"+", "-"}:
            cause = "expected ID, FORM, LEMMA, POS, then + or - for TOP and PRED, between tabs"
            raise InputError(cause, line=number)
    names = list(_positions(rows, 0))
    predicates = [word for word, (_, cells) in enumerate(rows) if cells[5] == "+"]
    # The 2015 format has a FRAME column that the 2014 format lacks.
    first_argument = 6 if len(rows[0][1]) == 6 + len(predicates) else 7
    arcs = []
    for word, (number, cells) in enumerate(rows):
        if len(cells) != first_argument + len(predicates):
            cause = f"{len(cells)} columns do not fit a sentence of {len(predicates)} predicate(s)"
            raise InputError(cause, line=number)
        arguments = zip(predicates, cells[first_argument:], strict=True)
        arcs += [(head, role, word) for head, role in arguments if role != "_"]
    # A word that is no top and has no arc is not part of the graph.
    tops = [word for word, (_, cells) in enumerate(rows) if cells[4] == "+"]
    used = {*tops, *(word for head, _, dependent in arcs for word in (head, dependent))}
    node = {word: index for index, word in enumerate(sorted(used))}
    words = [rows[word] for word in node]
    remarks = [text for text in comments if len(text.split()) > 1 and not text.startswith("SDP 20")]
    ids = [("id", text) for text in comments if len(text.split()) == 1]
    metadata = collected([*ids[-1:], *((COMMENT, text) for text in remarks)])
    metadata["text"] = " ".join([cells[1] for _, cells in rows])
    if others := [" ".join(cells[:4]) for word, (_, cells) in enumerate(rows) if word not in node]:
        metadata["unattached"] = " | ".join(others)
    attributes = partial(_sdp_attributes, [cells[:first_argument] for _, cells in words])
    linked = LinkedGraph(
        [cells[column] for _, cells in words],
        [names[word] for word in node],
        [(node[head], role, node[dependent]) for head, role, dependent in arcs],
    )
    return _word_graph(
        words,
        linked,
        metadata.get("id", str(position)),
        tops=[node[word] for word in tops],
        metadata=metadata,
        framework="sdp",
        attributes=SparseAttributes(len(words) + len(arcs), attributes),
        source=source,
        line=rows[0][0],
    )


def _sdp_attributes(words: list[list[str]]) -> ByNode:
    columns = _SDP[1:4] + _SDP[6:]
    return {node: _filled(columns, cells[1:4] + cells[6:]) for node, cells in enumerate(words)}
