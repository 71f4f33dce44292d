"""The arguments of the commands that read graphs, and answering a file graph by graph."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, TypeVar

import typer

from dagmata.cli.guard import Reads
from dagmata.cli.options import RootMode
from dagmata.cli.output import Report
from dagmata.cli.replies import Reply, bad_item, printing
from dagmata.core.errors import InputError
from dagmata.core.parallel import Jobs, growing_batches, is_alone
from dagmata.dags.graph import Graph
from dagmata.formats.files import FilePath, StandIn, source_name
from dagmata.formats.graphs import Unread, scan_graphs, split_graphs
from dagmata.formats.graphs.options import Edges, LabelColumn
from dagmata.formats.kinds import GraphFormat, Kind, TreeFormat, identify
from dagmata.trees.tree import Tree

if TYPE_CHECKING:
    from dagmata.trees.cleaning import Cleaner

Answer = TypeVar("Answer")
Item = Graph | InputError
Files = FilePath | list[FilePath] | list[Path]
AnswerAll = Callable[[Iterator[Graph]], Iterator[Reply]]

_MOST_IN_A_BATCH = 1024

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

    def graphs(self, files: Files, pins: dict[int, str] | None = None) -> Iterator[Item]:
        """Yield the graphs asked for, and errors for malformed ones, missing ids and stray pins."""
        found = set()
        for item in self._selected(self._scanned(files, scan_graphs), pins):
            if isinstance(item, _Found):
                found.add(item.id)
            else:
                yield item
        yield from self._missing(found, files, "graph")

    @contextmanager
    def answered(
        self,
        files: Files,
        answer_all: AnswerAll,
        jobs: Jobs,
        report: Report,
        *,
        pins: dict[int, str] | None = None,
        basic: bool = False,
        goes_on: bool = False,
    ) -> Iterator[Iterator[Any]]:
        """Have the `graphs` read and answered, print texts and errors, and give each graph's facts.

        ``basic`` picks those edges of CoNLL-U. With ``goes_on`` a bad file is just a bad item.
        """
        stand_ins: dict[str | None, StandIn] = {}

        def split(path: FilePath, format: str, **options: Any) -> Iterator[Unread | InputError]:
            stand_in = stand_ins[source_name(path)] = StandIn('"')
            return split_graphs(path, stand_in, format, **options)

        unread = self._scanned(files, split, basic, goes_on)
        batches = [unread] if is_alone(jobs) else growing_batches(unread, _MOST_IN_A_BATCH)

        def of_graphs(all_facts: Iterator[Any]) -> Iterator[Any]:
            found = set()
            for facts in all_facts:
                if isinstance(facts, InputError):
                    stand_in = stand_ins.get(facts.source)
                    report.bad_item(stand_in.cause_of(facts) if stand_in else facts)
                elif isinstance(facts, _Found):
                    found.add(facts.id)
                else:
                    yield facts
            for error in self._missing(found, files, "graph"):
                report.bad_item(error)

        work = partial(self._replies, answer_all, pins)
        with printing("Graphs", work, batches, jobs) as all_facts:
            yield of_graphs(all_facts)

    def _replies(
        self,
        answer_all: AnswerAll,
        pins: dict[int, str] | None,
        batch: Iterable[Unread | InputError],
    ) -> Iterator[Reply]:
        read = (item if isinstance(item, InputError) else item[0](*item[1:]) for item in batch)
        ahead, behind = tee(self._selected(read, pins))
        answers = answer_all(item for item in ahead if isinstance(item, Graph))
        for item in behind:
            if isinstance(item, Graph):
                yield next(answers)
            else:
                yield bad_item(item) if isinstance(item, InputError) else Reply("", item)

    def _scanned(
        self,
        files: Files,
        scan: Callable[..., Iterator[Answer]],
        basic: bool = False,
        goes_on: bool = False,
    ) -> Iterator[Answer | InputError]:
        for file in _listed(files):
            try:
                path, _, format = identify(file, Kind.GRAPHS, format=self.format)
                edges = Edges.BASIC if basic and format == GraphFormat.CONLLU else self.edges
                yield from scan(
                    path, format, label=self.label, edges=edges, properties=self.properties
                )
            except InputError as error:
                if not goes_on:
                    raise
                yield error

    def _selected(
        self, items: Iterable[Item], pins: dict[int, str] | None
    ) -> Iterator["Item | _Found"]:
        wanted, last_pinned = set(self.ids or ()), max(pins or (), default=-1)
        for item in items:
            if wanted and isinstance(item, Graph):
                if item.id not in wanted:
                    continue
                yield _Found(item.id)
            if isinstance(item, Graph) and last_pinned >= len(item.edges):
                yield graph_error(item, f"has no edge {last_pinned} to pin")
            else:
                yield item

    def _missing(self, found: set[str], files: Files, noun: str) -> Iterator[InputError]:
        first, *others = _listed(files)
        for name in dict.fromkeys(self.ids or ()):
            if name not in found:
                source = None if others else source_name(first)
                yield InputError(f"no {noun} has the id {name}", source)


class _Found(NamedTuple):
    """Word that a graph has one of the ids asked for."""

    id: str


def _listed(files: Files) -> list[FilePath]:
    return [*files] if isinstance(files, list) else [files]


@dataclass(frozen=True)
class GraphsOrTrees(Graphs):
    """The same options, for a command that takes trees too."""

    format: Annotated[str | None, _format_option((*GraphFormat, *TreeFormat))] = None

    def trees(
        self, path: FilePath, cleaner: "Cleaner | None" = None
    ) -> Iterator[Tree | InputError]:
        """Yield the trees asked for, raw without a cleaner. A tree's id is its position, from 1."""
        from dagmata.formats.trees import scan_trees

        found = set()
        items = scan_trees(path, format=self.format)
        for number, tree in enumerate(cleaner.items(items) if cleaner else items, 1):
            if not self.ids:
                yield tree
            elif str(number) in self.ids:
                found.add(str(number))
                yield tree
        yield from self._missing(found, path, "tree")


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
