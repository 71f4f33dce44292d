"""Files of graphs, in any format.

Each `GraphFormat` is read by the module of its name. Its ``split_items(passages)`` cuts the
text into items, so that a bad one costs only itself, and ``read_item(item, position, options)``
returns a graph or raises `InputError` with the line. A format that is written too has a module
``NAME_writer``, with ``write_item(graph, position, losses)`` and the ``ITEM_END`` after each.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib import import_module
from itertools import count, repeat
from types import ModuleType
from typing import Any

from dagmata.core.errors import InputError, OnError, UnsupportedError, pass_on
from dagmata.core.text import either
from dagmata.dags.graph import Graph
from dagmata.dags.networks import as_graph
from dagmata.formats.files import (
    FilePath,
    StandIn,
    good_items,
    read_passages,
    source_name,
    write_text,
)
from dagmata.formats.graphs.losses import Losses, OnLoss, UnwritableError
from dagmata.formats.graphs.options import FORMATS_WITH, Edges, LabelColumn, ReadOptions
from dagmata.formats.kinds import (
    ONLY_READ,
    GraphFormat,
    Kind,
    graph_format,
    identify,
    output_content,
)

Unread = tuple[Callable[[Any, int], Graph | InputError], Any, int]
"""A function, and the item and the position in its file from which it makes a graph."""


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

    The file's start tells the format, or else its ending. ``label`` picks the column of CoNLL-U or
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
    # A lone quotation mark is a fault in every format, so it costs just the graph around it.
    stand_in = StandIn('"')
    for unread in split_graphs(path, stand_in, format, label, edges, properties):
        if isinstance(unread, InputError):
            yield unread
        else:
            read, item, position = unread
            graph = read(item, position)
            yield stand_in.cause_of(graph) if isinstance(graph, InputError) else graph


def split_graphs(
    path: FilePath,
    stand_in: StandIn,
    format: GraphFormat | str | None = None,
    label: LabelColumn | str | None = None,
    edges: Edges | str | None = None,
    properties: bool = True,
) -> Iterator[Unread | InputError]:
    """Cut a file into graphs that another process can read. An error ends the file."""
    source = source_name(path)
    options = ReadOptions(
        source, LabelColumn(label) if label else None, Edges(edges) if edges else None, properties
    )
    path, _, format = identify(path, Kind.GRAPHS, format=format)
    if label and format not in FORMATS_WITH["label"]:
        raise InputError(f"{format} has no label column to choose", source)
    if edges and format not in FORMATS_WITH["edges"]:
        raise InputError(f"only conllu has basic and enhanced edges, not {format}", source)
    reader = import_module(f"{__name__}.{format}")
    read = partial(_read, reader.read_item, options)
    try:
        yield from zip(repeat(read), reader.split_items(read_passages(path, stand_in)), count(1))
    except InputError as error:
        if error.line is None:
            raise
        yield InputError(f"{error.cause}; reading stopped here", error.source, error.line)


def _read(
    read_item: Callable[..., Graph], options: ReadOptions, item: object, position: int
) -> Graph | InputError:
    try:
        return read_item(item, position, options)
    except InputError as error:
        return InputError(error.cause, options.source, error.line)


def format_graph(
    graph: Graph, format: GraphFormat | str = GraphFormat.MRP, *, on_loss: OnLoss = None
) -> str:
    """Return a graph as one line of MRP, or as PENMAN, without a final line break.

    >>> print(format_graph(Graph(["fog"], id="g", names=["f"]), "penman"))
    # ::id g
    (f / fog)
    """
    losses = Losses()
    text: str = _writer(format).write_item(as_graph(graph), 1, losses)
    losses.report(on_loss)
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
    writer, losses = _writer(format or by_ending or GraphFormat.MRP), Losses()

    def texts() -> Iterator[str]:
        position = 1
        for graph in graphs:
            try:
                yield writer.write_item(as_graph(graph), position, losses) + writer.ITEM_END
                position += 1
            except UnwritableError as error:
                pass_on(error, on_error)

    write_text(path, texts())
    losses.report(on_loss)


def _writer(name: str) -> ModuleType:
    format = graph_format(name)
    if format in ONLY_READ:
        written = either(sorted(set(GraphFormat).difference(ONLY_READ)))
        raise UnsupportedError(f"{format} is read but not written; write {written}")
    return import_module(f"{__name__}.{format}_writer")
