"""Reading CoNLL-U and CoNLL-U Plus: a word a line, in columns."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from dagmata.core.errors import InputError
from dagmata.dags.attributes import ByNode
from dagmata.dags.graph import Graph
from dagmata.dags.roles import Link, LinkedGraph, unfold
from dagmata.formats.graphs.metadata import COMMENT, Entry, collected
from dagmata.formats.graphs.options import Edges, LabelColumn, ReadOptions

WordRow = tuple[int, list[str]]

_CONLLU = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_WORD_NUMBER = re.compile(r"[0-9]+(\.[0-9]+)?")
_USUAL_NUMBERS = frozenset(map(str, range(1, 200)))
_RANGE = re.compile("[0-9]+-[0-9]+")


class WordTable(NamedTuple):
    """A sentence's lines. ``texts`` are the rows before they were cut into cells."""

    comments: list[str]
    rows: list[WordRow]
    texts: list[str]
    columns: Sequence[str]
    id_line: int | None


def split_items(lines: Iterable[tuple[int, str]]) -> Iterator[WordTable]:
    """Yield the sentences, each with the columns that were last declared."""
    comments: list[str] = []
    rows: list[WordRow] = []
    texts: list[str] = []
    columns: Sequence[str] = _CONLLU
    id_line = None
    for number, line in lines:
        line = line.strip(" \t")
        if not line or line.isspace():
            if rows:
                yield WordTable(comments, rows, texts, columns, id_line)
                comments, rows, texts, id_line = [], [], [], None
        elif line[0] == "#":
            key, _, value = line[1:].partition("=")
            if key.strip() == "global.columns":
                columns = value.lower().split()
                continue
            if key.strip() == "sent_id":
                if id_line and not rows and line[1:].strip() not in comments:
                    yield WordTable(comments, [], [], columns, id_line)
                    comments = []
                id_line = number
            comments.append(line[1:].strip())
        else:
            if " " in line:
                line = "\t".join([cell.strip(" ") for cell in line.split("\t")])
            rows.append((number, line.split("\t")))
            texts.append(line)
    if rows or id_line:
        yield WordTable(comments, rows, texts, columns, id_line)


def word_positions(rows: list[WordRow], column: int) -> dict[str, int]:
    """Map the numbers in a column to their rows, and refuse one that is malformed or repeated."""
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


def named_cells(columns: Sequence[str], cells: Sequence[str]) -> dict[str, Any]:
    """Name a row's cells, without the empty ones; a word itself may be an underscore."""
    return {
        column: cell
        for column, cell in zip(columns, cells, strict=False)
        if cell != "_" or column == "form"
    }


def read_item(table: WordTable, position: int, options: ReadOptions) -> Graph:
    """Return a sentence's graph. Labels default to UPOS."""
    comments, rows, texts, columns, id_line = table
    metadata = collected(map(_entry, filter(None, comments)))
    if not rows:
        raise InputError("no words follow this sentence's id", line=id_line)
    words, linked, tops = _structure(
        rows, columns, options.label or LabelColumn.UPOS, options.edges
    )
    lines = [number for number, _ in words]
    return unfold(
        linked,
        metadata.get("sent_id", "").rpartition("\n")[2] or str(position),
        tops=tops,
        metadata=metadata,
        framework="ud",
        # One string is far cheaper to keep, and to send to a worker, than its cells.
        attributes=partial(_attributes, "\n".join(texts), columns, linked.names),
        source=options.source,
        line=rows[0][0],
        lines=lines + [lines[dependent] for _, _, dependent in linked.links],
    )


def _entry(comment: str) -> Entry:
    key, equals, value = comment.partition("=")
    has_key = key and (equals or " " not in key)
    return (key.rstrip(), value.lstrip()) if has_key else (COMMENT, comment)


def _structure(
    rows: list[WordRow], columns: Sequence[str], label: LabelColumn, edges: Edges | None
) -> tuple[list[WordRow], LinkedGraph, list[int]]:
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
    position = word_positions(words, ids)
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


def _attributes(table: str, columns: Sequence[str], names: Sequence[str]) -> ByNode:
    """Give each word its columns, and the first word of a multiword token that token's too."""
    rows = [named_cells(columns, row.split("\t")) for row in table.split("\n")]
    by_name = {row["id"]: row for row in rows}
    for name, row in by_name.items():
        first = name.partition("-")[0]
        if first == name:
            del row["id"]
        elif first in by_name:
            by_name[first]["token"] = row
    return {node: by_name[name] for node, name in enumerate(names)}
