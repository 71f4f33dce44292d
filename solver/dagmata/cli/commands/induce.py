"""``dagmata induce``."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Annotated

import typer

from dagmata.cli import graph_input, options
from dagmata.cli.guard import Reads
from dagmata.cli.output import note, say_json, skipping
from dagmata.dags.automaton import Automaton
from dagmata.dags.graph import Graph
from dagmata.dags.induce import induce
from dagmata.errors import InputError
from dagmata.formats.dga import can_hold, save_automaton
from dagmata.formats.files import good_items, source_name
from dagmata.formats.kinds import Kind
from dagmata.runs.coverage import Coverage, coverage

_FEWEST_TO_HOLD_OUT = 50
_MOST_TO_TRY = 5000


def command(
    graphs: graph_input.GraphsFile,
    output: options.AutomatonOutput = Path("-"),
    generalize: Annotated[
        bool,
        typer.Option("--generalize", help="Cover unseen graphs, with repeats and label classes."),
    ] = False,
    held_out: Annotated[
        Path | None,
        typer.Option(
            metavar="GRAPHS",
            help="Report coverage on these graphs. With --generalize, a trial run is the default.",
        ),
        Reads(Kind.GRAPHS),
    ] = None,
    seed: options.Seed = 0,
    skip_bad: options.SkipBad = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
    format: graph_input.Format = None,
    label: graph_input.Label = None,
    properties: graph_input.Properties = True,
) -> None:
    """Build an automaton from a bank, with weights from counts."""
    if as_json and str(output) == "-":
        raise InputError("--json and the automaton cannot share standard output; give -o a file")

    def read(path: Path) -> Iterator[Graph]:
        items = graph_input.selected_graphs(path, format, label, properties)
        return good_items((_writable(item, path) for item in items), skipping(skip_bad))

    bank = read(graphs)
    trial = list(islice(bank, _MOST_TO_TRY)) if generalize and held_out is None else []
    cyclic: list[str] = []
    automaton = induce(
        chain(trial, bank), generalize=generalize, on_cyclic=lambda graph: cyclic.append(graph.id)
    )
    if not automaton.transitions:
        raise InputError("there is no acyclic graph to learn from", source_name(graphs))
    covered = coverage(automaton, read(held_out), seed=seed) if held_out else _trial(trial, seed)
    save_automaton(automaton, output)
    if as_json:
        sizes = {"states": len(automaton.states), "transitions": len(automaton.transitions)}
        say_json({**sizes, "cyclic": cyclic, "coverage": covered and covered._asdict()})
    else:
        _print_report(automaton, cyclic, covered, len(trial))


def _writable(item: graph_input.Item, path: Path) -> graph_input.Item:
    if isinstance(item, Graph) and not can_hold("".join(item.labels)):
        cause = f"graph {item.id} has a line break in a label, which a .dga file cannot hold"
        return InputError(cause, source_name(path))
    return item


def _trial(graphs: list[Graph], seed: int) -> Coverage | None:
    if len(graphs) < _FEWEST_TO_HOLD_OUT:
        return None
    cut = len(graphs) * 4 // 5
    automaton = induce(graphs[:cut], generalize=True, on_cyclic=lambda graph: None)
    return coverage(automaton, graphs[cut:], seed=seed)


def _print_report(
    automaton: Automaton, cyclic: list[str], covered: Coverage | None, tried: int
) -> None:
    note(f"{len(automaton.transitions):,} transitions over {len(automaton.states):,} states")
    if cyclic:
        more = ", ..." if len(cyclic) > 10 else ""
        note(f"left out as cyclic ({len(cyclic):,}): {', '.join(cyclic[:10])}{more}")
    if covered is None:
        return
    if tried:
        note(f"trial on {tried:,} graphs, with the last fifth held out:")
    note(f"held-out graphs accepted: {_share(covered.accepted, covered.graphs)}")
    fooled = _share(covered.corrupted_accepted, covered.corrupted)
    note(f"still accepted with one role replaced: {fooled}")


def _share(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,}" + (f" ({part / whole:.1%})" if whole else "")
