"""``dagmata induce``."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Annotated

import typer

from dagmata import (
    Automaton,
    Coverage,
    CrossValidation,
    Graph,
    InputError,
    coverage,
    induce,
    save_automaton,
    trial_coverage,
)
from dagmata.cli import graph_input, options
from dagmata.cli.guard import Reads
from dagmata.cli.output import Status, note, say_json, skipping
from dagmata.core.limits import DEFAULT_TIMEOUT
from dagmata.core.text import abridged
from dagmata.formats.dga import can_hold
from dagmata.formats.files import descriptor, good_items, source_name
from dagmata.formats.kinds import Kind

_MOST_TO_TRY = 5000
_ON_CYCLES = "--allow-cycles keeps cyclic graphs, and --edges basic reads CoNLL-U as trees"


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
    allow_cycles: graph_input.AllowCycles = False,
    timeout: options.Timeout = DEFAULT_TIMEOUT,
    seed: options.Seed = 0,
    skip_bad: options.SkipBad = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
    *,
    reading: graph_input.Graphs,
) -> None:
    """Build an automaton from a bank, with weights from counts."""
    if as_json and descriptor(output) == 1:
        raise InputError("--json and the automaton cannot share standard output; give -o a file")

    def usable(items: Iterator[graph_input.Item]) -> Iterator[Graph]:
        return good_items(map(_writable, items), skipping(skip_bad))

    bank = usable(reading.graphs(graphs))
    trial = list(islice(bank, _MOST_TO_TRY)) if generalize and held_out is None else []
    cyclic: list[str] = []
    validations: list[CrossValidation] = []
    automaton = induce(
        chain(trial, bank),
        generalize=generalize,
        allow_cycles=allow_cycles,
        on_cyclic=lambda graph: cyclic.append(graph.id),
        on_validated=validations.append,
    )
    if not automaton.transitions:
        cause = f"there is no acyclic graph to learn from{f'; {_ON_CYCLES}' if cyclic else ''}"
        raise InputError(cause, source_name(graphs))
    covered = trial_coverage(trial, seed=seed, allow_cycles=allow_cycles, timeout=timeout)
    if held_out:
        unseen = usable(replace(reading, ids=None).graphs(held_out))
        covered = coverage(automaton, unseen, seed=seed, allow_cycles=allow_cycles, timeout=timeout)
    save_automaton(automaton, output)
    chosen = validations[0] if validations else None
    if as_json:
        sizes = {"states": len(automaton.states), "transitions": len(automaton.transitions)}
        results = {
            "coverage": covered and covered._asdict(),
            "cross_validation": chosen and chosen._asdict(),
        }
        say_json({**sizes, "cyclic": cyclic, **results})
    else:
        _print_report(automaton, chosen, cyclic, covered, len(trial))
    if covered and covered.unknown:
        note(f"unknown: the coverage leaves out {covered.unknown:,} graphs that reached a limit")
        raise typer.Exit(Status.UNKNOWN)


def _writable(item: graph_input.Item) -> graph_input.Item:
    if isinstance(item, Graph) and not can_hold("".join(item.labels)):
        fault = "has a line break in a label, which a .dga file cannot hold"
        return graph_input.graph_error(item, fault)
    return item


def _print_report(
    automaton: Automaton,
    chosen: CrossValidation | None,
    cyclic: list[str],
    covered: Coverage | None,
    tried: int,
) -> None:
    note(f"{len(automaton.transitions):,} transitions over {len(automaton.states):,} states")
    if chosen:
        share = _share(chosen.accepted, chosen.graphs)
        note(f"cross-validation chose the threshold {chosen.threshold:.2g}, which accepts {share}")
    if cyclic:
        note(f"left out as cyclic ({len(cyclic):,}): {abridged(cyclic, 3)}")
        note(_ON_CYCLES)
    if covered is None:
        return
    if tried:
        note(f"trial on {tried:,} graphs, with the last fifth held out:")
    note(f"held-out graphs accepted: {_share(covered.accepted, covered.graphs)}")
    fooled = _share(covered.corrupted_accepted, covered.corrupted)
    note(f"still accepted with one role replaced: {fooled}")


def _share(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,}" + (f" ({part / whole:.1%})" if whole else "")
