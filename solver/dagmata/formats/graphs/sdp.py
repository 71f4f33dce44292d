"""Reading the semantic dependency graphs of SemEval 2014 and 2015, laid out like CoNLL-U."""

from functools import partial

from dagmata.core.errors import InputError
from dagmata.dags.attributes import ByNode
from dagmata.dags.graph import Graph
from dagmata.dags.roles import LinkedGraph, unfold
from dagmata.formats.graphs import conllu
from dagmata.formats.graphs.metadata import COMMENT, collected
from dagmata.formats.graphs.options import LabelColumn, ReadOptions

_COLUMNS = ("id", "form", "lemma", "xpos", "top", "pred", "frame")
_SIGNS = ("+", "-")

split_items = conllu.split_items


def read_item(table: conllu.WordTable, position: int, options: ReadOptions) -> Graph:
    """Return the graph of the words that are tops or have arcs. Labels default to lemmas."""
    if not table.passages:
        raise InputError("no words follow this sentence's id", line=table.id_line)
    rows, lines = table.rows(), table.row_lines()
    for cells, line in zip(rows, lines, strict=True):
        if len(cells) < 6 or cells[4] not in _SIGNS or cells[5] not in _SIGNS:
            cause = "expected ID, FORM, LEMMA, POS, then + or - for TOP and PRED, between tabs"
            raise InputError(cause, line=line)
    names = list(conllu.word_positions([cells[0] for cells in rows], lines))
    predicates = [word for word, cells in enumerate(rows) if cells[5] == "+"]
    # The 2015 format has a FRAME column that the 2014 format lacks.
    first_argument = 6 if len(rows[0]) == 6 + len(predicates) else 7
    arcs = []
    for word, cells in enumerate(rows):
        if len(cells) != first_argument + len(predicates):
            cause = f"{len(cells)} columns do not fit a sentence of {len(predicates)} predicate(s)"
            raise InputError(cause, line=lines[word])
        for place, role in enumerate(cells[first_argument:]):
            if role != "_":
                arcs.append((predicates[place], role, word))
    tops = [word for word, cells in enumerate(rows) if cells[4] == "+"]
    words = sorted({*tops, *[arc[0] for arc in arcs], *[arc[2] for arc in arcs]})
    node = {word: index for index, word in enumerate(words)}
    label = _COLUMNS.index(
        "xpos" if options.label is LabelColumn.UPOS else options.label or "lemma"
    )
    linked = LinkedGraph(
        [rows[word][label] for word in words],
        [names[word] for word in words],
        [(node[head], role, node[dependent]) for head, role, dependent in arcs],
    )
    return unfold(
        linked,
        _id(table) or str(position),
        tops=[node[word] for word in tops],
        source=options.source,
        line=lines[0],
        metadata=partial(_metadata, table, words),
        framework="sdp",
        attributes=partial(_attributes, table, words, first_argument),
        lines=partial(conllu.node_lines, [lines[word] for word in words], linked.links),
    )


def _id(table: conllu.WordTable) -> str | None:
    return next((text for text in reversed(table.comments) if len(text.split()) == 1), None)


def _metadata(table: conllu.WordTable, words: list[int]) -> dict[str, str]:
    entries = [("id", name)] if (name := _id(table)) else []
    remarks = [text for text in table.comments if len(text.split()) > 1 and text[:6] != "SDP 20"]
    metadata = collected(entries + [(COMMENT, text) for text in remarks])
    rows, used = table.rows(), set(words)
    metadata["text"] = " ".join([cells[1] for cells in rows])
    if others := [" ".join(cells[:4]) for word, cells in enumerate(rows) if word not in used]:
        metadata["unattached"] = " | ".join(others)
    return metadata


def _attributes(table: conllu.WordTable, words: list[int], first_argument: int) -> ByNode:
    columns, rows = _COLUMNS[1:4] + _COLUMNS[6:], table.rows()
    return {
        node: conllu.named_cells(columns, rows[word][1:4] + rows[word][6:first_argument])
        for node, word in enumerate(words)
    }
