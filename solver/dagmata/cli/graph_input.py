"""The arguments of the commands that read graphs, and answering a file graph by graph."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import tee
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from dagmata.cli.guard import Reads
from dagmata.cli.options import RootMode
from dagmata.cli.output import Report, tracked
from dagmata.core.errors import InputError
from dagmata.dags.graph import Graph
from dagmata.formats.files import FilePath, source_name
from dagmata.formats.graphs import scan_graphs
from dagmata.formats.graphs.options import Edges, LabelColumn
from dagmata.formats.kinds import GraphFormat, Kind, TreeFormat
from dagmata.trees.tree import Tree

Answer = TypeVar("Answer")
Item = Graph | InputError


GraphsFile = Annotated[
    Path,
    typer.Argument(metavar="GRAPHS", help="A file of graphs, or - for standard input."),
    Reads(Kind.GRAPHS),
]
AllowCycles = Annotated[
    bool, typer.Option("--allow-cycles", help="Let graphs with cycles have runs too.")
]
_PIN = typer.Option(metavar="EDGE=STATE", help="Fix a state; edges count from 0. Repeatable.")


def _option(flag: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(flag, metavar=metavar, help=help, rich_help_panel="Reading graphs")


def _format_option(formats: Iterable[str]) -> Any:
    return _option("--format", f"{', '.join(formats)}. By default the file tells.", "FORMAT")


@dataclass(frozen=True)
class Graphs:
    """How to read graphs. A command with a parameter of this type has all these options."""

    format: Annotated[str | None, _format_option(GraphFormat)] = None
    label: Annotated[
        LabelColumn | None,
        _option("--label", "The column that labels nodes: by default upos, or lemma in SDP."),
    ] = None
    edges: Annotated[
        Edges | None,
        _option("--edges", "CoNLL-U's edges: by default enhanced, where a sentence has them."),
    ] = None
    properties: Annotated[
        bool,
        _option("--properties/--no-properties", "Turn MRP's properties into edges to constants."),
    ] = True
    ids: Annotated[list[str] | None, _option("--id", "Take only this one. Repeatable.", "ID")] = (
        None
    )

    def graphs(self, path: FilePath, pins: dict[int, str] | None = None) -> Iterator[Item]:
        """Yield the graphs asked for, and errors for malformed ones, missing ids and stray pins."""
        last_pinned = max(pins or (), default=-1)
        items = scan_graphs(
            path, self.format, label=self.label, edges=self.edges, properties=self.properties
        )
        named = ((None if isinstance(item, InputError) else item.id, item) for item in items)
        for item in self._selected(named, path, "graph"):
            if isinstance(item, Graph) and last_pinned >= len(item.edges):
                yield graph_error(item, f"has no edge {last_pinned} to pin")
            else:
                yield item

    def _selected(
        self, named: Iterable[tuple[str | None, Answer]], path: FilePath, noun: str
    ) -> Iterator[Answer | InputError]:
        found = dict.fromkeys(self.ids or (), False)
        for name, item in named:
            if name is not None and name in found:
                found[name] = True
            if name is None or not found or name in found:
                yield item
        for name in (name for name, is_found in found.items() if not is_found):
            yield InputError(f"no {noun} has the id {name}", source_name(path))


@dataclass(frozen=True)
class GraphsOrTrees(Graphs):
    """The same options, for a command that takes trees too."""

    format: Annotated[str | None, _format_option((*GraphFormat, *TreeFormat))] = None

    def trees(self, path: FilePath) -> Iterator[Tree | InputError]:
        """Yield the trees asked for. A tree's id is its position, from 1."""
        from dagmata.formats.trees import scan_trees

        trees = enumerate(scan_trees(path, format=self.format), 1)
        return self._selected(((str(number), tree) for number, tree in trees), path, "tree")


def graph_error(graph: Graph, fault: str) -> InputError:
    """Return an error that names a graph, and points to where it was read."""
    return InputError(f"graph {graph.id} {fault}", graph.source, graph.line)


@dataclass(frozen=True)
class QueryOptions:
    """What counts as a run. A command with a parameter of this type has all these options."""

    roots: RootMode = None
    pin: Annotated[list[str] | None, _PIN] = None
    allow_cycles: AllowCycles = False

    @property
    def pins(self) -> dict[int, str]:
        """The state of each pinned edge."""
        pins: dict[int, str] = {}
        for text in self.pin or ():
            edge, _, state = map(str.strip, text.partition("="))
            if not (edge.isdecimal() and len(edge) < 20 and state):
                cause = f"write a pin as an edge's number and a state, like 2=q, not {text!r}"
                raise InputError(cause)
            if pins.setdefault(int(edge), state) != state:
                raise InputError(f"edge {edge} is pinned to two states")
        return pins

    @property
    def keywords(self) -> dict[str, Any]:
        """The same, as the functions on one graph take it."""
        return {"roots": self.roots, "pins": self.pins, "allow_cycles": self.allow_cycles}


def answered(
    items: Iterable[Item], answer_all: Callable[[Iterable[Graph]], Iterator[Answer]], report: Report
) -> Iterator[tuple[Graph, Answer]]:
    """Pair each graph with its answer, reporting each error in its place, under a progress bar."""
    ahead, behind = tee(items)
    answers = answer_all(item for item in ahead if isinstance(item, Graph))
    return ((graph, next(answers)) for graph in tracked("Graphs", report.good_items(behind)))
