"""Files of graphs, in any format."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, islice

from dagmata.choices import Choice
from dagmata.dags.graph import Graph
from dagmata.dags.networks import as_graph
from dagmata.errors import InputError, OnError, UnsupportedError
from dagmata.formats.dependencies import LabelColumn, scan_conllu, scan_sdp
from dagmata.formats.files import (
    FilePath,
    StandIn,
    format_suffix,
    good_items,
    read_lines,
    source_name,
    write_text,
)
from dagmata.formats.mrp import mrp_record, scan_mrp


class GraphFormat(Choice):
    """The formats of graphs."""

    PENMAN = "penman"
    MRP = "mrp"
    CONLLU = "conllu"
    SDP = "sdp"


_SUFFIXES = {
    ".amr": GraphFormat.PENMAN,
    ".penman": GraphFormat.PENMAN,
    ".txt": GraphFormat.PENMAN,
    ".mrp": GraphFormat.MRP,
    ".jsonl": GraphFormat.MRP,
    ".conll": GraphFormat.CONLLU,
    ".conllu": GraphFormat.CONLLU,
    ".sdp": GraphFormat.SDP,
}
_OTHER_KINDS = {".dga", ".dot", ".mrg", ".png", ".ptb", ".rtg", ".svg", ".trees"}


def read_graphs(
    path: FilePath,
    format: GraphFormat | str | None = None,
    *,
    label: LabelColumn | str | None = None,
    properties: bool = True,
    on_error: OnError = None,
) -> Iterator[Graph]:
    """Stream the graphs of a file, which may be gzipped, or of standard input (``-``).

    The format comes from the file's ending; without one it is MRP if the text starts with ``{``,
    else PENMAN. ``label`` picks the column of CoNLL-U or SDP, and ``properties=False`` leaves out
    MRP's node properties. A malformed graph raises `InputError`, or is passed to ``on_error``,
    and then reading goes on.
    """
    return good_items(scan_graphs(path, format, label=label, properties=properties), on_error)


def scan_graphs(
    path: FilePath,
    format: GraphFormat | str | None = None,
    *,
    label: LabelColumn | str | None = None,
    properties: bool = True,
) -> Iterator[Graph | InputError]:
    """Like `read_graphs`, but yield each malformed graph's error in its place."""
    chosen = _named(format) if format else _SUFFIXES.get(format_suffix(path))
    column = LabelColumn(label) if label else None
    # A lone quotation mark is a fault in every format, so it costs just the graph around it.
    stand_in = StandIn('"')
    lines = read_lines(path, stand_in)
    if chosen is None:
        first = list(islice(dropwhile(lambda numbered: not numbered[1].strip(), lines), 1))
        is_json = first and first[0][1].lstrip().startswith("{")
        chosen = GraphFormat.MRP if is_json else GraphFormat.PENMAN
        lines = chain(first, lines)
    if chosen is GraphFormat.CONLLU:
        items = scan_conllu(lines, column)
    elif chosen is GraphFormat.SDP:
        items = scan_sdp(lines, column)
    elif column is not None:
        raise InputError(f"{chosen} has no label column to choose", source_name(path))
    elif chosen is GraphFormat.MRP:
        items = scan_mrp(lines, properties)
    else:
        from dagmata.formats.penman import scan_penman

        items = scan_penman(lines)
    try:
        for item in items:
            if isinstance(item, InputError):
                item = stand_in.cause_of(InputError(item.cause, source_name(path), item.line))
            yield item
    except InputError as error:
        if error.line is None:
            raise
        yield InputError(f"{error.cause}; reading stopped here", error.source, error.line)


def format_graph(graph: Graph, format: GraphFormat | str = GraphFormat.MRP) -> str:
    """Return a graph as one line of MRP, or as PENMAN, without a final line break.

    >>> print(format_graph(Graph(["a"], id="g")))
    {"id": "g", "nodes": [{"id": 0, "label": "a"}], "edges": []}
    """
    chosen = _named(format)
    if chosen is GraphFormat.MRP:
        return json.dumps(mrp_record(as_graph(graph)))
    if chosen is GraphFormat.PENMAN:
        from dagmata.formats.penman import format_penman

        return format_penman(as_graph(graph))
    raise UnsupportedError(f"{chosen} needs the sentence, which a graph lacks; write mrp or penman")


def write_graphs(
    graphs: Iterable[Graph], path: FilePath, format: GraphFormat | str | None = None
) -> None:
    """Write graphs atomically, in the format of the file's ending, else as MRP."""
    if not format and format_suffix(path) in _OTHER_KINDS:
        raise InputError("graphs are written as .mrp or .amr, not with this ending", str(path))
    chosen = _named(format or _SUFFIXES.get(format_suffix(path), GraphFormat.MRP))
    end = "\n" if chosen is GraphFormat.MRP else "\n\n"
    write_text(path, (format_graph(graph, chosen) + end for graph in graphs))


def _named(format: str) -> GraphFormat:
    """Take a format by its name, or by an ending such as ``amr``."""
    return _SUFFIXES.get(f".{format}") or GraphFormat(format)
