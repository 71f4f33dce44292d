"""Reading CoNLL-U and CoNLL-U Plus: a word a line, in columns."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import compress, repeat
from typing import Any, NamedTuple

from dagmata.core.errors import InputError
from dagmata.dags.attributes import ByNode
from dagmata.dags.graph import Graph
from dagmata.dags.roles import Link, LinkedGraph, unfold
from dagmata.formats.files import Passage
from dagmata.formats.graphs.metadata import COMMENT, Entry, collected
from dagmata.formats.graphs.options import Edges, LabelColumn, ReadOptions

_CONLLU = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_WORD_NUMBER = re.compile(r"[0-9]+(\.[0-9]+)?")
_USUAL_NUMBERS = frozenset(map(str, range(1, 200)))
_RANGE = re.compile("[0-9]+-[0-9]+")
_ROW = r"(?![ \t]*+#)[^\S\n]*+\S.*"
_LINES = re.compile(rf"^(?:[ \t]*+(#.*)|({_ROW}(?:\n{_ROW})*)|.*)", re.MULTILINE)
"""A comment, a run of rows, or a blank line."""


class WordTable(NamedTuple):
    """A sentence's comments, without their ``#``, and the passages that hold its rows."""

    comments: list[str]
    passages: list[Passage]
    columns: Sequence[str]
    id_line: int | None

    def rows(self) -> list[list[str]]:
        """Cut the rows into cells, without the spaces around these."""
        rows = []
        for _, text in self.passages:
            lines = text.split("\n")
            # Most tables have no space to take off, and one search shows that.
            flat = "\t".join(("", *lines, ""))
            if " \t" in flat or "\t " in flat or "\t\t" in flat:
                for line in lines:
                    rows.append([cell.strip(" ") for cell in line.strip(" \t").split("\t")])
            else:
                rows += map(str.split, lines, repeat("\t"))
        return rows

    def row_lines(self) -> list[int]:
        """Return the line of each row."""
        lines: list[int] = []
        for number, text in self.passages:
            lines += range(number, number + text.count("\n") + 1)
        return lines


def split_items(passages: Iterable[Passage]) -> Iterator[WordTable]:
    """Yield the sentences, each with the columns that were last declared."""
    comments: list[str] = []
    rows: list[Passage] = []
    columns: Sequence[str] = _CONLLU
    id_line = None
    for number, text in passages:
        for comment, run in _LINES.findall(text):
            if run:
                rows.append((number, run))
                number += run.count("\n")
            elif comment:
                key, _, value = comment[1:].partition("=")
                key, comment = key.strip(), comment[1:].strip()
                if key == "sent_id":
                    if id_line and not rows and comment not in comments:
                        yield WordTable(comments, [], columns, id_line)
                        comments = []
                    id_line = number
                if key == "global.columns":
                    columns = value.lower().split()
                else:
                    comments.append(comment)
            elif rows:
                yield WordTable(comments, rows, columns, id_line)
                comments, rows, id_line = [], [], None
            number += 1
    if rows or id_line:
        yield WordTable(comments, rows, columns, id_line)


def word_positions(names: Sequence[str], lines: Sequence[int]) -> dict[str, int]:
    """Map the numbers of words to their rows, and refuse one that is malformed or repeated."""
    position = dict(zip(names, range(len(names)), strict=True))
    if len(position) < len(names) or not _USUAL_NUMBERS.issuperset(names):
        seen = set()
        for name, line in zip(names, lines, strict=True):
            if name == "0" or not _WORD_NUMBER.fullmatch(name):
                raise InputError(f"{name[:40]!r} is not a word's number", line=line)
            if name in seen:
                cause = f"word {name} comes twice; is a blank line missing between sentences?"
                raise InputError(cause, line=line)
            seen.add(name)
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
    if not table.passages:
        raise InputError("no words follow this sentence's id", line=table.id_line)
    linked, tops, lines = _structure(table, options.label or LabelColumn.UPOS, options.edges)
    ids = _metadata([comment for comment in table.comments if comment[:7] == "sent_id"])
    return unfold(
        linked,
        ids.get("sent_id", "").rpartition("\n")[2] or str(position),
        tops=tops,
        source=options.source,
        line=table.passages[0][0],
        metadata=partial(_metadata, table.comments),
        framework="ud",
        attributes=partial(_attributes, table, linked.names),
        lines=partial(node_lines, lines, linked.links),
    )


def node_lines(lines: list[int], links: Sequence[Link]) -> list[int]:
    """Add to the lines of the words those of the roles, each of which is its dependent's."""
    return lines + [lines[dependent] for _, _, dependent in links]


def _metadata(comments: list[str]) -> dict[str, str]:
    return collected(map(_entry, filter(None, comments)))


def _entry(comment: str) -> Entry:
    key, equals, value = comment.partition("=")
    has_key = key and (equals or " " not in key)
    return (key.rstrip(), value.lstrip()) if has_key else (COMMENT, comment)


def _structure(
    table: WordTable, label: LabelColumn, edges: Edges | None
) -> tuple[LinkedGraph, list[int], list[int]]:
    """Return the words with their links, the tops, and the line of each word."""
    columns, first_line = table.columns, table.passages[0][0]
    rows, lines = table.rows(), table.row_lines()

    def column(name: str) -> int:
        if columns.count(name) != 1:
            raise InputError(f"global.columns must name {name.upper()} once", line=first_line)
        return columns.index(name)

    def keep(wanted: list[bool]) -> None:
        rows[:], lines[:] = compress(rows, wanted), compress(lines, wanted)

    if set(map(len, rows)) != {len(columns)}:
        size, line = next(
            x for x in zip(map(len, rows), lines, strict=True) if x[0] != len(columns)
        )
        cause = f"expected {len(columns)} columns between tabs, not {size}"
        if columns == _CONLLU and size > len(columns):
            cause += "; name other columns in a first line `# global.columns = ID FORM ...`"
        raise InputError(cause, line=line)
    ids, labels = column("id"), column(label)
    all_ids = "".join([cells[ids] for cells in rows])
    if "-" in all_ids:
        keep([not ("-" in cells[ids] and _RANGE.fullmatch(cells[ids])) for cells in rows])
    deps = [cells[at] for at in [column("deps")] for cells in rows] if "deps" in columns else []
    has_deps = deps.count("_") < len(deps)
    if edges is Edges.ENHANCED and not has_deps:
        raise InputError("the sentence has no enhanced edges: DEPS is empty", line=first_line)
    if has_deps and edges is not Edges.BASIC:
        arcs = [
            (head, relation, node)
            for node, cell in enumerate(deps)
            if cell != "_"
            for arc in cell.split("|")
            for head, _, relation in [arc.partition(":")]
        ]
    else:
        heads, relations = column("head"), column("deprel")
        if "." in all_ids:
            # An empty node belongs to the enhanced graph alone.
            keep([not ("." in cells[ids] and cells[heads] == "_") for cells in rows])
        arcs = [(cells[heads], cells[relations], node) for node, cells in enumerate(rows)]
    names = [cells[ids] for cells in rows]
    position = word_positions(names, lines)
    links: list[Link] = []
    tops = {}
    for head, relation, node in arcs:
        if not relation:
            raise InputError(f"{head[:40]!r} is not head:relation", line=lines[node])
        if head in position:
            links.append((position[head], relation, node))
        elif head == "0":
            tops[node] = True
        else:
            raise InputError(f"the head {head[:40]} is no word of this sentence", line=lines[node])
    return LinkedGraph([cells[labels] for cells in rows], names, links), list(tops), lines


def _attributes(table: WordTable, names: Sequence[str]) -> ByNode:
    """Give each word its columns, and the first word of a multiword token that token's too."""
    rows = [named_cells(table.columns, cells) for cells in table.rows()]
    by_name = {row["id"]: row for row in rows}
    for name, row in by_name.items():
        first = name.partition("-")[0]
        if first == name:
            del row["id"]
        elif first in by_name:
            by_name[first]["token"] = row
    return {node: by_name[name] for node, name in enumerate(names)}
