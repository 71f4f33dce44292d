"""What ``train``, ``score``, ``sample``, ``inspect`` and ``slips`` do with models of graphs."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import dagmata
from dagmata.cli.graph_input import Graphs
from dagmata.cli.guard import Reads
from dagmata.cli.output import Report, json_line, note, progress, say, say_json, skipping, text_of
from dagmata.cli.replies import Reply
from dagmata.core.errors import InputError, OutOfTimeError, TooCostlyError
from dagmata.core.limits import TimeLimit
from dagmata.core.parallel import Jobs
from dagmata.core.text import counted
from dagmata.dags.graph import Graph
from dagmata.formats.files import FilePath, good_items
from dagmata.formats.graphs import write_graphs
from dagmata.formats.graphs.options import FORMATS_WITH
from dagmata.formats.kinds import Kind

if TYPE_CHECKING:
    from dagmata.graph_models.model import GraphModel, GraphScore
    from dagmata.graph_models.surprises import Surprise

Surprises = Annotated[
    int, typer.Option(min=0, metavar="K", help="Show each graph's K most surprising choices.")
]

READING = (*FORMATS_WITH, "ids")
"""The options that say how to read graphs, and mean nothing for trees."""

_MOST_UNWRITABLE = 1000


def refuse_options(context: typer.Context, names: Collection[str], reason: str) -> None:
    """Refuse those of the named options that the user gave, since they would have no effect."""
    for parameter in context.command.params:
        if parameter.name in names and _is_given(context, parameter.name or ""):
            raise InputError(f"{parameter.opts[0]} is {reason}")


def _is_given(context: typer.Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name == "COMMANDLINE"


def as_trained(
    context: typer.Context, reading: Graphs, model: "GraphModel", format: str | None
) -> Graphs:
    """Read a file as the model's bank was read, where the user is silent and the format allows."""
    stored: dict[str, Any] = {
        name: value
        for name, value in model.reading.items()
        if format in FORMATS_WITH[name] and not _is_given(context, name)
    }
    return replace(reading, **stored)


def train(
    context: typer.Context,
    files: Sequence[FilePath],
    reading: Graphs,
    output: Path,
    cycles: int | None,
    seed: int,
    skip_bad: bool,
    as_json: bool,
) -> None:
    """Learn a model, save it, and report on its cycles."""
    from dagmata.formats.model import save_model
    from dagmata.graph_models.training import CYCLES, train_graph_model

    usable = {
        "files",
        "output",
        "format",
        "cycles",
        "seed",
        "skip_bad",
        "as_json",
        *READING,
    }
    refuse_options(context, context.params.keys() - usable, "for trees, and these are graphs")
    graphs = good_items(reading.graphs(list(files)), skipping(skip_bad))
    with progress("Training") as advance:
        most = CYCLES if cycles is None else cycles
        model = train_graph_model(graphs, most, seed=seed, progress=advance)
    chosen = {
        name: value
        for name in FORMATS_WITH
        if (value := getattr(reading, name)) != getattr(Graphs, name)
    }
    save_model(replace(model, reading=chosen), output)
    for report in model.reports:
        say_json(asdict(report)) if as_json else say(report.summary())
    if not as_json:
        say(f"the model has the states of cycle {model.grammar.cycle}, chosen on held-out graphs")


def score(
    model: "GraphModel",
    path: FilePath,
    reading: Graphs,
    surprises: int,
    as_json: bool,
    jobs: Jobs,
) -> None:
    """Report each graph's score in the file's order, and then the total."""
    report, total = Report(as_json), Total()
    answer_all = partial(_scored, model, surprises, as_json)
    with reading.answered(path, answer_all, jobs, report) as scores:
        for nodes, bits in scores:
            total.add(nodes, bits)
    note(str(total))
    report.finish()


def _scored(
    model: "GraphModel", surprises: int, as_json: bool, graphs: Iterator[Graph]
) -> Iterator[Reply]:
    for result in model.score_all(graphs, surprises=surprises):
        yield Reply(score_text(result, as_json), (result.nodes, result.bits))


class Total:
    """The bits per node of some graphs."""

    def __init__(self) -> None:
        self.graphs, self.nodes, self.bits = 0, 0, 0.0

    def add(self, nodes: int, bits: float) -> None:
        """Count a graph."""
        self.graphs += 1
        self.nodes += nodes
        self.bits += bits

    def __str__(self) -> str:
        text = f"graphs: {self.graphs}, concepts and constants: {self.nodes}, bits: {self.bits:.1f}"
        if not self.nodes:
            return text
        rate = self.bits / self.nodes
        perplexity = f"{2**rate:.1f}" if rate < 40 else f"2^{rate:.0f}"
        return f"{text}; {rate:.3f} bits per node, perplexity {perplexity}"


def score_text(result: "GraphScore", as_json: bool) -> str:
    """Write out one graph's score, and its surprises."""
    graph = result.graph
    if as_json:
        place = {"id": graph.id, "file": graph.source, "line": graph.line}
        figures = {
            "log_probability": result.log_probability,
            "bits": result.bits,
            "nodes": result.nodes,
        }
        return json_line({**place, **figures, "surprises": list(map(vars, result.surprises))})
    figure = f"log-probability {result.log_probability:.3f}, {counted(result.nodes, 'node')}"
    return text_of(f"{graph.id}: {figure}", *map(_located, result.surprises))


def _located(surprise: "Surprise") -> str:
    return f"  {surprise.file}:{surprise.line}: {surprise}"


@dataclass(frozen=True)
class Conditions:
    """What a model's samples must meet, besides ``--max-nodes``."""

    min_nodes: Annotated[
        int,
        typer.Option(min=0, metavar="N", help="From a model: at least N concepts and constants."),
    ] = 1
    rules: Annotated[
        str | None,
        typer.Option("--rules", metavar="RULES", help="From a model: only what `check` accepts."),
    ] = None
    frames: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="A copy of PropBank's frames, for the rules."),
        Reads(Kind.FRAMES),
    ] = None

    def predicate(self) -> Callable[[Graph], bool] | None:
        """Return the test of the rules, if there are any."""
        if self.rules is None:
            if self.frames is not None:
                raise InputError("--frames needs --rules")
            return None
        from dagmata.cli.check_report import note_skipped

        rules = dagmata.load_rules(self.rules, frames=self.frames)
        note_skipped(rules.skipped)

        def passes(graph: Graph) -> bool:
            if rules.basic and graph.framework == "ud":
                raise InputError(
                    f"the rules of {self.rules} read CoNLL-U's columns, which samples lack"
                )
            result = dagmata.check(rules, graph, repairs=0)
            if result.verdict == "unknown":
                raise TooCostlyError(f"a drawn graph could not be checked: {result.reason}")
            return bool(result)

        return passes


def sample(
    path: FilePath,
    number: int,
    seed: int,
    conditions: Conditions,
    max_nodes: int | None,
    timeout: TimeLimit,
    output: Path,
    format: str | None,
) -> None:
    """Write so many graphs. One that the format cannot hold is drawn again."""
    from dagmata.formats.model import load_graph_model

    graphs = load_graph_model(path).sample(
        None,
        seed,
        min_nodes=conditions.min_nodes,
        max_nodes=max_nodes,
        where=conditions.predicate(),
        timeout=timeout,
    )
    refused: list[InputError] = []

    def wanted() -> Iterator[Graph]:
        written = 0
        with progress("Graphs drawn", number) as advance:
            while written < number:
                before = len(refused)
                yield replace(next(graphs), id=str(written + 1))
                if len(refused) == before:
                    written += 1
                    advance(1)
                elif len(refused) > _MOST_UNWRITABLE * (written + 1):
                    raise refused[-1]

    try:
        write_graphs(wanted(), output, format, on_error=refused.append)
    except OutOfTimeError as error:
        advice = "raise --timeout, or ask for fewer graphs or commoner ones"
        raise OutOfTimeError(f"{error}; {advice}") from None
    if refused:
        note(f"drawn again, since the format cannot hold them: {counted(len(refused), 'graph')}")


def inspect(model: "GraphModel", symbols: Collection[str], top: int, as_json: bool) -> None:
    """Show what leads to each substate, and what follows it."""
    states = model.substates(symbols, top=top)
    if not model.grammar.cycle and not as_json:
        why = (
            "on held-out graphs, substates did not help"
            if model.reports[1:]
            else "training tried no split"
        )
        note(f"no state is split: {why}")
    for state in states:
        if as_json:
            say_json(vars(state))
        else:
            say(
                f"{state.name} [{state.count:.0f}]",
                *_listed("after", state.after),
                *_listed("next", state.next),
            )


def _listed(heading: str, shares: Iterable[tuple[str, float]]) -> list[str]:
    text = ", ".join(f"{what} {share:.2f}" for what, share in shares)
    return [f"  {heading}: {text}"] if text else []
