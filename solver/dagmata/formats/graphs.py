"""Files of graphs, in any format."""

import warnings
from collections.abc import Callable, Iterable, Iterator

from dagmata.core.errors import InputError, OnError, UnsupportedError, pass_on
from dagmata.dags.graph import Graph
from dagmata.dags.networks import as_graph
from dagmata.formats.dependencies import Edges, LabelColumn, scan_conllu, scan_sdp
from dagmata.formats.files import FilePath, StandIn, good_items, read_lines, source_name, write_text
from dagmata.formats.kinds import GraphFormat, Kind, graph_format, identify, output_content
from dagmata.formats.losses import Losses, UnwritableError
from dagmata.formats.mrp import scan_mrp
from dagmata.formats.penman import scan_penman
from dagmata.formats.umr import scan_umr

OnLoss = Callable[[str], object] | None
"""What takes one message for each kind of thing that a format cannot hold; else, a warning."""


def read_graphs(
    path: FilePath,
    format: GraphFormat | str | None = None,
    *,
    label: LabelColumn | str | None = None,
    edges: Edges | str | None = None,
    properties: bool = True,
    on_error: OnError = None,
) -> Iterator[Graph]:
    """Stream the graphs of a file, which may be gzipped, or of standard input (``-``).

    The file's ending tells the format, or else its start. ``label`` picks the column of CoNLL-U or
    SDP, ``edges`` CoNLL-U's ``basic`` or ``enhanced`` ones, and ``properties=False`` leaves out
    MRP's node properties. A malformed graph raises `InputError`, or is passed to ``on_error``,
    and then reading goes on.
    """
    items = scan_graphs(path, format, label=label, edges=edges, properties=properties)
    return good_items(items, on_error)


def scan_graphs(
    path: FilePath,
    format: GraphFormat | str | None = None,
    *,
    label: LabelColumn | str | None = None,
    edges: Edges | str | None = None,
    properties: bool = True,
) -> Iterator[Graph | InputError]:
    """Like `read_graphs`, but yield each malformed graph's error in its place."""
    column = LabelColumn(label) if label else None
    kind_of_edges = Edges(edges) if edges else None
    path, _, chosen = identify(path, Kind.GRAPHS, format=format)
    source = source_name(path)
    if column and chosen not in (GraphFormat.CONLLU, GraphFormat.SDP):
        raise InputError(f"{chosen} has no label column to choose", source)
    if kind_of_edges and chosen != GraphFormat.CONLLU:
        raise InputError(
            f"only conllu has basic and enhanced edges to choose, not {chosen}", source
        )
    # A lone quotation mark is a fault in every format, so it costs just the graph around it.
    stand_in = StandIn('"')
    lines = read_lines(path, stand_in)
    match chosen:
        case GraphFormat.CONLLU:
            items = scan_conllu(lines, source, column, kind_of_edges)
        case GraphFormat.SDP:
            items = scan_sdp(lines, source, column)
        case GraphFormat.MRP:
            items = scan_mrp(lines, source, properties)
        case GraphFormat.UMR:
            items = scan_umr(lines, source)
        case _:
            items = scan_penman(lines, source)
    try:
        for item in items:
            if isinstance(item, InputError):
                item = stand_in.cause_of(InputError(item.cause, source, item.line))
            yield item
    except InputError as error:
        if error.line is None:
            raise
        yield InputError(f"{error.cause}; reading stopped here", error.source, error.line)


def format_graph(
    graph: Graph, format: GraphFormat | str = GraphFormat.MRP, *, on_loss: OnLoss = None
) -> str:
    """Return a graph as one line of MRP, or as PENMAN, without a final line break.

    >>> print(format_graph(Graph(["fog"], id="g", names=["f"]), "penman"))
    # ::id g
    (f / fog)
    """
    losses = Losses()
    text = _formatter(graph_format(format), losses)(as_graph(graph), 1)
    _report(losses, on_loss)
    return text


def write_graphs(
    graphs: Iterable[Graph],
    path: FilePath,
    format: GraphFormat | str | None = None,
    *,
    on_loss: OnLoss = None,
    on_error: OnError = None,
) -> None:
    """Write graphs atomically, in the format of the file's ending, else as MRP.

    MRP holds all that a graph does. ``on_loss`` gets one message for each kind of thing that
    PENMAN cannot hold; without it they are warnings. A graph that cannot be written at all raises
    an error that is both `InputError` and `UnsupportedError`, or is passed to ``on_error``.
    """
    by_ending = output_content(path, Kind.GRAPHS).format
    chosen = graph_format(format or by_ending or GraphFormat.MRP)
    losses = Losses()
    formatted = _formatter(chosen, losses)
    end = "\n" if chosen is GraphFormat.MRP else "\n\n"

    def texts() -> Iterator[str]:
        position = 1
        for graph in graphs:
            try:
                yield formatted(as_graph(graph), position) + end
                position += 1
            except UnwritableError as error:
                pass_on(error, on_error)

    write_text(path, texts())
    _report(losses, on_loss)


def _formatter(format: GraphFormat, losses: Losses) -> Callable[[Graph, int], str]:
    """Return what writes a graph, given its position in the file."""
    if format is GraphFormat.MRP:
        from dagmata.formats.mrp_writer import format_mrp

        return format_mrp
    if format is GraphFormat.PENMAN:
        from dagmata.formats.penman_writer import format_penman

        return lambda graph, position: format_penman(graph, position, losses)
    raise UnsupportedError(f"{format} is read but not written; write mrp or penman")


def _report(losses: Losses, on_loss: OnLoss) -> None:
    for message in losses.messages():
        if on_loss is None:
            warnings.warn(message, stacklevel=3)
        else:
            on_loss(message)
