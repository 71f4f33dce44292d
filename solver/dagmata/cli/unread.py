"""Graphs that are cut out of their file but not yet read, so that workers can read them."""

from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import Any

from dagmata.core.errors import InputError
from dagmata.dags.graph import Graph
from dagmata.formats import graphs
from dagmata.formats.files import FilePath, StandIn, read_passages, source_name, with_preview
from dagmata.formats.graphs.options import ReadOptions

Unread = tuple[Any, Any, int]
"""The function that reads an item, the item, and its position in its file."""


def split_graphs(
    stand_ins: dict[str | None, StandIn], path: FilePath, format: str, **options: Any
) -> Iterator[Unread | InputError]:
    """Yield what `scan_graphs` would read. ``stand_ins`` gets what explains bad bytes."""
    path, preview = with_preview(path)
    # That refuses options which the format lacks.
    next(graphs.scan_graphs(preview, format, **options), None)
    del preview
    reader = import_module(f"{graphs.__name__}.{format}")
    read = partial(_read, reader.read_item, ReadOptions(source_name(path), **options))
    stand_in = stand_ins[source_name(path)] = StandIn('"')
    try:
        for position, item in enumerate(reader.split_items(read_passages(path, stand_in)), 1):
            yield read, item, position
    except InputError as error:
        if error.line is None:
            raise
        yield InputError(f"{error.cause}; reading stopped here", error.source, error.line)


def _read(read_item: Any, options: ReadOptions, item: object, position: int) -> Graph | InputError:
    try:
        graph: Graph = read_item(item, position, options)
    except InputError as error:
        return InputError(error.cause, options.source, error.line)
    return graph
