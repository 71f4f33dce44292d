"""The arguments of the commands that read graphs, and answering a file graph by graph."""

from collections.abc import Callable, Iterable, Iterator
from itertools import tee
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from dagmata.cli.guard import Reads
from dagmata.cli.output import Report, progress
from dagmata.dags.graph import Graph
from dagmata.errors import InputError
from dagmata.formats.dependencies import LabelColumn
from dagmata.formats.files import source_name
from dagmata.formats.graphs import scan_graphs
from dagmata.formats.kinds import Kind, identify

Answer = TypeVar("Answer")
Item = Graph | InputError

_PANEL = "Reading graphs"

GraphsFile = Annotated[
    Path,
    typer.Argument(metavar="GRAPHS", help="A file of graphs, or - for standard input."),
    Reads(Kind.GRAPHS),
]
Format = Annotated[
    str | None,
    typer.Option(
        "--format",
        metavar="FORMAT",
        help="penman, mrp, conllu or sdp. By default the file's ending tells.",
        rich_help_panel=_PANEL,
    ),
]
GraphOrTreeFormat = Annotated[
    str | None,
    typer.Option(
        "--format",
        metavar="FORMAT",
        help="penman, mrp, conllu, sdp, penn or tiburon. By default the file's ending tells.",
        rich_help_panel=_PANEL,
    ),
]
Label = Annotated[
    LabelColumn | None,
    typer.Option(
        "--label",
        help="The column that labels nodes: by default upos in CoNLL-U, lemma in SDP.",
        rich_help_panel=_PANEL,
    ),
]
Properties = Annotated[
    bool,
    typer.Option(
        "--properties/--no-properties",
        help="Turn MRP's node properties into edges to constants.",
        rich_help_panel=_PANEL,
    ),
]
Ids = Annotated[
    list[str] | None,
    typer.Option(
        "--id", metavar="ID", help="Take only this graph. Repeatable.", rich_help_panel=_PANEL
    ),
]
PinTexts = Annotated[
    list[str] | None,
    typer.Option(
        "--pin", metavar="EDGE=STATE", help="Fix a state; edges count from 0. Repeatable."
    ),
]


def selected_graphs(
    path: Path,
    format: str | None,
    label: LabelColumn | None,
    properties: bool,
    ids: list[str] | None = None,
    pins: dict[int, str] | None = None,
) -> Iterator[Item]:
    """Yield the graphs asked for, and errors for malformed ones, missing ids and stray pins."""
    missing = dict.fromkeys(ids or ())
    last_pinned = max(pins or (), default=-1)
    for item in scan_graphs(path, format, label=label, properties=properties):
        if isinstance(item, InputError):
            yield item
        elif not ids or item.id in ids:
            missing.pop(item.id, None)
            if last_pinned < len(item.edges):
                yield item
            else:
                cause = f"graph {item.id} has no edge {last_pinned} to pin"
                yield InputError(cause, source_name(path))
    for graph_id in missing:
        yield InputError(f"no graph has the id {graph_id}", source_name(path))


def holds_trees(path: Path, format: str | None) -> bool:
    """Tell a file of trees from one of graphs, by the format given, its ending or its start."""
    return (
        path.is_file() and identify(path, Kind.GRAPHS, Kind.TREES, format=format).kind is Kind.TREES
    ) or format in ("penn", "tiburon")


def parse_pins(texts: list[str] | None) -> dict[int, str]:
    """Read ``--pin`` options.

    >>> parse_pins(["2=p'"])
    {2: "p'"}
    """
    pins: dict[int, str] = {}
    for text in texts or ():
        edge, _, state = map(str.strip, text.partition("="))
        if not (edge.isdecimal() and len(edge) < 20 and state):
            raise InputError(f"write a pin as an edge's number and a state, like 2=q, not {text!r}")
        if pins.setdefault(int(edge), state) != state:
            raise InputError(f"edge {edge} is pinned to two states")
    return pins


def answered(
    items: Iterable[Item], answer_all: Callable[[Iterable[Graph]], Iterator[Answer]], report: Report
) -> Iterator[tuple[Graph, Answer]]:
    """Pair each graph with its answer, reporting each error in its place, under a progress bar."""
    ahead, behind = tee(items)
    answers = answer_all(item for item in ahead if isinstance(item, Graph))
    with progress("Graphs") as advance:
        for graph in report.good_items(behind):
            yield graph, next(answers)
            advance(1)
