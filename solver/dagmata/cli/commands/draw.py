"""``dagmata draw``."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dagmata.cli import graph_input, options
from dagmata.cli.guard import Reads
from dagmata.cli.output import Report
from dagmata.cli.targets import Pictures, with_targets
from dagmata.core.errors import TooCostlyError
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget
from dagmata.core.results import Feasibility, Membership
from dagmata.dags.automaton import Automaton, Roots
from dagmata.draw.pictures import picture
from dagmata.formats.dga import load_automaton
from dagmata.formats.kinds import Kind, identify
from dagmata.formats.pictures import picture_format, save_picture
from dagmata.runs.recognize import EXPLAINING_TIMEOUT, Recognition, recognize

if TYPE_CHECKING:
    from dagmata.proofs.whole.feasibility import WholeProof

_SECONDS_TO_SHOW_UNKNOWN = 0.25


def command(
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="Graphs, trees, or an automaton."),
        Reads(Kind.GRAPHS, Kind.TREES, Kind.AUTOMATON),
    ],
    graphs: Annotated[
        Path | None,
        typer.Argument(metavar="[GRAPHS]", help="Graphs for that automaton to run on."),
        Reads(Kind.GRAPHS),
    ] = None,
    output: Pictures = Path("-"),
    to: Annotated[
        str | None,
        typer.Option(metavar="FORMAT", help="dot, svg, png or pdf. By default the ending, or dot."),
    ] = None,
    roots: options.RootMode = None,
    allow_cycles: graph_input.AllowCycles = False,
    timeout: options.Timeout = DEFAULT_TIMEOUT,
    *,
    reading: graph_input.GraphsOrTrees,
) -> None:
    """Draw graphs, trees, runs and rejections, or what makes a language infeasible.

    An automaton and graphs give each graph with its run, or with its failing nodes marked. An
    automaton alone gives the first graphs of its blow-up. A tree's id is its position, from 1.
    """
    report = Report(as_json=False)
    items: Iterator[Any]
    examine: Callable[[Any, Budget], Any] | None = None
    if graphs is not None:
        ask = partial(recognize, load_automaton(file), roots=roots, allow_cycles=allow_cycles)
        items, examine = reading.graphs(graphs), partial(_run_or_rejection, ask)
    else:
        found = identify(file, Kind.GRAPHS, Kind.TREES, Kind.AUTOMATON, format=reading.format)
        if found.kind is Kind.AUTOMATON:
            items, examine = iter([load_automaton(found.path)]), partial(_proof, roots)
        else:
            items = (reading.trees if found.kind is Kind.TREES else reading.graphs)(found.path)
    for item, target in with_targets(report.good_items(items), output, f".{to or 'dot'}"):
        format = picture_format(target, to)
        budget = Budget(timeout)
        subject = examine(item, budget) if examine else item
        report.unknown_items += getattr(subject, "verdict", None) == Membership.UNKNOWN
        try:
            drawing = picture(subject)
            left = max(budget.seconds_left, _SECONDS_TO_SHOW_UNKNOWN)
            save_picture(drawing, target, format, timeout=options.time_limit(left))
        except TooCostlyError as error:
            report.unknown(f"{target} is not drawn: {error}")
    report.finish()


def _run_or_rejection(ask: Callable[..., Recognition], graph: object, budget: Budget) -> object:
    result = ask(graph, timeout=budget.timeout)
    if result.verdict != Membership.REJECTED:
        return result
    # Graphviz needs some of the time.
    return result.explain(min(EXPLAINING_TIMEOUT, budget.seconds_left / 2))


def _proof(roots: Roots | None, automaton: Automaton, budget: Budget) -> "WholeProof":
    from dagmata.proofs.whole.feasibility import prove_whole

    mode = automaton.root_mode(roots)
    proof = prove_whole(automaton, mode or Roots.SINGLE, timeout=budget)
    if mode is None and proof.verdict != Feasibility.INFEASIBLE:
        return prove_whole(automaton, Roots.MULTI, timeout=budget)
    return proof
