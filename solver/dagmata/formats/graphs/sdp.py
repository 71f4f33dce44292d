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

split_items = conllu.split_items


def read_item(table: conllu.WordTable, position: int, options: ReadOptions) -> Graph:
    """Return the graph of the words that are tops or have arcs. Labels default to lemmas."""
    rows = table.rows
    if not rows:
        raise InputError("no words follow this sentence's id", line=table.id_line)
    for number, cells in rows:
        if len(cells) < 6 or not {cells[4], cells[5]} <= {"+", "-"}:
            cause = "expected ID, FORM, LEMMA, POS, then + or - for TOP and PRED, between tabs"
            raise InputError(cause, line=number)
    names = list(conllu.word_positions(rows, 0))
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
    tops = [word for word, (_, cells) in enumerate(rows) if cells[4] == "+"]
    used = {*tops, *(word for head, _, dependent in arcs for word in (head, dependent))}
    node = {word: index for index, word in enumerate(sorted(used))}
    words = [rows[word][1][:first_argument] for word in node]
    ids = [("id", text) for text in table.comments if len(text.split()) == 1]
    remarks = [text for text in table.comments if len(text.split()) > 1 and text[:6] != "SDP 20"]
    metadata = collected([*ids[-1:], *((COMMENT, text) for text in remarks)])
    metadata["text"] = " ".join([cells[1] for _, cells in rows])
    if others := [" ".join(cells[:4]) for word, (_, cells) in enumerate(rows) if word not in node]:
        metadata["unattached"] = " | ".join(others)
    label = _COLUMNS.index(
        "xpos" if options.label is LabelColumn.UPOS else options.label or "lemma"
    )
    linked = LinkedGraph(
        [cells[label] for cells in words],
        [names[word] for word in node],
        [(node[head], role, node[dependent]) for head, role, dependent in arcs],
    )
    return unfold(
        linked,
        metadata.get("id", str(position)),
        tops=[node[word] for word in tops],
        metadata=metadata,
        framework="sdp",
        attributes=partial(_attributes, words),
        source=options.source,
        line=rows[0][0],
        lines=[rows[word][0] for word in (*node, *(dependent for _, _, dependent in arcs))],
    )


def _attributes(words: list[list[str]]) -> ByNode:
    columns = _COLUMNS[1:4] + _COLUMNS[6:]
    return dict(enumerate(conllu.named_cells(columns, cells[1:4] + cells[6:]) for cells in words))
