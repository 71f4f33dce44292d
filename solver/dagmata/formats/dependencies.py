"""Dependency graphs in columns: CoNLL-U with enhanced dependencies, and SDP."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

from dagmata.choices import Choice
from dagmata.dags.graph import Graph
from dagmata.dags.roles import Link, LinkedGraph, unfold
from dagmata.errors import InputError

Row = tuple[int, list[str]]


class LabelColumn(Choice):
    """The column that labels a word's node. SDP has one tag column, which both tag names mean."""

    FORM = "form"
    LEMMA = "lemma"
    UPOS = "upos"
    XPOS = "xpos"


def scan_conllu(
    lines: Iterable[tuple[int, str]], label: LabelColumn | None = None
) -> Iterator[Graph | InputError]:
    """Yield each sentence's graph, or the error in its place. Labels default to UPOS."""
    column = 1 + list(LabelColumn).index(label or LabelColumn.UPOS)
    return _scan(lines, r"#\s*sent_id\s*=\s*(.*\S)", lambda rows: _conllu_graph(rows, column))


def scan_sdp(
    lines: Iterable[tuple[int, str]], label: LabelColumn | None = None
) -> Iterator[Graph | InputError]:
    """Yield each sentence's graph, or the error in its place. Labels default to lemmas."""
    column = min(3, 1 + list(LabelColumn).index(label or LabelColumn.LEMMA))
    return _scan(lines, r"#\s*(\S+)\s*$", lambda rows: _sdp_graph(rows, column))


def _scan(
    lines: Iterable[tuple[int, str]], id_pattern: str, build: Callable[[list[Row]], LinkedGraph]
) -> Iterator[Graph | InputError]:
    position = 0
    graph_id = None
    for filled, block in groupby(lines, key=lambda numbered: bool(numbered[1].strip())):
        rows = []
        for number, line in block if filled else ():
            line = line.strip(" \t")
            if not line.startswith("#"):
                rows.append((number, [cell.strip(" ") for cell in line.split("\t")]))
            elif found := re.match(id_pattern, line):
                graph_id = found[1]
        if rows:
            position += 1
            try:
                yield unfold(build(rows), graph_id or str(position))
            except InputError as error:
                yield error
            graph_id = None


def _positions(rows: list[Row]) -> dict[str, int]:
    position: dict[str, int] = {}
    for node, (number, cells) in enumerate(rows):
        if not re.fullmatch(r"[0-9]+(\.[0-9]+)?", cells[0]) or cells[0] == "0":
            raise InputError(f"{cells[0][:40]!r} is not a word's number", line=number)
        if position.setdefault(cells[0], node) != node:
            cause = f"word {cells[0]} comes twice; is a blank line missing between sentences?"
            raise InputError(cause, line=number)
    return position


def _conllu_graph(rows: list[Row], column: int) -> LinkedGraph:
    for number, cells in rows:
        if len(cells) != 10:
            raise InputError(f"expected 10 columns between tabs, not {len(cells)}", line=number)
    words = [row for row in rows if not re.fullmatch("[0-9]+-[0-9]+", row[1][0])]
    position = _positions(words)
    enhanced = any(cells[8] != "_" for _, cells in words)
    links: list[Link] = []
    for node, (number, cells) in enumerate(words):
        if enhanced and cells[8] == "_":
            raise InputError("DEPS is empty here but filled for other words", line=number)
        for dependency in cells[8].split("|") if enhanced else [f"{cells[6]}:{cells[7]}"]:
            head, _, relation = dependency.partition(":")
            if not relation:
                raise InputError(f"{dependency[:40]!r} is not head:relation", line=number)
            if head in position:
                links.append((position[head], relation, node))
            elif head != "0":
                raise InputError(f"the head {head[:40]} is no word of this sentence", line=number)
    return LinkedGraph([cells[column] for _, cells in words], list(position), links)


def _sdp_graph(rows: list[Row], column: int) -> LinkedGraph:
    for number, cells in rows:
        if len(cells) < 6 or not {cells[4], cells[5]} <= {"+", "-"}:
            cause = "expected ID, FORM, LEMMA, POS, then + or - for TOP and PRED, between tabs"
            raise InputError(cause, line=number)
    names = list(_positions(rows))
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
    used = {word for word, (_, cells) in enumerate(rows) if cells[4] == "+"}
    used.update(word for head, _, dependent in arcs for word in (head, dependent))
    node = {word: index for index, word in enumerate(sorted(used))}
    return LinkedGraph(
        [rows[word][1][column] for word in node],
        [names[word] for word in node],
        [(node[head], role, node[dependent]) for head, role, dependent in arcs],
    )
